#include "formats/verdict/narrator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "check/training.h"
#include "fabric/ladder_sources.h"
#include "link/phy/timing.h"

namespace flitlab::formats::verdict {
namespace {

using fabric::Ladder;
using SignalKind = wire::Signal::Kind;

constexpr std::size_t kMostOnTheirWay = 8;

constexpr PortId port_sending(Direction way) { return PortId{raw(way)}; }

/// It has left an attempt that was under way, or a link that was up, without being told to.
bool is_setback(std::optional<State> from, State to) {
  if (!from || *from == State::kDetectQuiet || *from > State::kL0) return false;
  if (to == State::kPollingConfiguration) return *from != State::kPollingActive;
  return to <= State::kPollingActive;
}

void add_failure(std::vector<std::string>& why, std::string_view heading, const Failure& failure) {
  why.push_back(fmt::format("{}: {}", heading, failure.what));
  if (failure.cause) why.push_back("the cause: " + *failure.cause);
}

}  // namespace

Narrator::Narrator(LinkStory link, const std::string& link_name, bool wants_ladder) : link_{std::move(link)} {
  if (!wants_ladder) return;
  // Only our own captures name the ports.
  recorder_.emplace(Ladder{.link = link_name,
                           .dsp = link_.exact ? link_.dsp().name : "host side",
                           .usp = link_.exact ? link_.usp().name : "device side",
                           .by_line = !link_.timed});
}

void Narrator::handle_signal(const check::Record& record) {
  const auto& signal = std::get<wire::Signal>(record.bytes);
  record.probe == check::Record::Probe::kReceiver ? handle_arrived(record, signal)
                                                  : handle_sent(record, signal);
}

void Narrator::handle_sent(const check::Record& record, const wire::Signal& signal) {
  PortStory& port = link_.ports[record.way];
  const bool first = !std::exchange(port.seen, true);
  const std::optional<State> state = infer_state(signal, record.way, port.state);
  if (state && state != port.state) enter(record, *state);

  port.idle = signal.kind == SignalKind::kElectricalIdle;
  if (!port.idle) {
    port.latest = signal.rate;
    port.fastest = std::max(signal.rate, port.fastest.value_or(signal.rate));
  }
  if (const auto set = check::leading_set(signal)) {
    port.sent.note(signal, *set, *state, port.up);
    port.has_negotiated = port.has_negotiated || set->modified;
    std::vector<wire::TrainingSet>& recent = recent_[record.way];
    if (recent.size() == kMostOnTheirWay) recent.erase(recent.begin());
    recent.push_back(*set);
  }
  if (signal.kind == SignalKind::kDataStream) {
    port.up = true;
    port.data = signal;
  }
  // Another's capture may leave out a data stream that has no flits.
  if (state == State::kL0 || (!link_.exact && state == State::kRcvrCfg)) {
    port.rate = signal.rate;
    if (usable(port)) setbacks_[record.way] = {.first = setbacks_[record.way].first};
  }

  if (!recorder_ || (first && port.idle)) return;
  Ladder::Step step = fabric::sent_step(signal);
  step.at = place(record.at, record.line);
  if (!link_.exact) {
    std::erase_if(step.fields,
                  [](const wire::Decoded& field) { return field.name == "rate" || field.name == "width"; });
  }
  const bool timed_run = link_.exact && signal.kind == SignalKind::kOrderedSets;
  recorder_->begin_run(port_sending(record.way), std::move(step),
                       timed_run ? std::optional{phy::period(signal)} : std::nullopt);
}

void Narrator::enter(const check::Record& record, State state) {
  using std::chrono::milliseconds;
  PortStory& port = link_.ports[record.way];
  Setbacks& setbacks = setbacks_[record.way];
  // Detect takes no time while the partner sends, so a timeout of Polling.Active shows only in its length.
  if (link_.timed && port.state == State::kPollingActive && setbacks.since_up > 0)
    setbacks.since_up += static_cast<unsigned>((record.at - port.since - milliseconds{1}) / milliseconds{24});
  if (is_setback(port.state, state)) {
    if (setbacks.since_up++ == 0) setbacks.first_since_up = explain_failure(link_, record.way, record.at);
    if (!setbacks.first) setbacks.first = setbacks.first_since_up;
  }
  if (state <= State::kPollingConfiguration || state >= State::kDisabled) {
    port.up = false;
    port.data.reset();
    port.fastest.reset();
  } else if ((!port.state || !link_.exact) && state >= State::kRcvrLock) {
    port.up = true;
  }
  // The wire shows where an Idle substate begins, and not where it gives way to L0.
  const State shown = state != State::kL0 || !port.state             ? state
                      : *port.state <= State::kConfigurationComplete ? State::kConfigurationIdle
                                                                     : State::kRecoveryIdle;
  port.state = state;
  port.since = record.at;
  add_step(record.at, record.line, record.way, {.name = std::string{name(shown)}});
}

void Narrator::handle_arrived(const check::Record& record, const wire::Signal& signal) {
  const Direction way = record.way;
  PortStory& port = link_.ports[way];
  port.probed = port.seen;
  port.arrives_idle = signal.kind == SignalKind::kElectricalIdle;
  // A damaged set may be a gap in what arrives.
  if (!port.arrives_idle) arriving_[way] = infer_state(signal, way, arriving_[way]);
  if (signal.kind == SignalKind::kDataStream) arrives_up_[way] = true;
  const auto set = check::leading_set(signal);
  if (!set) return;
  if (arriving_[way] <= State::kPollingConfiguration) arrives_up_[way] = false;
  port.arrived.note(signal, *set, *arriving_[way], arrives_up_[way]);

  const auto as_sent = [&](wire::TrainingSet sent) {
    sent.link = set->link;
    sent.lane = set->lane;
    return sent == *set;
  };
  if (!port.seen || std::ranges::any_of(recent_[way], as_sent)) return;
  add_step(record.at, record.line, opposite(way),
           {.kind = Ladder::Kind::kReceive, .name = std::string{name(*set)}, .fields = decoded_fields(*set)});
}

void Narrator::count_set(Direction way) {
  if (recorder_) recorder_->count_in_run(port_sending(way));
}

void Narrator::add_step(Instant at, std::uint64_t line, Direction way, Ladder::Step step) {
  step.at = place(at, line);
  if (recorder_) recorder_->add(port_sending(way), std::move(step));
}

Instant Narrator::place(Instant at, std::uint64_t line) const {
  return link_.timed ? at : Instant{Duration{static_cast<std::int64_t>(line)}};
}

bool Narrator::usable(const PortStory& port) const {
  return port.up && (!link_.enabled(wire::flex::kIo) || port.rate >= wire::Rate::k8);
}

Outcome Narrator::outcome() const {
  const PortStory& port = link_.ports[witness()];
  const Setbacks& setbacks = setbacks_[witness()];
  Outcome outcome;
  if (!port.state) return outcome;
  const std::string_view state = name(*port.state);
  if (!usable(port) && (setbacks.first_since_up || port.state == State::kDisabled)) {
    outcome.up = false;
    if (port.state == State::kDisabled) {
      outcome.why.push_back(fmt::format("down: {} has Link Disable set", link_.dsp().name));
    } else {
      add_failure(
          outcome.why,
          fmt::format("down after {} attempt{}", setbacks.since_up, setbacks.since_up == 1 ? "" : "s"),
          *setbacks.first_since_up);
    }
    return outcome;
  }

  if (usable(port)) outcome.up = true;
  if (port.data && link_.exact) {
    outcome.rate = port.data->rate;
    outcome.sync_header_bypass = port.data->framing.sync_header_bypass;
  } else if (link_.enables()) {
    outcome.sync_header_bypass = link_.enabled(wire::flex::kSyncBypass);
  }
  // One lane of another's capture says nothing of the width.
  if (port.data && (link_.exact || wire::width(port.sent.lanes_at_first) > 1))
    outcome.width = wire::width(port.data->lanes);
  if (port.state != State::kDetectQuiet) explain_shortfalls(link_, outcome);
  if (setbacks.first) add_failure(outcome.why, "an earlier attempt failed", *setbacks.first);
  if (port.state != State::kL0 && port.state != State::kL1Entry)
    outcome.why.push_back(fmt::format("the capture ends while {} is in {}", port.name, state));
  return outcome;
}

std::optional<Ladder> Narrator::ladder() const {
  return recorder_ ? std::optional{recorder_->ladders().front()} : std::nullopt;
}

}  // namespace flitlab::formats::verdict
