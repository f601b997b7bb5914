#include "fabric/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fabric/cache_traffic.h"
#include "fabric/gather.h"
#include "fabric/io_traffic.h"
#include "fabric/mem_traffic.h"
#include "fabric/system.h"

namespace flitlab::fabric {
namespace {

constexpr std::uint64_t kEventsPerSlice = 1U << 15U;
constexpr std::size_t kMaxViolations = 1000;
constexpr Duration kGrace = std::chrono::microseconds{20};

/// A run is stuck when this many events for each link bring no host anything. It is twice what a link layer
/// takes to go through every retry and give up.
constexpr std::uint64_t kPatiencePerLink = 4'000'000;

/// Fires one event and, given a source, goes on until that is done, `most` have fired or the next is not
/// before `horizon`. Nearly all of a run is spent here. It tells how many there were.
[[gnu::hot, gnu::noinline]] std::uint64_t step_until_done(sim::Scheduler& scheduler,
                                                          const traffic::Stats* source, std::uint64_t most,
                                                          Instant horizon) {
  if (!scheduler.step()) return 0;
  if (source == nullptr) return 1;
  return 1 + scheduler.run_before(horizon, most - 1, [source] { return !source->done(); });
}

}  // namespace

Simulation::Simulation(Description description, Phase last)
    : system_{std::make_unique<System>(std::move(description))}, last_{last} {
  system_->events.violations.subscribe([this](const events::Violation& violation) {
    if (++violation_count_ <= kMaxViolations) violations_.push_back(describe(*system_, violation));
  });
}

Simulation::~Simulation() = default;

events::Stream& Simulation::events() { return system_->events; }

Results Simulation::run() {
  while (advance()) {
  }
  return results();
}

bool Simulation::advance() {
  sim::Scheduler& scheduler = system_->scheduler;
  for (std::uint64_t i = 0; i < kEventsPerSlice && phase_ != Phase::kDone; ++i) {
    if (may_go_on()) {
      next_phase();
    } else if (scheduler.next() < kEndOfTime) {
      meter_.catch_up(scheduler.next());
      const bool awaits_source = phase_ == Phase::kTraffic && awaited_ < system_->stats.size();
      i += step_until_done(scheduler, awaits_source ? &system_->stats[awaited_] : nullptr,
                           kEventsPerSlice - i, std::min(meter_.due(), kEndOfTime)) -
           1;
    } else {
      give_up(scheduler.next() == kNever ? "The run can make no progress"
                                         : "The run reached the limit of simulated time");
    }
  }
  watch_progress();
  return phase_ != Phase::kDone;
}

bool Simulation::step(Instant limit) {
  sim::Scheduler& scheduler = system_->scheduler;
  const auto pass_phases = [this] {
    while (phase_ != Phase::kDone && may_go_on()) next_phase();
  };
  pass_phases();
  if (scheduler.next() > limit || scheduler.next() >= kEndOfTime) return false;
  meter_.catch_up(scheduler.next());
  scheduler.step();
  pass_phases();
  return true;
}

bool Simulation::settle() {
  sim::Scheduler& scheduler = system_->scheduler;
  for (std::uint64_t i = 0; i < kEventsPerSlice && scheduler.next() < kEndOfTime; ++i) scheduler.step();
  if (stall_ && stall_->phase == last_ && is_over(last_)) stall_.reset();
  return scheduler.next() < kEndOfTime;
}

bool Simulation::may_go_on() {
  return is_over(phase_) ||
         (phase_ == Phase::kTraining && !awaits_caller_ && system_->scheduler.next() == kNever);
}

/// Each part is asked until it is ready, and all once more at the end, so that an event costs one question.
bool Simulation::is_over(Phase phase) {
  // Training alone goes on until all is quiet, so that every planned fault has its effect.
  if (last_ == Phase::kTraining) return false;
  const std::size_t parts = workers(phase) + system_->links.size();
  while (awaited_ < parts && is_ready(phase, awaited_)) ++awaited_;
  if (awaited_ < parts) return false;
  awaited_ = 0;
  while (awaited_ < parts && is_ready(phase, awaited_)) ++awaited_;
  return awaited_ == parts &&
         (phase != Phase::kTraffic || (managers_.done() && hot_plug_is_done() && switches_are_done()));
}

/// What has begun runs its course, if anything still runs.
bool Simulation::hot_plug_is_done() {
  return system_->scheduler.next() == kNever ||
         (std::ranges::all_of(system_->switches,
                              [](const auto& sw) { return !sw || sw->binder().settled(); }) &&
          std::ranges::all_of(system_->hosts,
                              [](const auto& host) { return host->root_complex().settled(); }));
}

/// An update that has begun runs its course, and an error gets time to reach the host's handler.
bool Simulation::switches_are_done() {
  const auto any_switch = [this](const auto& holds) {
    return std::ranges::any_of(system_->switches, [&](const auto& sw) { return sw && holds(*sw); });
  };
  if (any_switch([](const sw::Switch& sw) { return sw.updating(); })) return false;
  const sim::Scheduler& scheduler = system_->scheduler;
  if (grace_end_ == kNever) {
    if (!any_switch([](const sw::Switch& sw) { return !sw.report().problems.empty(); })) return true;
    grace_end_ = scheduler.now() + kGrace;
  }
  return scheduler.next() > grace_end_;
}

/// The hosts while they enumerate, and then the traffic sources.
std::size_t Simulation::workers(Phase phase) const {
  return phase == Phase::kTraffic       ? system_->stats.size()
         : phase == Phase::kEnumeration ? system_->hosts.size()
                                        : 0;
}

/// Parts are numbered workers first, then links.
bool Simulation::is_ready(Phase phase, std::size_t part) const {
  if (part < workers(phase)) {
    if (phase == Phase::kTraffic) return system_->stats[part].done();
    const host::RootComplex& root_complex = system_->hosts[part]->root_complex();
    return root_complex.done() || root_complex.handed_over();
  }
  const System::Link& link = system_->links[part - workers(phase)];
  // A root port has no slot, so the hosts wait for a part that is still to be plugged in.
  if (phase == Phase::kTraining && link.channel->awaits_hot_add()) return false;
  return link.dsp->settled() && link.usp->settled();
}

void Simulation::next_phase() {
  phase_ = phase_ == last_ ? Phase::kDone : static_cast<Phase>(raw(phase_) + 1);
  awaited_ = 0;
  idle_events_ = 0;
  if (phase_ == Phase::kTraffic) start_traffic();
  if (phase_ != Phase::kEnumeration) return;
  for (const System::Link& link : system_->links) {
    link.dsp->restart_downs();
    link.usp->restart_downs();
  }
  for (const auto& host : system_->hosts) host->io().start_enumeration();
}

void Simulation::start_traffic() {
  for (const System::Link& link : system_->links) {
    link.dsp->restart_usage();
    link.usp->restart_usage();
    link.channel->handle_traffic_start();
  }
  load_mrds(*system_);
  prepare_caches(*system_);
  managers_.start(*system_);
  for (std::size_t i = 0; i < system_->stats.size(); ++i) {
    const Description::Traffic& traffic = system_->description.traffic[i];
    Expected<> started;
    switch (traffic.protocol) {
      case traffic::Protocol::kMem: start_mem_traffic(*system_, i); break;
      case traffic::Protocol::kIo: started = start_io_traffic(*system_, i); break;
      case traffic::Protocol::kCache: started = start_cache_traffic(*system_, i); break;
    }
    if (!started)
      problems_.push_back(fmt::format("traffic {} could not start: {}", traffic.name, started.error().cause));
  }
  meter_.start(*system_);
}

void Simulation::watch_progress() {
  std::uint64_t received = progress().completed + managers_.answers();
  for (const auto& host : system_->hosts)
    received += phase_ == Phase::kEnumeration ? host->tlps_received() : 0;
  idle_events_ = std::exchange(received_, received) == received ? idle_events_ + kEventsPerSlice : 0;
  if (phase_ != Phase::kDone && idle_events_ > kPatiencePerLink * system_->links.size()) {
    give_up("The links stay busy, but the run makes no progress");
  }
}

void Simulation::give_up(std::string_view why) {
  stall_ =
      Stall{std::exchange(phase_, Phase::kDone),
            fmt::format("{}, and ended at {}.", why, to_string(system_->scheduler.now().time_since_epoch()))};
}

Simulation::Progress Simulation::progress() const {
  Progress progress{.phase = phase_};
  for (std::size_t i = 0; i < system_->description.traffic.size(); ++i) {
    progress.completed += system_->stats[i].answered();
    progress.requests += system_->description.traffic[i].config.requests;
  }
  return progress;
}

Results Simulation::results() const {
  const System& system = *system_;
  Results results{.finished = phase_ == Phase::kDone,
                  .elapsed = system.scheduler.now().time_since_epoch(),
                  .violations = violations_,
                  .problems = failed_regions(system)};
  for (std::size_t i = 0; i < system.links.size(); ++i) results.links.push_back(gather_link(system, i));
  if (last_ == Phase::kTraffic) {
    for (std::size_t i = 0; i < system.description.traffic.size(); ++i) {
      results.traffic.push_back(gather_traffic(system, i, results.finished));
    }
  }
  if (last_ != Phase::kTraining) gather_parts(system, results);
  managers_.gather(results);
  meter_.gather(results);
  std::ranges::move(wrong_reads(system), std::back_inserter(results.problems));
  std::ranges::move(viral_links(system), std::back_inserter(results.problems));
  const bool enumerated = last_ != Phase::kTraining && phase_ != Phase::kTraining;
  if (enumerated) std::ranges::move(lost_links(system), std::back_inserter(results.problems));
  results.problems.insert(results.problems.end(), problems_.begin(), problems_.end());
  if (stall_) {
    results.problems.push_back(stall_->sentence);
    std::ranges::move(waits(system), std::back_inserter(results.problems));
  }
  if (violation_count_ > kMaxViolations) {
    results.problems.push_back(
        fmt::format("Only the first {} of {} violations are listed.", kMaxViolations, violation_count_));
  }
  bool links_are_up = true;
  for (std::size_t i = 0; i < system.links.size(); ++i)
    links_are_up &= results.links[i].outcome.has_value() || system.links[i].dsp->held_down();
  results.ok = results.violations.empty() && results.problems.empty() && links_are_up &&
               std::ranges::all_of(results.traffic, [](const Results::Traffic& traffic) {
                 return traffic.failed == 0 && traffic.data_errors == 0;
               });
  return results;
}

}  // namespace flitlab::fabric
