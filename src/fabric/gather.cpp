#include "fabric/gather.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fabric/topology.h"
#include "fabric/unmodelled.h"
#include "link/phy/explain.h"

namespace flitlab::fabric {
namespace {

Results::Latency summarize(const sim::Histogram& latencies) {
  return {.mean = nanoseconds(latencies.mean()),
          .p50 = nanoseconds(latencies.percentile(500)),
          .p99 = nanoseconds(latencies.percentile(990)),
          .p999 = nanoseconds(latencies.percentile(999)),
          .max = nanoseconds(latencies.max())};
}

/// A byte a nanosecond is a GB a second.
double gb_per_s(std::uint64_t bytes, Duration span) {
  return span == Duration{} ? 0 : static_cast<double>(bytes) / nanoseconds(span);
}

power::Usage of_both_ends(power::Usage dsp, const power::Usage& usp) {
  dsp.joules += usp.joules;
  dsp.waits += usp.waits;
  dsp.total_wait += usp.total_wait;
  dsp.longest_wait = std::max(dsp.longest_wait, usp.longest_wait);
  return dsp;
}

}  // namespace

Results::Link gather_link(const System& system, std::size_t link) {
  const Description::Link& described = system.description.links[link];
  const auto& [dsp, usp, channel] = system.links[link];
  const std::string& dsp_name = name_of(system.description, described.dsp);
  const std::string& usp_name = name_of(system.description, described.usp);
  Results::Link result{
      .name = described.name,
      .outcome = dsp->up() && usp->up() ? dsp->trained() : std::nullopt,
      .why = explain(*channel, dsp_name, usp_name),
      .crc_errors = dsp->counters().crc_errors + usp->counters().crc_errors,
      .fec_corrected = dsp->phy().counters().fec_corrected + usp->phy().counters().fec_corrected,
      .replays = dsp->counters().replays + usp->counters().replays,
      .recoveries = (dsp->external() == link::Port::External::kAll ? usp : dsp)->phy().recoveries(),
      .flits_256b = dsp->phy().counters().flits_received + usp->phy().counters().flits_received,
      .unexpected_almps = dsp->driver().unexpected_almps() + usp->driver().unexpected_almps(),
      .power = of_both_ends(dsp->usage(), usp->usage())};
  for (const auto& [name, failure] :
       {std::pair{dsp_name, dsp->failure()}, std::pair{usp_name, usp->failure()}}) {
    if (!failure.empty()) result.why.push_back(fmt::format("down: {} {}", name, failure));
  }
  for (const link::Port* port : {dsp, usp}) {
    for (const std::string& sentence : port->driver().idle_faults()) {
      if (std::ranges::count(result.why, sentence) == 0) result.why.push_back(sentence);
    }
  }
  return result;
}

Results::Traffic gather_traffic(const System& system, std::size_t traffic, bool final) {
  const Description::Traffic& described = system.description.traffic[traffic];
  const traffic::Stats& stats = system.stats[traffic];
  const std::uint64_t reads = stats.reads.count();
  const std::uint64_t writes = stats.writes.count();
  const Duration span = stats.last_completion - stats.first_request;
  return {.name = described.name,
          .reads = reads,
          .writes = writes,
          .failed = final ? described.config.requests - reads - writes : stats.failed,
          .data_errors = stats.data_errors,
          .read_gb_per_s = gb_per_s(reads * stats.bytes, span),
          .write_gb_per_s = gb_per_s(writes * stats.bytes, span),
          .read_latency = summarize(stats.reads),
          .write_latency = summarize(stats.writes),
          .figures =
              described.config.trace ? described.config.trace->figures : std::vector<sim::Report::Figure>{}};
}

void gather_parts(const System& system, Results& results) {
  const Description& description = system.description;
  const auto take = [&](const std::string& name, const auto& part) {
    sim::Report report = part ? part->report() : sim::Report{};
    for (const std::string& problem : report.problems)
      results.problems.push_back(fmt::format("{}: {}", name, problem));
    for (const std::string& option : report.deviations) {
      const std::string sentence = fmt::format("{}: {}", name, option);
      if (std::ranges::count(results.deviations, sentence) == 0) results.deviations.push_back(sentence);
    }
    return std::move(report.figures);
  };
  for (std::size_t i = 0; i < system.hosts.size(); ++i) {
    results.hosts.push_back({description.hosts[i].name, take(description.hosts[i].name, system.hosts[i])});
  }
  for (std::size_t i = 0; i < system.switches.size(); ++i) {
    results.switches.push_back(
        {description.switches[i].name, take(description.switches[i].name, system.switches[i])});
  }
  for (std::size_t i = 0; i < system.devices.size(); ++i) {
    const auto [reads, writes] =
        system.devices[i] ? system.devices[i]->memory().served() : device::Memory::Served{};
    results.devices.push_back(
        {description.devices[i].name, reads, writes, take(description.devices[i].name, system.devices[i])});
  }
}

Results::Violation describe(const System& system, const events::Violation& violation) {
  const Description::Link& link = system.description.links[raw(violation.port) / 2];
  const std::string& witness =
      name_of(system.description, raw(violation.port) % 2 == 0 ? link.dsp : link.usp);
  const Rule& rule = *violation.rule;
  return {.rule = std::string{rule.id},
          .where = link.name,
          .message = fmt::format("{} ({}) Seen broken by {} at {}{}{}.", rule.text, rule.clause, witness,
                                 to_string(violation.at.time_since_epoch()),
                                 violation.detail.empty() ? "" : ": ", violation.detail)};
}

std::vector<std::string> failed_regions(const System& system) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < system.description.regions.size(); ++i) {
    const Description::Region& region = system.description.regions[i];
    const host::RootComplex& root_complex = system.hosts[region.host]->root_complex();
    if (!root_complex.done()) continue;
    const Expected<host::RegionPlan>& plan = system.plan_of(i);
    if (plan) continue;
    sentences.push_back(fmt::format("region {} could not be set up: {}", region.name,
                                    unmodelled_link(system, region).value_or(plan.error().cause)));
  }
  return sentences;
}

std::vector<std::string> wrong_reads(const System& system) {
  constexpr std::array kData{"zeros", "all ones", "other data"};
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < system.stats.size(); ++i) {
    const std::optional<traffic::WrongRead>& read = system.stats[i].first_wrong_read;
    if (!read) continue;
    sentences.push_back(
        fmt::format("traffic {} first read wrong data at {}: {:#x} held {} instead of {}",
                    system.description.traffic[i].name, to_string(read->at.time_since_epoch()),
                    raw(read->line), kData.at(raw(read->data)),
                    read->written ? "what the host had last written" : "the zeros of an unwritten line"));
  }
  return sentences;
}

std::vector<std::string> viral_links(const System& system) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < system.links.size(); ++i) {
    const Description::Link& link = system.description.links[i];
    for (const auto& [receiver, sender] :
         {std::pair{system.links[i].dsp, &link.usp}, {system.links[i].usp, &link.dsp}}) {
      if (!receiver->heard_viral()) continue;
      sentences.push_back(
          fmt::format("{} signalled viral on link {}", name_of(system.description, *sender), link.name));
    }
  }
  return sentences;
}

std::vector<std::string> lost_links(const System& system) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < system.links.size(); ++i) {
    const Description::Link& link = system.description.links[i];
    const link::Port::Downs& dsp = system.links[i].dsp->downs();
    const link::Port::Downs& usp = system.links[i].usp->downs();
    if (std::max(dsp.all, usp.all) <= dsp.ordered + usp.ordered) continue;
    const Instant at = std::min(dsp.last_unordered, usp.last_unordered);
    sentences.push_back(
        fmt::format("link {} went down at {}, which lost what was in flight on it and reset {}{}", link.name,
                    to_string(at.time_since_epoch()),
                    link.usp.kind == Description::Kind::kSwitch ? "its virtual switch in " : "",
                    name_of(system.description, link.usp)));
  }
  return sentences;
}

std::vector<std::string> waits(const System& system) {
  const Description& description = system.description;
  std::vector<std::string> sentences;
  const auto add = [&](std::string_view who, const auto& part) {
    if (!part) return;
    for (const std::string& wait : part->waiting_for()) sentences.push_back(fmt::format("{}: {}", who, wait));
  };
  for (std::size_t i = 0; i < system.hosts.size(); ++i) add(description.hosts[i].name, system.hosts[i]);
  for (std::size_t i = 0; i < system.switches.size(); ++i)
    add(description.switches[i].name, system.switches[i]);
  for (std::size_t i = 0; i < system.devices.size(); ++i) add(description.devices[i].name, system.devices[i]);
  for (std::size_t i = 0; i < system.links.size(); ++i) {
    const Description::Link& link = description.links[i];
    add(fmt::format("{}, on link {}", name_of(description, link.dsp), link.name), system.links[i].dsp);
    add(fmt::format("{}, on link {}", name_of(description, link.usp), link.name), system.links[i].usp);
  }
  return sentences;
}

}  // namespace flitlab::fabric
