#include "mgmt/client/values.h"

#include <fmt/format.h>

#include "base/ids.h"

namespace flitlab::mgmt::client {

Value word(unsigned index, std::initializer_list<std::string_view> names) {
  return index < names.size() ? std::string{std::span{names}[index]} : fmt::format("{:#x}", index);
}

std::string hex_digits(std::span<const std::uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::vector<std::uint8_t> ids_in(const std::array<std::uint8_t, 32>& mask) {
  std::vector<std::uint8_t> ids;
  for (unsigned id = 0; id < 8 * mask.size(); ++id) {
    if ((mask[id / 8] & (1U << (id % 8))) != 0) ids.push_back(static_cast<std::uint8_t>(id));
  }
  return ids;
}

Row row_of(const wire::cci::PortState& port) {
  using State = wire::cci::PortState;
  const auto rate = [](unsigned speed) {
    constexpr std::array kRates{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
    return speed >= 1 && speed <= kRates.size() ? Value{kRates[speed - 1]} : Value{};
  };
  return {{"port", number(port.port)},
          {"state", word(raw(port.use), {"disabled", "binding", "unbinding", "dsp", "usp"})},
          {"device", word(raw(port.device), {"none", "pcie", "type1", "type2", "type3", "mld"})},
          {"mode", word(raw(port.mode), {"none", "rcd", "68b", "256b", "256b-lopt", "pbr"})},
          {"ltssm", word(raw(port.ltssm), {"detect", "polling", "configuration", "recovery", "l0", "l0s",
                                           "l1", "l2", "disabled", "loopback", "hot_reset"})},
          {"rate", rate(port.speed)},
          {"max_rate", rate(port.max_speed)},
          {"width", number(port.width)},
          {"max_width", number(port.max_width)},
          {"lds", number(port.lds)},
          {"present", (port.flags & State::kPresent) != 0},
          {"perst", (port.flags & State::kPerst) != 0},
          {"reversed", (port.flags & State::kLaneReversal) != 0}};
}

Row row_of(const wire::cci::VppbInfo& vppb) {
  using enum wire::cci::VppbInfo::Status;
  return {{"state", word(raw(vppb.status), {"unbound", "changing", "bound", "bound"})},
          {"port", vppb.status == kPort || vppb.status == kLd ? number(vppb.port) : Value{}},
          {"ld", vppb.status == kLd ? number(vppb.ld) : Value{}}};
}

tl::unexpected<Failure> broken_list(const wire::cci::Command& command) {
  return tl::unexpected{Failure{.message = fmt::format("the answers to {} do not add up to the whole list",
                                                       wire::cci::describe(command.opcode))}};
}

}  // namespace flitlab::mgmt::client
