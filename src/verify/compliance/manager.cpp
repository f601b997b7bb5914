#include "verify/compliance/manager.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

namespace flitlab::compliance {
namespace {

namespace cci = wire::cci;

std::uint32_t config_request(std::uint8_t port, unsigned offset, bool write = false) {
  using namespace cci::config_request;
  return kPort.of(port) | kRegister.of(offset / 4) | kByteEnables.of(0xF) | kWrite.of(write ? 1 : 0);
}

}  // namespace

Bytes Manager::call(const cci::Command& command, Bytes input) {
  mgmt::Cci& served = bench_.system().switches.front()->endpoint().component().cci();
  const auto response = std::make_shared<std::optional<cci::Message>>();
  served.submit({.opcode = command.opcode, .payload = std::move(input)}, {},
                [response](const cci::Message& message) { *response = message; });
  if (!bench_.await("the switch answers the manager", [&] { return response->has_value(); })) return {};
  cci::Code code = (*response)->code;
  if (code == cci::Code::kBackgroundStarted) {
    bench_.await("a background command ends", [&] { return !served.background().running(); });
    code = served.background().code;
  }
  bench_.trial().expect(code == cci::Code::kSuccess, "{} succeeds, but its return code is {:#x}",
                        command.name, raw(code));
  return (*response)->payload;
}

cci::PortState Manager::port_state(std::uint8_t port) {
  const auto states =
      wire::unpack<cci::PortStates>(call(cci::kGetPortState, wire::pack(cci::GetPortState{{port}})));
  return states && !states->ports.empty() ? states->ports.front() : cci::PortState{};
}

std::vector<cci::VppbInfo> Manager::vppbs(std::uint8_t vcs) {
  constexpr std::size_t kHead = 8;
  constexpr std::size_t kEach = 4;
  const Bytes info = call(cci::kGetVcsInfo, wire::pack(cci::GetVcsInfo{0, 255, {vcs}}));
  std::vector<cci::VppbInfo> list;
  for (std::size_t at = kHead; at + kEach <= info.size(); at += kEach)
    list.push_back(wire::unpack<cci::VppbInfo>(std::span{info}.subspan(at, kEach)).value());
  return list;
}

std::optional<std::uint8_t> Manager::vppb_of(std::uint8_t vcs, Target target) {
  using Status = cci::VppbInfo::Status;
  const std::vector<cci::VppbInfo> list = vppbs(vcs);
  const auto found = std::ranges::find_if(list, [&](const cci::VppbInfo& vppb) {
    return vppb.port == target.port &&
           (target.ld ? vppb.status == Status::kLd && vppb.ld == *target.ld : vppb.status == Status::kPort);
  });
  return found == list.end() ? std::nullopt : std::optional{static_cast<std::uint8_t>(found - list.begin())};
}

void Manager::bind(std::uint8_t vcs, Target target) {
  const std::vector<cci::VppbInfo> list = vppbs(vcs);
  const auto free =
      std::ranges::find(list, cci::VppbInfo::Status::kUnbound, &cci::VppbInfo::status) - list.begin();
  cci::Bind request{vcs, static_cast<std::uint8_t>(free), target.port};
  if (target.ld) request.ld = *target.ld;
  call(cci::kBind, wire::pack(request));
  bench_.settle();
}

void Manager::unbind(std::uint8_t vcs, Target target) {
  const std::optional<std::uint8_t> vppb = vppb_of(vcs, target);
  if (!bench_.trial().expect(vppb.has_value(), "port {} is bound to VCS {}", target.port, vcs)) return;
  call(cci::kUnbind, wire::pack(cci::Unbind{vcs, *vppb, cci::Unbind::Option::kManaged}));
  bench_.settle();
}

void Manager::assert_perst(std::uint8_t port) {
  call(cci::kPortControl, wire::pack(cci::PortControl{port, cci::PortControl::Action::kAssertPerst}));
}

std::uint32_t Manager::read_ppb(std::uint8_t port, unsigned offset) {
  const Bytes data = call(cci::kPpbConfig, wire::pack(cci::PpbConfig{config_request(port, offset)}));
  return wire::unpack<std::uint32_t>(data).value_or(0);
}

void Manager::write_ppb(std::uint8_t port, unsigned offset, std::uint32_t value) {
  call(cci::kPpbConfig, wire::pack(cci::PpbConfig{config_request(port, offset, /*write=*/true), value}));
}

std::uint32_t Manager::read_ld(std::uint8_t port, std::uint16_t ld, unsigned offset) {
  const Bytes data = call(cci::kLdConfig, wire::pack(cci::LdConfig{config_request(port, offset), ld}));
  return wire::unpack<std::uint32_t>(data).value_or(0);
}

}  // namespace flitlab::compliance
