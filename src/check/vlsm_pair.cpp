#include "check/vlsm_pair.h"

#include <array>
#include <utility>

#include "base/rules/arbmux.h"

namespace flitlab::check {
namespace {

using wire::VlsmState;

constexpr unsigned state_bit(VlsmState state) { return 1U << raw(state); }

/// With the states that follow it without an ALMP of this port's.
constexpr unsigned with_successors(VlsmState state) {
  if (is_l1(state)) return state_bit(state) | state_bit(VlsmState::kRetrain);
  return state_bit(state) | (state == VlsmState::kL2 ? state_bit(VlsmState::kReset) : 0);
}

/// Table 5-4. None for a pair that it does not list.
std::optional<VlsmState> resolution(VlsmState sent, VlsmState received) {
  using enum VlsmState;
  constexpr std::optional<VlsmState> kNone;
  // Received: Reset, Active, Retrain, L1.x, L2.
  const std::array<std::array<std::optional<VlsmState>, 5>, 5> table{{
      {kReset, kActive, kNone, kNone, kReset},
      {kActive, kActive, kActive, kRetrain, kReset},
      {kNone, kActive, kRetrain, kRetrain, kNone},
      {kNone, sent, sent, sent, kNone},
      {kL2, kL2, kNone, kNone, kL2},
  }};
  const auto index = [](VlsmState state) -> std::size_t {
    return state == kReset ? 0 : state == kActive ? 1 : state == kRetrain ? 2 : is_l1(state) ? 3 : 4;
  };
  return table[index(sent)][index(received)];
}

}  // namespace

void VlsmPair::handle_almp(Direction way, const wire::Almp& almp) {
  const bool snapshot = synchronizes(way, almp);
  ports_[way].spoken = true;
  if (snapshot) {
    handle_snapshot(way, almp.state);
  } else if (almp.kind == wire::Almp::Kind::kRequest) {
    handle_request(way, almp);
  } else if (almp.state == VlsmState::kActive) {
    handle_active_status(way, almp);
  } else {
    handle_pm_status(way, almp);
  }
}

void VlsmPair::expect_synchronization(Direction way) {
  Port& port = ports_[way];
  // A Status that it owed may have left its ARB/MUX, and been lost on the way to the wire.
  const Port& partner = ports_[opposite(way)];
  if (partner.active_requests > 0 && port.was_answered) port.may_be |= state_bit(VlsmState::kActive);
  if (way == Direction::kDown && partner.pm_request) {
    for (unsigned state = raw(VlsmState::kL1_0); state <= raw(VlsmState::kL2); ++state)
      port.may_be |= state_bit(static_cast<VlsmState>(state));
    if (partner.active_requests > 0) port.may_be |= state_bit(VlsmState::kRetrain);
  }
  port.recovered = true;
  port.active = port.answered = port.was_answered = port.granted = false;
  port.asleep_from = kNever;
  port.reported = port.heard = std::nullopt;
}

bool VlsmPair::synchronizes(Direction way, const wire::Almp& almp) {
  Port& port = ports_[way];
  if (!port.recovered) return false;
  const bool status = almp.kind == wire::Almp::Kind::kStatus;
  if (!port.reported && status && (port.spoken || almp.state == VlsmState::kReset)) return true;
  // The Recoveries on the way to the top rate may have been hidden from it (§5.1.3.1).
  findings_.require(!port.spoken, rules::kSyncFirst, "it sent {} before {} Status", to_string(almp),
                    port.reported ? "its partner's" : "its own");
  port.recovered = false;
  return false;
}

void VlsmPair::handle_snapshot(Direction way, VlsmState state) {
  Port& port = ports_[way];
  Port& partner = ports_[opposite(way)];
  findings_.require((port.may_be & state_bit(state)) != 0, rules::kSnapshot, "its {} vLSM reported {}",
                    name(id_), name(state));
  port.may_be = state_bit(state);
  port.reported = partner.heard = state;
  partner.active_requests = 0;
  partner.pm_request = false;
  if (port.heard) {
    findings_.require(resolution(state, *port.heard).has_value(), rules::kStatusResolution,
                      "its {} vLSM reported {}, and the partner's {}", name(id_), name(state),
                      name(*port.heard));
  }
  resolve(way);
  resolve(opposite(way));
}

void VlsmPair::resolve(Direction way) {
  Port& port = ports_[way];
  if (!port.recovered || !port.reported || !port.heard) return;
  port.recovered = false;
  const VlsmState state = resolution(*port.reported, *port.heard).value_or(VlsmState::kReset);
  port.may_be |= with_successors(state);
  if (state != VlsmState::kActive) return;
  // It stays in Retrain until its link layer wants Active (Table 5-3).
  port.may_be |= state_bit(VlsmState::kRetrain);
  activate(port);
}

void VlsmPair::handle_request(Direction way, const wire::Almp& almp) {
  Port& port = ports_[way];
  if (almp.state == VlsmState::kActive) {
    ++port.active_requests;
    return;
  }
  findings_.require(way == Direction::kUp && port.active && findings_.now() < port.asleep_from,
                    rules::kUnexpectedAlmp, "it sent {}", to_string(almp));
  port.pm_request = true;
}

void VlsmPair::handle_active_status(Direction way, const wire::Almp& almp) {
  Port& port = ports_[way];
  Port& partner = ports_[opposite(way)];
  if (findings_.require(partner.active_requests > 0, rules::kUnexpectedAlmp, "it sent {} unasked",
                        to_string(almp)))
    --partner.active_requests;
  port.answered = partner.was_answered = true;
  if (port.was_answered) activate(port);
  if (partner.answered) activate(partner);
}

void VlsmPair::handle_pm_status(Direction way, const wire::Almp& almp) {
  Port& dsp = ports_[Direction::kDown];
  Port& usp = ports_[Direction::kUp];
  const bool answer = is_pm(almp.state) || almp.state == VlsmState::kActivePmnak;
  if (!findings_.require(answer && way == Direction::kDown && usp.pm_request, rules::kUnexpectedAlmp,
                         "it sent {} unasked", to_string(almp)))
    return;
  usp.pm_request = false;
  if (almp.state == VlsmState::kActivePmnak) return;
  dsp.active = dsp.answered = dsp.was_answered = usp.answered = usp.was_answered = false;
  dsp.may_be = with_successors(almp.state);
  usp.may_be |= dsp.may_be;
  usp.granted = true;
}

void VlsmPair::handle_grant_known(Instant when) {
  Port& usp = ports_[Direction::kUp];
  if (usp.granted) usp.asleep_from = when;
}

void VlsmPair::activate(Port& port) {
  port.active = true;
  port.granted = false;
  port.asleep_from = kNever;
  port.may_be |= state_bit(VlsmState::kActive);
}

void VlsmPair::handle_protocol_flit(Direction way) {
  Port& port = ports_[way];
  if (!port.active || findings_.now() >= port.asleep_from) [[unlikely]] {
    findings_.broken(rules::kFlitBeforeActive, fmt::format("its {} vLSM cannot be Active", name(id_)));
    port.recovered = false;
    activate(port);  // One report will do.
  }
  if (!port.granted) port.may_be = state_bit(VlsmState::kActive);
}

}  // namespace flitlab::check
