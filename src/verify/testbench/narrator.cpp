#include "verify/testbench/narrator.h"

#include <utility>

#include "check/training.h"
#include "wire/header256.h"
#include "wire/seal256.h"

namespace flitlab::testbench {

using StepKind = events::VlsmStep::Kind;

Narrator::Narrator(link::Context context, const link::Port& port, bool states_are_reported)
    : context_{context}, port_{port}, states_are_reported_{states_are_reported} {
  events::Stream& events = context.events;
  events.phy.signals.subscribe([this](const events::SignalSent& sent) {
    if (sent.port == port_.id()) handle_signal(sent.signal);
  });
  events.arbmux.almps.subscribe([this](const events::AlmpSent& sent) {
    const auto almp = wire::decode_almp(sent.word);
    if (almp && raw(sent.port) / 2 == raw(port_.id()) / 2) handle_almp(*almp, sent.port == port_.id());
  });
  events.arbmux.steps.subscribe([this](const events::VlsmStepped& stepped) {
    if (stepped.port == port_.id() && stepped.step.kind == StepKind::kTransition)
      vlsms_[raw(stepped.step.vlsm) - 1U].state = stepped.step.to;
  });
  if (port.external() == link::Port::External::kAll) find_almps();
}

void Narrator::find_almps() {
  const auto found = [this](Instant at, std::uint32_t word) {
    context_.events.arbmux.almps.emit([&] { return events::AlmpSent{at, port_.id(), word}; });
  };
  context_.events.phy.flits.subscribe([this, found](const events::FlitSent& sent) {
    if (sent.port != port_.id() || wire::judge(sent.id, true).protocol != wire::Protocol::kAlmp) return;
    if (const auto word = wire::almp_word(sent.flit)) found(sent.at, *word);
  });
  context_.events.phy.flits256.subscribe([this, found](const events::Flit256Sent& sent) {
    if (sent.port != port_.id()) return;
    if (!sequence_)
      sequence_ = std::make_unique<check::FlitSequence>(ignored_, sent.layout, [](std::uint32_t) {});
    if (sequence_->handle_flit(Direction::kDown, sent.flit) == check::FlitSequence::Novelty::kNew &&
        read_header(sent.flit, sent.layout).type == wire::Protocol::kAlmp)
      found(sent.at, wire::almp_word(sent.flit));
  });
}

void Narrator::handle_signal(const wire::Signal& signal) {
  if (signal.kind == wire::Signal::Kind::kDataStream) {
    in_stream_ = true;
    flit256_ = signal.framing.unit == wire::Framing::Unit::kFlit256;
  }
  const auto set = check::leading_set(signal);
  if (!set) return;
  const bool recovers = std::exchange(in_stream_, false) && spoken_ && !flit256_;
  const bool polls = set->link == wire::kPad && signal.rate == wire::Rate::k2_5;
  for (Vlsm& vlsm : vlsms_) {
    if (polls) {
      move(vlsm, State::kReset);
      vlsm = {vlsm.id, vlsm.state};
    } else if (set->hot_reset || set->disable) {
      move(vlsm, set->disable ? State::kLinkDisable : State::kLinkReset);
    } else if (recovers) {
      handle_recovery(vlsm);
    }
  }
  if (!polls) return;
  spoken_ = false;
  sequence_.reset();
}

void Narrator::handle_recovery(Vlsm& vlsm) {
  const auto link = port_.trained();
  if (vlsm.id == wire::VlsmId::kCacheMem && !(link && (link->cache || link->mem))) return;
  const bool pending = vlsm.snapshot.has_value();
  vlsm = {vlsm.id, vlsm.state, vlsm.snapshot.value_or(vlsm.state)};
  tell({.kind = StepKind::kSnapshot,
        .vlsm = vlsm.id,
        .from = *vlsm.snapshot,
        .cause = pending ? "kept, as STATUS_EXCHANGE_PENDING is set" : "taken"});
  if (vlsm.state == State::kActive) move(vlsm, State::kRetrain);
}

void Narrator::handle_almp(const wire::Almp& almp, bool sent) {
  if (!in_stream_) return;
  spoken_ = true;
  Vlsm& vlsm = vlsms_[raw(almp.vlsm) - 1U];
  if (almp.kind == wire::Almp::Kind::kStatus) {
    handle_status(vlsm, almp.state, sent);
  } else if (sent) {
    if (vlsm.snapshot) vlsm = {vlsm.id, vlsm.state};
    if (vlsm.state == State::kActivePmnak) move(vlsm, State::kActive);
  } else if (almp.state == State::kActive && is_l1(vlsm.state) && !vlsm.snapshot) {
    move(vlsm, State::kRetrain);
  }
}

void Narrator::handle_status(Vlsm& vlsm, State state, bool sent) {
  // It was shown the Recoveries on the way to the top rate.
  if (state == State::kReset && sent && !vlsm.snapshot) {
    vlsm.snapshot = state;
    tell({.kind = StepKind::kSnapshot, .vlsm = vlsm.id, .from = state, .cause = "taken"});
  }
  if (!vlsm.snapshot && state != State::kActive && state != State::kReset) {
    if (is_pm(state) || (state == State::kActivePmnak && !sent)) move(vlsm, state);
    vlsm = {vlsm.id, vlsm.state};
    return;
  }
  (sent ? vlsm.sent : vlsm.received) = state;
  if (!vlsm.sent || !vlsm.received) return;
  const Vlsm done = std::exchange(vlsm, {vlsm.id, vlsm.state});
  if (!done.snapshot) {
    move(vlsm, State::kActive);
  } else if (const auto row = arbmux::resolve(*done.sent, *done.received, upstream())) {
    tell({StepKind::kResolution, vlsm.id, row->sent, row->received, row->resolved, row->row});
    move(vlsm, row->resolved);
  }
}

void Narrator::move(Vlsm& vlsm, State to) {
  if (states_are_reported_ || vlsm.state == to) return;
  const State from = std::exchange(vlsm.state, to);
  const auto row = arbmux::arc(from, to, upstream(), flit256_);
  const bool by_detect_rule = to == State::kReset && !in_stream_ && (!row || from == State::kRetrain);
  if (row || by_detect_rule)
    tell({.vlsm = vlsm.id, .from = from, .to = to, .row = by_detect_rule ? 0 : *row, .cause = "inferred"});
}

void Narrator::tell(const events::VlsmStep& step) const {
  context_.events.arbmux.steps.emit(
      [&] { return events::VlsmStepped{context_.scheduler.now(), port_.id(), step}; });
}

}  // namespace flitlab::testbench
