#include "switch/mgmt/port_state.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/field.h"

namespace flitlab::sw {
namespace {

using wire::cci::PortState;

PortState::Ltssm major_state(events::LtssmState state) {
  using enum events::LtssmState;
  using Major = PortState::Ltssm;
  // The last substate of each.
  constexpr auto kLast = std::to_array<std::pair<events::LtssmState, Major>>({
      {kDetectActive, Major::kDetect},
      {kPollingConfiguration, Major::kPolling},
      {kConfigurationIdle, Major::kConfiguration},
      {kRecoveryIdle, Major::kRecovery},
      {kL0, Major::kL0},
      {kL1Idle, Major::kL1},
      {kL2TransmitWake, Major::kL2},
      {kDisabled, Major::kDisabled},
      {kHotReset, Major::kHotReset},
      {kGaveUp, Major::kDetect},
  });
  return std::ranges::find_if(kLast, [state](const auto& row) { return state <= row.first; })->second;
}

PortState::Mode mode_of(const phy::Outcome& outcome) {
  using enum PortState::Mode;
  if (outcome.mode == phy::Mode::kPcie) return kNotCxl;
  switch (outcome.flit) {
    case phy::FlitFormat::k68: return outcome.mode == phy::Mode::kCxlRcd ? kRcd : k68bVh;
    case phy::FlitFormat::k256: return k256b;
    case phy::FlitFormat::k256LatencyOptimized: return k256bLatencyOptimized;
    default: return kPbr;
  }
}

PortState::Device device_of(const phy::Outcome& outcome) {
  using enum PortState::Device;
  return outcome.mld ? kMld : outcome.cache ? (outcome.mem ? kType2 : kType1) : outcome.mem ? kType3 : kPcie;
}

std::uint8_t byte_of(const link::Port& port, regs::PortRegister which, const Field& field) {
  return static_cast<std::uint8_t>(field.get(port.read(which)));
}

}  // namespace

PortState link_state(const link::Port& port) {
  using enum regs::PortRegister;
  const phy::Phy::Sensed sensed = port.phy().sensed();
  const auto offers = [&](unsigned bit) -> unsigned {
    return byte_of(port, kFlexBusCapability, {"Flex Bus Port Capability", 16 + bit, 1});
  };
  const unsigned flit_mode = sensed.offers_flit_mode ? offers(5) : 0;
  PortState state{
      .port = static_cast<std::uint8_t>(port.number()),
      .supported_modes = static_cast<std::uint8_t>(offers(1) | offers(5) << 1U | flit_mode << 2U |
                                                   offers(13) << 3U | offers(14) << 4U),
      .max_width = byte_of(port, kLinkCapabilities, {"Maximum Link Width", 4, 6}),
      .supported_speeds = byte_of(port, kLinkCapabilities2, {"Supported Link Speeds Vector", 1, 6}),
      .max_speed = byte_of(port, kLinkCapabilities, {"Max Link Speed", 0, 4}),
      .ltssm = major_state(sensed.state),
      .first_lane = static_cast<std::uint8_t>(sensed.first_lane),
      .flags = static_cast<std::uint16_t>((sensed.reversed ? PortState::kLaneReversal : 0) |
                                          (sensed.present ? PortState::kPresent : 0)),
      .lds = static_cast<std::uint8_t>(offers(6) * 15)};  // Beyond the first.
  const std::optional<phy::Outcome> outcome = port.phy().outcome();
  if (!outcome || port.is_down()) return state;
  state.mode = mode_of(*outcome);
  state.device = device_of(*outcome);
  state.width = byte_of(port, kLinkControlStatus, {"Negotiated Link Width", 20, 6});
  state.speed = byte_of(port, kLinkControlStatus, {"Current Link Speed", 16, 4});
  return state;
}

}  // namespace flitlab::sw
