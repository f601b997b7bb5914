#include "verify/random/trial.h"

#include <fmt/core.h>

#include <algorithm>

#include "fabric/checkers.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "verify/coverage/monitor.h"
#include "verify/random/judge.h"

namespace flitlab::stimulus {
namespace {

using events::LtssmState;
using fabric::Simulation;

constexpr std::size_t kMostMoments = 4096;
/// Of 32,768 events each. Our scenarios need a few.
constexpr unsigned kMostSlices = 100;

bool has_link_up(LtssmState state) {
  return state > LtssmState::kPollingConfiguration && state < LtssmState::kDisabled;
}

/// It never falls quiet.
bool is_noisy(const fabric::Description::Link& link) {
  return link.channel.ber > 0 || link.channel.burst_rate > 0;
}

/// Its partner may go on asking for ever, as the standard has it do.
bool has_given_up(const fabric::System::Link& link) {
  return (link.dsp->settled() && !link.dsp->failure().empty()) ||
         (link.usp->settled() && !link.usp->failure().empty());
}

void record(Simulation& simulation, Trial& trial, std::vector<bool>& lost) {
  const auto add = [&trial](Instant at, PortId port, std::optional<LtssmState> state, std::uint32_t almp) {
    if (trial.moments.size() == kMostMoments) return;
    trial.moments.push_back(
        {at, raw(port) / 2, raw(port) % 2 == 0 ? Direction::kDown : Direction::kUp, state, almp});
  };
  simulation.events().phy.transitions.subscribe([&, add](const events::LtssmTransition& arc) {
    add(arc.at, arc.port, arc.to, 0);
    if (has_link_up(arc.from) && has_link_up(arc.to)) return;
    // An MLD loses its bindings with its link, even ahead of enumeration.
    const std::size_t link = raw(arc.port) / 2;
    if (simulation.progress().phase != Simulation::Phase::kTraining ||
        simulation.system().links[link].dsp->is_mld())
      lost[link] = true;
  });
  simulation.events().arbmux.almps.subscribe(
      [add](const events::AlmpSent& sent) { add(sent.at, sent.port, std::nullopt, sent.word); });
}

/// Table 5-2 takes the shallower state. The checker cannot tell, since L2 looks like any other loss of a
/// link.
void watch_depth(fabric::System& system, std::optional<Finding>& finding) {
  system.events.phy.transitions.subscribe([&](const events::LtssmTransition& arc) {
    if (arc.to != LtssmState::kL2Idle || finding) return;
    const fabric::System::Link& link = system.links[raw(arc.port) / 2];
    const arbmux::ArbMux* arbmux = (raw(arc.port) % 2 == 0 ? link.dsp : link.usp)->driver().arbmux();
    for (const wire::VlsmId layer : {wire::VlsmId::kIo, wire::VlsmId::kCacheMem}) {
      if (arbmux == nullptr || !arbmux->has(layer) || !is_l1(arbmux->vlsm(layer).state())) continue;
      finding = {"too-deep", fmt::format("link {} went to L2 with its {} vLSM in L1",
                                         system.description.links[raw(arc.port) / 2].name, name(layer))};
    }
  });
}

}  // namespace

Trial run_trial(const std::string& scenario, const coverage::Bins& bins) {
  Expected<fabric::Description> description = formats::parse_scenario(scenario, "scenario");
  if (!description) {
    return {.finding = Finding{std::string{kBadScenario},
                               fmt::format("{}: {}", description.error().where, description.error().cause)}};
  }
  Trial trial{.description = std::move(*description)};
  Simulation simulation{trial.description};
  fabric::Checkers checkers{simulation.system()};
  coverage::Monitor monitor{simulation.system()};
  std::vector<bool> lost(trial.description.links.size());
  record(simulation, trial, lost);
  std::optional<Finding> too_deep;
  watch_depth(simulation.system(), too_deep);

  bool busy = true;
  const auto work_until_quiet = [&](bool (Simulation::*step)()) {
    busy = (simulation.*step)();
    while (busy && ++trial.slices < kMostSlices &&
           std::ranges::none_of(simulation.system().links, has_given_up))
      busy = (simulation.*step)();
  };
  work_until_quiet(&Simulation::advance);
  // A run ends early if no traffic can start. The faults then still have to end, and the links to recover.
  const auto verdict = [&] {
    fabric::Results results = simulation.results();
    results.finished = trial.slices < kMostSlices;
    std::vector<bool> started;
    for (const traffic::Stats& stats : simulation.system().stats) started.push_back(stats.expected > 0);
    return too_deep ? too_deep : judge(trial.description, results, lost, started);
  };
  const std::optional<Finding> at_end = verdict();
  if (!busy && std::ranges::none_of(trial.description.links, is_noisy)) work_until_quiet(&Simulation::settle);
  checkers.finish();
  trial.hits = monitor.finish();
  for (const traffic::Stats& stats : simulation.system().stats) {
    if (stats.expected > 0) trial.traffic_start = std::min(trial.traffic_start, stats.first_request);
  }
  trial.finding = verdict();
  if (trial.finding) {
    if (!at_end || at_end->check != trial.finding->check) trial.finding->message.insert(0, kLate);
    return trial;
  }
  if (std::string hit = impossible_hit(bins, trial.hits); !hit.empty())
    trial.finding = {"unreachable-bin", std::move(hit)};
  return trial;
}

}  // namespace flitlab::stimulus
