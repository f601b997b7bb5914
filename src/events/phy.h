#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"
#include "events/topic.h"
#include "wire/flit256.h"
#include "wire/flit68.h"
#include "wire/protocol_id.h"
#include "wire/signal.h"

namespace flitlab::events {

/// The substates of PCIe 6.2 §4.2.7, in its order.
enum class LtssmState : std::uint8_t {
  kDetectQuiet,
  kDetectActive,
  kPollingActive,
  kPollingConfiguration,
  kLinkwidthStart,
  kLinkwidthAccept,
  kLanenumWait,
  kLanenumAccept,
  kConfigurationComplete,
  kConfigurationIdle,
  kRcvrLock,
  kEqualization0,
  kEqualization1,
  kEqualization2,
  kEqualization3,
  kRecoverySpeed,
  kRcvrCfg,
  kRecoveryIdle,
  kL0,
  kL1Entry,
  kL1Idle,
  kL2Idle,
  kL2TransmitWake,
  kDisabled,
  kHotReset,
  kGaveUp,  ///< Ours: Detect.Quiet without its timeout, once every attempt has failed.
};

constexpr std::string_view name(LtssmState state) {
  constexpr auto kNames = std::to_array<std::string_view>({
      "Detect.Quiet",
      "Detect.Active",
      "Polling.Active",
      "Polling.Configuration",
      "Configuration.Linkwidth.Start",
      "Configuration.Linkwidth.Accept",
      "Configuration.Lanenum.Wait",
      "Configuration.Lanenum.Accept",
      "Configuration.Complete",
      "Configuration.Idle",
      "Recovery.RcvrLock",
      "Recovery.Equalization phase 0",
      "Recovery.Equalization phase 1",
      "Recovery.Equalization phase 2",
      "Recovery.Equalization phase 3",
      "Recovery.Speed",
      "Recovery.RcvrCfg",
      "Recovery.Idle",
      "L0",
      "L1.Entry",
      "L1.Idle",
      "L2.Idle",
      "L2.TransmitWake",
      "Disabled",
      "Hot Reset",
      "Detect.Quiet (given up)",
  });
  static_assert(kNames.size() == raw(LtssmState::kGaveUp) + 1U);
  return kNames[raw(state)];
}

struct LtssmTransition {
  Instant at;
  PortId port;
  LtssmState from;
  LtssmState to;
  wire::Rate rate;  ///< In `to`.
  std::string cause;
};

/// A port begins to send something else. The run before it ends here.
struct SignalSent {
  Instant at;  ///< When its first symbol leaves, which is up to one set or flit from now.
  PortId port;
  Duration period;  ///< Of one set, flit or idle symbol.
  wire::Signal signal;
};

/// Valid sets begin to arrive that are not what the partner sent: a retimer or a fault rewrote them.
struct SetsRewritten {
  Instant at;
  PortId port{};  ///< The receiver.
  wire::TrainingSet set;
};

/// A flit other than NULL, before the channel has touched it.
struct FlitSent {
  Instant at;
  PortId port{};
  std::uint64_t position = 0;  ///< Flits before it in this data stream, NULL ones included.
  wire::ProtocolId id{};       ///< Not sent in PCIe mode, where only the payload is.
  wire::Flit68 flit;
};

/// A 256B flit, before the channel has touched it. NOP flits that bring no more than an Ack are left out.
struct Flit256Sent {
  Instant at;
  PortId port{};
  wire::Layout256 layout{};
  unsigned width = 0;  ///< The lanes that carry it.
  wire::Flit256 flit;
};

/// A NOP flit that brings no more than an Ack, and that the channel leaves alone.
struct BareAckSent {
  Instant at;
  PortId port{};
  wire::Layout256 layout{};
  std::uint16_t number = 0;
};

/// What the channel made of the flit that a port sent last.
struct FlitDamaged {
  PortId port{};
  wire::ProtocolId id{};
  wire::Flit68 flit;
};
struct Flit256Damaged {
  PortId port{};
  wire::Flit256 flit;
};

/// What reaches a port's receiver changes, be it for one damaged set.
struct SignalArrived {
  Instant at;
  PortId port{};  ///< The receiver.
  wire::Signal signal;
};

struct FaultInjected {
  Instant at;
  PortId port;  ///< The link's Downstream Port.
  std::string what;
};

struct PhyTopics {
  Topic<LtssmTransition> transitions;
  Topic<SignalSent> signals;
  Topic<SetsRewritten> rewritten;
  Topic<FlitSent> flits;
  Topic<Flit256Sent> flits256;
  Topic<FaultInjected> faults;
  Topic<BareAckSent> bare_acks;
  Topic<FlitDamaged> damaged;
  Topic<Flit256Damaged> damaged256;
  Topic<SignalArrived> arrivals;
};

}  // namespace flitlab::events
