#include "link/phy/line.h"

#include <algorithm>
#include <utility>

#include "link/phy/medium.h"

namespace flitlab::phy {
namespace {

using fault::Subject;

constexpr Duration kTick{1};

// A port that waits out a timeout hears millions of sets, and errors that deep in a run can only delay it. So
// errors are drawn for this many damaged sets of each run. The rest of the run is clean if eight clean sets
// in a row are likely within the shortest timeout, and noise otherwise.
constexpr unsigned kDamagedSetsPerRun = 256;
constexpr double kHopelessBer = 0.01;

/// No run lasts this many sets, and the time of a later one might not fit an Instant.
constexpr std::uint64_t kHorizon = 1'000'000'000;

/// Invalid in every coding: it hits an identifier or the parity, and both halves of a 1b/1b set.
void spoil(wire::OrderedSet& set) {
  set[2] ^= 1U;
  set[10] ^= 2U;
}

std::optional<Subject> subject_of(const wire::Signal& signal) {
  if (signal.kind != wire::Signal::Kind::kOrderedSets) return std::nullopt;
  const auto set = decode_training_set(signal.sets[static_cast<unsigned>(std::countr_zero(signal.lanes))],
                                       coding(signal.rate));
  if (!set) return std::nullopt;
  if (set->modified) return set->ts1() ? Subject::kModifiedTs1 : Subject::kModifiedTs2;
  return set->ts1() ? Subject::kTs1 : Subject::kTs2;
}

bool strikes_flits(const fault::Fault& fault) { return fault.kind == fault::Kind::kCorruptProtocolId; }

}  // namespace

Line::Line(sim::Scheduler& scheduler, Medium& medium, Direction way, Trainer& from, Trainer& to,
           Random random)
    : medium_{medium},
      way_{way},
      transmitter_{from},
      sender_{from.sender()},
      flit_mode_{to.flit_mode() ? from.flit_mode() : nullptr},
      receiver_{to},
      timer_{scheduler, this, sim::calls<&Line::wake>},
      set_errors_{medium.config().ber, random.fork("sets")},
      flit_errors_{medium.config().ber, random.fork("flits")},
      bursts_{medium.config().burst_rate, medium.config().burst_length, random.fork("bursts")} {
  sender_.connect(to.receiver(), medium.flight(),
                  [this](FlitInFlight& flit) { disturb(flit, outcome().width); });
  sender_.set_undisturbed(0);
  if (flit_mode_) {
    flit_mode_->connect(*to.flit_mode(), medium.flight(),
                        [this](wire::Flit256& flit, unsigned width) { disturb(flit, width); });
    flit_mode_->set_undisturbed(0);
  }
  from.start([this](const Ltssm::Output& output) { send(output); }, medium.config());
  refresh();
}

void Line::strike(fault::Schedule::Entry& entry) {
  const fault::Fault& fault = entry.fault;
  if (strikes_flits(fault)) count_flits(timer_.now() - kTick);
  const std::uint64_t present = strikes_flits(fault) ? flits_ : sets_;
  // What fires a fault is its first victim.
  const bool fired_by_victim =
      fault.trigger.subject && (fault.trigger.subject == Subject::kFlit) == strikes_flits(fault);
  const std::uint64_t first = fired_by_victim ? present : present + 1;
  strikes_.push_back({&entry, first, first + fault.count - 1});
}

void Line::set_jammer(Jammer jammer) {
  jammer_ = std::move(jammer);
  refresh();
}

void Line::send(const Ltssm::Output& output) {
  const Instant arrives = output.since + medium_.flight();
  if (!in_flight_.empty() && in_flight_.back().arrives == arrives) in_flight_.pop_back();
  in_flight_.push_back({output.signal, arrives});
  timer_.set_no_later_than(arrives);
}

void Line::wake() {
  const Instant now = timer_.now();
  count_flits(now - kTick);
  count_sets(now);
  for (; !in_flight_.empty() && in_flight_.front().arrives <= now; in_flight_.pop_front())
    begin(in_flight_.front());
  count_sets(now + kTick);
  medium_.fire_faults();
  allow_flits();
  draw_errors();

  wire::Signal signal = run_.signal;
  medium_.retime(way_, signal);
  report_rewriting(signal);
  damage(signal);
  medium_.carry(way_, signal);
  timer_.set(next_change());
  if (signal != delivered_) {
    delivered_ = signal;
    receiver_.events().phy.arrivals.emit([&] { return events::SignalArrived{now, receiver_.id(), signal}; });
    receiver_.handle_signal(signal);
  }
}

void Line::begin(const Run& run) {
  run_ = run;
  subject_ = subject_of(run.signal);
  if (subject_) reported_ = run.signal.sets[static_cast<unsigned>(std::countr_zero(run.signal.lanes))];
  drawn_ = sets_before_run_ = sets_;
  flipped_set_ = 0;
  damaged_in_run_ = 0;
}

void Line::report_rewriting(const wire::Signal& retimed) {
  if (!subject_) return;
  const auto lane = static_cast<unsigned>(std::countr_zero(retimed.lanes));
  if (std::exchange(reported_, retimed.sets[lane]) == retimed.sets[lane]) return;
  receiver_.events().phy.rewritten.emit([&] {
    return events::SetsRewritten{timer_.now(), receiver_.id(),
                                 decode_training_set(retimed.sets[lane], coding(retimed.rate)).value()};
  });
}

void Line::count_sets(Instant before) {
  if (!carries_sets() || before <= run_.arrives) return;
  const auto in_run = static_cast<std::uint64_t>((before - kTick - run_.arrives) / period(run_.signal)) + 1;
  if (sets_before_run_ + in_run <= sets_) return;
  if (subject_)
    medium_.schedule().handle_passed(*subject_, way_, sets_before_run_ + in_run - sets_, before - kTick);
  sets_ = sets_before_run_ + in_run;
}

std::uint64_t Line::bits_per_set() const { return std::uint64_t{128} * wire::width(run_.signal.lanes); }

void Line::draw_errors() {
  if (!carries_sets() || drawn_ == sets_ || damaged_in_run_ == kDamagedSetsPerRun) return;
  set_errors_.skip((sets_ - 1 - drawn_) * bits_per_set());
  drawn_ = sets_;
  if (set_errors_.gap() < bits_per_set()) {
    flipped_set_ = sets_;
    ++damaged_in_run_;
  }
  flips_ = {};
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(run_.signal.lanes, lane)) set_errors_.damage(flips_[lane]);
  }
}

void Line::damage(wire::Signal& signal) const {
  if (!carries_sets()) return;
  const bool hopeless = damaged_in_run_ == kDamagedSetsPerRun && medium_.config().ber >= kHopelessBer;
  wire::Lanes spoilt = hopeless ? signal.lanes : 0;
  for (const Strike& strike : strikes_) {
    if (strikes_flits(strike.entry->fault) || sets_ < strike.first || sets_ > strike.last) continue;
    const wire::Lanes lanes = medium_.at_transmitter(way_, strike.entry->fault.lane);
    if ((lanes & signal.lanes) != 0) strike.entry->felt = timer_.now();
    if (strike.entry->fault.kind == fault::Kind::kDropSet) {
      signal.lanes &= ~lanes;
    } else {
      spoilt |= lanes;
    }
  }
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(spoilt, lane)) {
      spoil(signal.sets[lane]);
    } else if (flipped_set_ == sets_) {
      for (unsigned i = 0; i < flips_[lane].size(); ++i) signal.sets[lane][i] ^= flips_[lane][i];
    }
  }
}

Instant Line::next_change() const {
  const Instant now = timer_.now();
  Instant next = std::min(in_flight_.empty() ? kNever : in_flight_.front().arrives,
                          medium_.schedule().poll_timeout(now));
  if (!carries_sets()) return next;

  std::uint64_t alike = kHorizon;  // Sets to come that are like the present one.
  if (flipped_set_ == sets_) alike = 0;
  if (damaged_in_run_ < kDamagedSetsPerRun) alike = std::min(alike, set_errors_.gap() / bits_per_set());
  if (subject_) alike = std::min(alike, medium_.schedule().allowance(*subject_, way_, now));
  for (const Strike& strike : strikes_) {
    if (strikes_flits(strike.entry->fault) || sets_ > strike.last) continue;
    alike = std::min(alike, (sets_ < strike.first ? strike.first - 1 : strike.last) - sets_);
  }
  if (alike == kHorizon) return next;
  return std::min(
      next, run_.arrives + static_cast<std::int64_t>(sets_ - sets_before_run_ + alike) * period(run_.signal));
}

void Line::inject(FlitInFlight flit, unsigned width, Duration period) {
  disturb(flit, width);
  FlitReceiver& receiver = receiver_.receiver();
  flit.due = timer_.now() + period + medium_.flight() + receiver.latency();
  receiver.slot() = flit;
  receiver.launch();
}

void Line::inject(wire::Flit256 flit, unsigned width, Duration period) {
  disturb(flit, width);
  if (flit_mode_) receiver_.flit_mode()->handle_flit(flit, timer_.now() + medium_.flight(), period);
}

void Line::disturb(FlitInFlight& flit, unsigned width) {
  const bool pcie = outcome().mode == Mode::kPcie;
  const FlitInFlight sent = flit;
  count_flit();
  if (!pcie) strike_protocol_id(flit.id);
  if (jammer_) jammer_(flit.id, flit.flit);
  add_errors(flit.id, width);
  add_errors(flit.flit.payload, width);
  add_errors(flit.flit.crc, width);
  allow_flits();
  if (pcie) flit.id = sent.id;  // It is not on the wire.
  if (flit.id == sent.id && flit.flit == sent.flit) return;
  receiver_.events().phy.damaged.emit(
      [&] { return events::FlitDamaged{transmitter_.id(), flit.id, flit.flit}; });
}

void Line::disturb(wire::Flit256& flit, unsigned width) {
  const wire::Flit256 sent = flit;
  count_flit();
  add_errors(flit.bytes, width);
  allow_flits();
  if (flit == sent) return;
  receiver_.events().phy.damaged256.emit([&] { return events::Flit256Damaged{transmitter_.id(), flit}; });
}

void Line::count_flit() {
  count_flits(timer_.now());
  ++flits_;
  medium_.schedule().handle_passed(Subject::kFlit, way_, 1, timer_.now());
  medium_.fire_faults();
}

void Line::strike_protocol_id(std::span<std::uint8_t, 2> id) {
  for (const Strike& strike : strikes_) {
    if (!strikes_flits(strike.entry->fault) || flits_ < strike.first || flits_ > strike.last) continue;
    strike.entry->felt = timer_.now();
    id[0] ^= static_cast<std::uint8_t>(strike.entry->fault.bits);
    id[1] ^= static_cast<std::uint8_t>(strike.entry->fault.bits >> 8U);
  }
}

void Line::add_errors(std::span<std::uint8_t> bytes, unsigned width) {
  flit_errors_.damage(bytes);
  bursts_.damage(bytes, width);
}

/// Catches up with the flits that the sender has let through on its own.
void Line::count_flits(Instant at) {
  const std::uint64_t passed =
      allowed_ - std::min(sender_.undisturbed(), flit_mode_ ? flit_mode_->undisturbed() : allowed_);
  allowed_ -= passed;
  flits_ += passed;
  flit_errors_.skip(passed * flit_bits_);
  bursts_.skip(passed * flit_bits_);
  medium_.schedule().handle_passed(Subject::kFlit, way_, passed, at);
}

void Line::allow_flits() {
  const bool struck = jammer_ != nullptr || std::ranges::any_of(strikes_, [this](const Strike& strike) {
                        return strikes_flits(strike.entry->fault) && flits_ < strike.last;
                      });
  flit_bits_ = 8 * (outcome().flit == FlitFormat::k68 ? 68 : wire::kFlit256Bytes);
  allowed_ = struck ? 0
                    : std::min(std::min(flit_errors_.gap(), bursts_.gap()) / flit_bits_,
                               medium_.schedule().allowance(Subject::kFlit, way_, timer_.now()));
  sender_.set_undisturbed(allowed_);
  if (flit_mode_) flit_mode_->set_undisturbed(allowed_);
}

}  // namespace flitlab::phy
