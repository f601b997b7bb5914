#include "check/training.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/rules/phy.h"

namespace flitlab::check {
namespace {

using std::chrono::milliseconds;
using SignalKind = wire::Signal::Kind;

/// Sixteen symbols on one lane, by Rate.
constexpr std::array kSetTimes{Duration{64'000'000}, Duration{32'000'000}, Duration{16'250'000},
                               Duration{8'125'000},  Duration{4'062'500},  Duration{2'000'000}};

/// The timeouts of Configuration.Complete, and of Polling.Configuration and Recovery.RcvrCfg.
constexpr Duration kShortestTs2Timeout = milliseconds{2};
constexpr Duration kLongestTs2Timeout = milliseconds{48};

/// Taken to be more than any channel delays a set.
constexpr Duration kLongestFlight = std::chrono::microseconds{10};

/// It has the identifier of a TS1 or a TS2, whatever the rest is.
bool resembles_training_set(const wire::OrderedSet& symbols, wire::Coding coding) {
  using Kind = wire::TrainingSet::Kind;
  const std::size_t identifier = coding == wire::Coding::k8b10b ? 7 : 0;
  return std::ranges::any_of(std::array{Kind::kTs1, Kind::kTs2}, [&](Kind kind) {
    return encode(wire::TrainingSet{.kind = kind}, coding)[identifier] == symbols[identifier];
  });
}

bool is_eios(const wire::Signal& signal) {
  const auto lane = static_cast<unsigned>(std::countr_zero(signal.lanes));
  return lane < wire::kMaxLanes && signal.sets[lane] == wire::electrical_idle_set(coding(signal.rate));
}

}  // namespace

std::optional<wire::TrainingSet> leading_set(const wire::Signal& signal) {
  std::optional<wire::TrainingSet> first;
  for (unsigned lane = 0; lane < wire::kMaxLanes && signal.kind == SignalKind::kOrderedSets; ++lane) {
    if (!wire::has_lane(signal.lanes, lane)) continue;
    const auto set = decode_training_set(signal.sets[lane], coding(signal.rate));
    if (set && set->link != wire::kPad) return set;
    if (!first) first = set;
  }
  return first;
}

Training::Phase Training::phase_of(const wire::Signal& signal, const std::optional<wire::TrainingSet>& set) {
  if (!set) return signal.kind == SignalKind::kDataStream ? Phase::kData : Phase::kIdle;
  if (set->link == wire::kPad) return set->ts1() ? Phase::kPadTs1 : Phase::kPadTs2;
  return set->ts1() ? Phase::kTs1 : Phase::kTs2;
}

Training::Step Training::handle_signal(Direction way, const wire::Signal& signal) {
  Port& port = ports_[way];
  close_run(port);
  port.sends_sets = signal.kind == SignalKind::kOrderedSets;
  if (port.sends_sets) judge_sets(signal);

  const auto set = leading_set(signal);
  if (!set && port.sends_sets && !is_eios(signal))
    return Step::kNone;  // SKP, EIEOS and SDS interrupt nothing.
  const Phase next = phase_of(signal, set);

  const bool keeps_rate = rate(way).value_or(signal.rate) == signal.rate;
  if (next != port.phase) judge_change(way, next);
  if (next != Phase::kIdle) {
    judge_rate(way, signal.rate);
    port.width = wire::width(signal.lanes);
  }
  if (set) port.advertised = std::max(set->top_rate, port.advertised.value_or(set->top_rate));
  const bool has_lane = set && set->lane != wire::kPad;
  port.locking = next == Phase::kTs1 && has_lane && (port.locking || port.phase == Phase::kData);
  port.sets_began = set ? std::min(port.sets_began, findings_.now()) : kNever;
  if (next == port.phase) return Step::kNone;

  const bool sleeps = port.phase == Phase::kData && port.sends_sets && next == Phase::kIdle;
  const Step step = enter(port, next, findings_.now());
  if (set && set->ts2()) port.limit = (set->modified ? kShortestTs2Timeout : kLongestTs2Timeout) * 3 / 2;
  if (set && next == Phase::kPadTs2) port.advertised = set->top_rate;
  // L1 ends at the rate at which it began. This electrical idle was Recovery.Speed.
  if (step == Step::kRecovery && !keeps_rate) return Step::kNone;
  return sleeps ? Step::kSleep : step;
}

Training::Step Training::enter(Port& port, Phase next, Instant now) {
  if (port.ts2.until == kNever) port.ts2.until = now;
  if (next == Phase::kPadTs2 || next == Phase::kTs2)
    port.earlier_ts2 = std::exchange(port.ts2, {.from = now});
  port.whole_phase = std::exchange(port.phase, next) != Phase::kUnseen;
  port.phase_began = now;
  port.limit = Duration::max();
  if (next == Phase::kIdle) return Step::kNone;

  const bool after_data = std::exchange(port.after_data, next == Phase::kData);
  if (next == Phase::kData) return Step::kDataStream;
  if (next == Phase::kPadTs2) return Step::kPolling;
  return next == Phase::kTs1 && after_data ? Step::kRecovery : Step::kNone;
}

Duration Training::fastest_flit(Direction way) const {
  return kSetTimes.back() * 16 / std::max(ports_[way].width, 1U);
}

void Training::close_run(Port& port) {
  const Instant now = findings_.now();
  const Duration length = now - std::exchange(port.run_began, now);
  if (port.sends_sets && port.rate && length > Duration{})
    findings_.tally().ordered_sets += static_cast<std::uint64_t>(length / kSetTimes[raw(*port.rate)]);
  if (now - port.phase_began <= port.limit) return;
  findings_.broken(rules::kTrainingTimeout,
                   fmt::format("it sent TS2 for {}", to_string(now - port.phase_began)));
  port.limit = Duration::max();
}

void Training::judge_sets(const wire::Signal& signal) {
  std::optional<wire::ModifiedFields> said;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (!wire::has_lane(signal.lanes, lane)) continue;
    const auto set = decode_training_set(signal.sets[lane], coding(signal.rate));
    if (!findings_.require(set.has_value() || !resembles_training_set(signal.sets[lane], coding(signal.rate)),
                           rules::kTrainingSet, "its set on lane {} is invalid", lane))
      return;
    if (!set || !set->modified) continue;
    if (!findings_.require(said.value_or(*set->modified) == set->modified, rules::kTrainingSet,
                           "its Modified TS on lane {} differs from the others", lane))
      return;
    said = set->modified;
  }
}

void Training::judge_rate(Direction way, wire::Rate rate) {
  Port& port = ports_[way];
  if (rate <= std::exchange(port.rate, rate).value_or(rate)) return;
  const wire::Rate most =
      std::min(port.advertised.value_or(rate), ports_[opposite(way)].advertised.value_or(rate));
  findings_.require(port.phase == Phase::kIdle, rules::kRateChange,
                    "it went to {} GT/s without electrical idle", gigatransfers(rate));
  findings_.require(rate <= most, rules::kRateChange, "it went to {} GT/s, and the ports share {}",
                    gigatransfers(rate), gigatransfers(most));
}

void Training::judge_change(Direction way, Phase next) {
  Port& port = ports_[way];
  if (port.phase == Phase::kUnseen) return;
  if (next == Phase::kPadTs2 && port.whole_phase) {
    const auto sent = port.phase == Phase::kPadTs1 ? (findings_.now() - port.phase_began) / kSetTimes[0] : 0;
    findings_.require(sent >= 1024, rules::kPollingCount, "it sent {} TS1", sent);
  }
  if (next == Phase::kTs2 && port.locking) judge_lock(way);
  if (next == Phase::kData) {
    findings_.require(port.phase == Phase::kTs2 && handshake_is_done(way), rules::kTs2Handshake,
                      "its data stream began too soon");
  }
  // The TS1 of Configuration look like those of a new attempt, until they bear a link number.
  if (next == Phase::kTs1)
    findings_.require(!port.left_polling_early && (port.phase != Phase::kPadTs2 || handshake_is_done(way)),
                      rules::kTs2Handshake, "it left Polling.Configuration too soon");
  port.left_polling_early = port.phase == Phase::kPadTs2 && next == Phase::kPadTs1 && !handshake_is_done(way);
}

void Training::judge_lock(Direction way) {
  const Port& port = ports_[way];
  const Instant began = ports_[opposite(way)].sets_began;
  const Instant now = findings_.now();
  if (began == kNever || now - port.phase_began >= kShortestTs2Timeout) return;
  const auto sent = (now - began) / kSetTimes[raw(port.rate.value_or(wire::Rate::k2_5))];
  findings_.require(sent >= 8, rules::kRecoveryLock, "its partner had sent {} sets", sent);
}

bool Training::handshake_is_done(Direction way) const {
  const Port& port = ports_[way];
  const Port& partner = ports_[opposite(way)];
  const Instant now = findings_.now();
  if (!port.whole_phase || now - port.phase_began >= kShortestTs2Timeout) return true;
  const Duration set = kSetTimes[raw(port.rate.value_or(wire::Rate::k2_5))];
  if (now - port.phase_began < 16 * set) return false;
  if (partner.phase == Phase::kUnseen) return true;
  const auto [from, until] = partner.ts2;
  // The first TS2 that came may have been the last of a Polling.Configuration that the partner gave up.
  const Instant earlier = partner.earlier_ts2.until;
  const bool heard_earlier =
      port.phase == Phase::kPadTs2 && earlier != kNever && earlier + kLongestFlight >= port.phase_began;
  return (heard_earlier || from <= now - 16 * set) && std::min(until, now) - from >= 8 * set;
}

}  // namespace flitlab::check
