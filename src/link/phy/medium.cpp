#include "link/phy/medium.h"

#include <algorithm>
#include <utility>

#include "base/rules/phy.h"
#include "link/phy/retimer.h"

namespace flitlab::phy {
namespace {

using fault::Kind;
using wire::Lanes;
using Entry = fault::Schedule::Entry;

/// What a fault does to the Upstream Port's Modified TS.
void falsify(const fault::Fault& fault, wire::TrainingSet& set) {
  const std::uint32_t flex = fault.bits & (fault::kRetimerPresent - 1);
  if (fault.kind == Kind::kWrongEcho && set.ts2()) set.modified->flex ^= flex;
  if (fault.kind != Kind::kRetimerSetsBit) return;
  if (set.ts1()) {
    set.modified->flex |= flex;
  } else {
    set.retimer |= (fault.bits & fault::kRetimerPresent) != 0;
    set.two_retimers |= (fault.bits & fault::kTwoRetimersPresent) != 0;
  }
}

bool blocks(const fault::Fault& fault, Direction way, const wire::Signal& signal) {
  return signal.lanes != 0 && ((fault.kind == Kind::kSilence && fault.way == way) ||
                               (fault.kind == Kind::kCapRate && signal.rate > fault.rate));
}

}  // namespace

Medium::Medium(sim::Scheduler& scheduler, Trainer& dsp, Trainer& usp, const ChannelConfig& config,
               Random random)
    : scheduler_{scheduler},
      dsp_{dsp},
      usp_{usp},
      config_{config},
      width_{std::min(dsp.registers().offer().width, usp.registers().offer().width)},
      schedule_{config.faults},
      lines_{Line{scheduler, *this, Direction::kDown, dsp, usp, random.fork("down")},
             Line{scheduler, *this, Direction::kUp, usp, dsp, random.fork("up")}} {
  ensure(is_downstream(dsp.registers().role()) && !is_downstream(usp.registers().role()),
         "a channel joins a Downstream Port to an Upstream Port");
  ensure(config.retimers.size() <= kMaxRetimers, "a link has at most two retimers");
  if (!occupied()) dsp_.handle_empty_slot();
}

Duration Medium::flight() const {
  Duration total = config_.delay;
  for (const RetimerConfig& retimer : config_.retimers) total += retimer.latency;
  return total;
}

Lanes Medium::dead(Instant at) const {
  Lanes lanes = config_.dead_lanes;
  for (const Entry& entry : schedule_.entries()) {
    if (entry.fault.kind == Kind::kKillLane && entry.active(at)) {
      lanes |= at_transmitter(Direction::kDown, entry.fault.lane);
    }
  }
  return lanes & wired();
}

Rate Medium::max_rate() const {
  Rate rate = config_.max_rate;
  for (const Entry& entry : schedule_.entries()) {
    if (entry.fault.kind == Kind::kCapRate && entry.active(now())) rate = std::min(rate, entry.fault.rate);
  }
  return rate;
}

/// A slot starts empty if a hot-add comes before any removal.
bool Medium::occupied() const {
  const Entry* first = nullptr;
  const Entry* latest = nullptr;
  for (const Entry& entry : schedule_.entries()) {
    if (entry.fault.kind != Kind::kRemove && entry.fault.kind != Kind::kHotAdd) continue;
    if (!first || entry.fault.trigger.at < first->fault.trigger.at) first = &entry;
    if (entry.active(now()) && (!latest || entry.fired >= latest->fired)) latest = &entry;
  }
  if (latest) return latest->fault.kind == Kind::kHotAdd;
  return first == nullptr || first->fault.kind == Kind::kRemove;
}

bool Medium::awaits_hot_add() const {
  return std::ranges::any_of(
             schedule_.entries(),
             [](const Entry& entry) { return entry.fault.kind == Kind::kHotAdd && entry.fired == kNever; }) &&
         !occupied();
}

bool Medium::holds(Kind kind) const {
  return std::ranges::any_of(schedule_.entries(), [&](const Entry& entry) {
    return entry.fault.kind == kind && entry.active(now());
  });
}

bool Medium::silenced(Direction way, Instant at) const {
  return std::ranges::any_of(schedule_.entries(), [&](const Entry& entry) {
    return entry.fault.kind == Kind::kSilence && entry.fault.way == way && entry.active(at);
  });
}

Lanes Medium::lanes_across(Lanes lanes) const {
  Lanes other = 0;
  for (unsigned lane = 0; lane < width_; ++lane) {
    if (wire::has_lane(lanes, lane)) other |= 1U << across(lane);
  }
  return other;
}

Lanes Medium::at_transmitter(Direction way, std::optional<unsigned> lane) const {
  const Lanes lanes = lane ? 1U << *lane : wired();
  return way == Direction::kDown ? lanes : lanes_across(lanes);
}

void Medium::retime(Direction way, wire::Signal& signal) {
  if (signal.kind != wire::Signal::Kind::kOrderedSets || (config_.retimers.empty() && config_.faults.empty()))
    return;
  const auto retimers = static_cast<unsigned>(config_.retimers.size());
  for (unsigned lane = 0; lane < width_; ++lane) {
    auto set = decode_training_set(signal.sets[lane], coding(signal.rate));
    if (!set) continue;
    for (unsigned met = 0; met < retimers; ++met) {
      const unsigned position = way == Direction::kDown ? met : retimers - 1 - met;
      forward(config_.retimers[position], position, way, signal.rate, *set);
    }
    tamper(way, *set);
    signal.sets[lane] = encode(*set, coding(signal.rate));
  }
}

void Medium::tamper(Direction way, wire::TrainingSet& set) {
  if (way != Direction::kUp || !set.modified) return;
  for (Entry& entry : schedule_.entries()) {
    if (!entry.active(now())) continue;
    const wire::TrainingSet honest = set;
    falsify(entry.fault, set);
    if (set == honest) continue;
    // Neither port need notice, so the channel reports it.
    if (std::exchange(entry.felt, now()) == kNever && entry.fault.kind == Kind::kRetimerSetsBit)
      dsp_.violation(rules::kRetimerSetsBit, describe(entry.fault));
  }
}

void Medium::carry(Direction way, wire::Signal& signal) {
  bool blocked = !occupied() || signal.rate > config_.max_rate;
  for (Entry& entry : schedule_.entries()) {
    if (!entry.active(now()) || !blocks(entry.fault, way, signal)) continue;
    blocked = true;
    entry.felt = now();
  }
  const Lanes alive = wired() & ~(way == Direction::kUp ? dead() : lanes_across(dead()));
  signal.lanes = blocked ? 0 : lanes_across(signal.lanes) & alive;
  if (signal.lanes == 0) {
    signal = {};
  } else if (config_.reversed) {
    std::ranges::reverse(std::span{signal.sets}.first(width_));
  }
}

void Medium::add_fault(const fault::Fault& fault) {
  config_.faults.push_back(fault);
  schedule_.add(fault);
  for (Line& line : lines_) line.refresh();
}

void Medium::fire_faults() {
  while (Entry* entry = schedule_.poll_fired(now())) {
    dsp_.events().phy.faults.emit(
        [&] { return events::FaultInjected{now(), dsp_.id(), describe(entry->fault)}; });
    apply(*entry);
    for (Line& line : lines_) line.refresh();
  }
  for (Entry& entry : schedule_.entries()) {
    if (entry.fired <= now() && now() <= entry.end() && is_felt(entry.fault)) entry.felt = now();
  }
  if (const bool powered = occupied(); std::exchange(powered_, powered) != powered)
    usp_.handle_power(powered);
  if (const bool disable = holds(Kind::kLinkDisable); std::exchange(disabled_, disable) != disable) {
    dsp_.write(regs::PortRegister::kLinkControlStatus, kLinkDisable.of(disable ? 1 : 0), kLinkDisable.mask());
  }
  const Lanes connected = powered_ ? wired() & ~dead() : 0;
  if (connected == connected_) return;
  connected_ = connected;
  dsp_.handle_receivers(connected);
  usp_.handle_receivers(lanes_across(connected));
}

void Medium::count_almp(Direction way, std::uint32_t word) {
  if (config_.faults.empty()) return;
  schedule_.handle_almp(word, way, now());
  fire_faults();
}

void Medium::handle_traffic_start() {
  schedule_.handle_traffic_start(now());
  for (Line& line : lines_) line.refresh();
}

/// Whether a condition that acts on the ports, and not on a signal, makes a difference now.
bool Medium::is_felt(const fault::Fault& fault) const {
  const Ltssm& ltssm = dsp_.ltssm();
  switch (fault.kind) {
    case Kind::kRemove: return !powered_ || !occupied();
    case Kind::kKillLane: return !fault.lasts || dsp_.attempt_began() != kNever;
    case Kind::kLinkDisable: return !fault.lasts || ltssm.link_up() || ltssm.state() == State::kDisabled;
    case Kind::kTargetRate: return ltssm.settings().target_rate == fault.rate;
    default: return false;
  }
}

void Medium::apply(Entry& entry) {
  const fault::Fault& fault = entry.fault;
  switch (fault.kind) {
    case Kind::kCorruptSet:
    case Kind::kDropSet:
    case Kind::kCorruptProtocolId: lines_[raw(fault.way)].strike(entry); return;
    case Kind::kRemove: dsp_.handle_empty_slot(); break;
    case Kind::kTargetRate:
      dsp_.write(regs::PortRegister::kLinkControlStatus2, kTargetSpeed.of(speed_code(fault.rate)),
                 kTargetSpeed.mask());
      [[fallthrough]];
    case Kind::kRetrain:
    case Kind::kHotReset:
      if (!dsp_.ltssm().heeds_software()) return;
      dsp_.request(fault.kind == Kind::kHotReset ? Directive::kHotReset : Directive::kRetrain);
      break;
    case Kind::kHotAdd: break;
    case Kind::kViral:
    case Kind::kLatePoison:
    case Kind::kBadLcrc:
    case Kind::kBadEcrc:
    case Kind::kPoisonTlp:
    case Kind::kUnexpectedCompletion:
    case Kind::kDropAlmp:
    case Kind::kCorruptAlmp:
    case Kind::kDelayAlmp:
    case Kind::kInsertAlmp: (fault.way == Direction::kDown ? dsp_ : usp_).client().on_fault(fault); break;
    case Kind::kRequest:
      if (fault.port != fault::End::kUsp) dsp_.client().on_fault(fault);
      if (fault.port != fault::End::kDsp) usp_.client().on_fault(fault);
      break;
    default: return;  // It is a condition, which is looked up while it lasts.
  }
  entry.felt = now();
}

}  // namespace flitlab::phy
