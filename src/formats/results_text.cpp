#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/answers.h"
#include "formats/results.h"
#include "formats/table.h"
#include "formats/text.h"
#include "wire/cci/command.h"

namespace flitlab::formats {
namespace {

using fabric::Results;

std::string paragraph(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return lines.empty() ? text : text + '\n';
}

std::string links(const Results& results) {
  Table table{
      {"Link", "State", "Mode", "Flit", "Bypass", "GT/s", "Width", "CRC errors", "Replays", "Recoveries"}, 5};
  std::vector<std::string> reasons;
  for (const Results::Link& link : results.links) {
    const phy::Outcome outcome = link.outcome.value_or(phy::Outcome{});
    const bool has_flits = outcome.mode != phy::Mode::kPcie || outcome.flit != phy::FlitFormat::k68;
    const auto if_up = [&](const auto& value) { return link.outcome ? fmt::to_string(value) : "-"; };
    table.add({link.name, link.outcome ? "up" : "down", if_up(phy::name(outcome.mode)),
               if_up(has_flits ? phy::name(outcome.flit) : "-"),
               if_up(outcome.sync_header_bypass ? "yes" : "no"), if_up(phy::gigatransfers(outcome.rate)),
               if_up(fmt::format("x{}", outcome.width)), grouped(link.crc_errors), grouped(link.replays),
               grouped(link.recoveries)});
    for (const std::string& why : link.why) reasons.push_back(fmt::format("{}: {}", link.name, why));
  }
  return table.text() + paragraph(reasons);
}

/// A table that most runs have no use for stays out of them.
std::string error_correction(const Results& results) {
  Table table{{"Link", "256B flits", "Corrected by FEC", "Uncorrectable"}, 1};
  for (const Results::Link& link : results.links) {
    if (link.flits_256b == 0 || link.fec_corrected + link.crc_errors == 0) continue;
    table.add({link.name, grouped(link.flits_256b), grouped(link.fec_corrected), grouped(link.crc_errors)});
  }
  return table.text();
}

/// Once any link has tried to save power, the others stand beside it for comparison.
std::string power_usage(const Results& results) {
  using enum power::WireState;
  const bool of_interest = std::ranges::any_of(results.links, [](const Results::Link& link) {
    const power::Usage& usage = link.power;
    return usage.residency[raw(kL0p)] + usage.vlsms[0].asleep + usage.vlsms[1].asleep > Duration{} ||
           usage.waits > 0;
  });
  Table table{{"Power", "L0", "L0p", "Recovery", "L1", "L2", "Wakes", "Waits", "Mean ns", "Max", "Energy uJ",
               "Mean W"},
              1};
  for (const Results::Link& link : results.links) {
    const power::Usage& usage = link.power;
    if (!of_interest || usage.span() == Duration{}) continue;
    const auto share = [&](power::WireState state) {
      return fmt::format("{:.1f}%",
                         100 * nanoseconds(usage.residency[raw(state)]) / nanoseconds(usage.span()));
    };
    table.add({link.name, share(kL0), share(kL0p), share(kRecovery), share(kL1), share(kL2),
               grouped(usage.wakes), grouped(usage.waits),
               fmt::format("{:.1f}", nanoseconds(usage.mean_wait())),
               fmt::format("{:.1f}", nanoseconds(usage.longest_wait)),
               fmt::format("{:.1f}", usage.joules * 1e6), fmt::format("{:.3f}", usage.mean_watts())});
  }
  return table.text();
}

std::string traffic(const Results& results) {
  Table table{{"Traffic", "", "Completed", "GB/s", "Mean ns", "p50", "p99", "p99.9", "Max"}, 2};
  for (const Results::Traffic& source : results.traffic) {
    const auto add = [&](const char* kind, std::uint64_t count, double bandwidth,
                         const Results::Latency& latency) {
      if (count == 0) return;
      const auto ns = [](double value) { return fmt::format("{:.1f}", value); };
      table.add({source.name, kind, grouped(count), fmt::format("{:.2f}", bandwidth), ns(latency.mean),
                 ns(latency.p50), ns(latency.p99), ns(latency.p999), ns(latency.max)});
    };
    add("reads", source.reads, source.read_gb_per_s, source.read_latency);
    add("writes", source.writes, source.write_gb_per_s, source.write_latency);
  }
  return table.text();
}

std::string limits(const Results& results) {
  constexpr std::size_t kMostShown = 4;
  std::vector<std::string> lines;
  for (const Results::Limit& limit : results.limits) {
    if (lines.size() == kMostShown) {
      const std::size_t more = results.limits.size() - kMostShown;
      lines.push_back(fmt::format("{} more limit{}, which --json lists", more, more == 1 ? "" : "s"));
      break;
    }
    const std::size_t others = limit.traffic.size() - 1;
    const std::string whom = limit.traffic.size() == results.traffic.size() ? "this run"
                             : others == 0                                  ? limit.traffic.front()
                                           : fmt::format("{} and {} more", limit.traffic.front(), others);
    const std::string subject = fmt::format("traffic {} ", whom);
    lines.push_back(fmt::format(
        "What limits {}: {}", whom,
        limit.message.starts_with(subject) ? "it " + limit.message.substr(subject.size()) : limit.message));
  }
  return paragraph(lines);
}

std::string devices(const Results& results) {
  Table table{{"Device", "Reads", "Writes"}, 1};
  for (const Results::Device& device : results.devices)
    table.add({device.name, grouped(device.reads), grouped(device.writes)});
  return table.text();
}

std::string figures(const Results& results) {
  Table table{{"Part", "Figure", "Value"}, 2};
  const auto add = [&](const auto& parts) {
    for (const auto& part : parts) {
      for (const auto& [path, value, notable] : part.figures) {
        const double* const real = std::get_if<double>(&value);
        if (notable)
          table.add({part.name, path,
                     real ? fmt::format("{:.3f}", *real) : grouped(std::get<std::uint64_t>(value))});
      }
    }
  };
  add(results.traffic);
  add(results.hosts);
  add(results.switches);
  add(results.devices);
  std::vector<std::string> deviations;
  deviations.reserve(results.deviations.size());
  for (const std::string& sentence : results.deviations) deviations.push_back("Not standard: " + sentence);
  return table.text() + paragraph(deviations);
}

std::string last_answers(const Results::Manager& manager) {
  std::string text;
  for (std::size_t i = 0; i < manager.steps.size(); ++i) {
    const Results::Step& step = manager.steps[i];
    if (step.answers.empty() || step.answers.front().fields.size() + step.answers.front().list.size() == 0)
      continue;
    text += printable(fmt::format("{}, step {} ({}), last answered by ", manager.name, i, step.operation));
    text += to_text(step.answers);
  }
  return text;
}

std::string managers(const Results& results) {
  Table table{{"Manager", "Step", "Operation", "Outcome", "Count", "Min ns", "Mean", "Max", "Late"}, 4};
  std::vector<std::string> notes;
  std::string answers;
  for (const Results::Manager& manager : results.managers) {
    for (std::size_t i = 0; i < manager.steps.size(); ++i) {
      const Results::Step& step = manager.steps[i];
      const auto ns = [&](Duration span) {
        return step.count > 0 ? fmt::format("{:.1f}", nanoseconds(span)) : "-";
      };
      table.add({manager.name, fmt::to_string(i), step.operation,
                 Results::Step::kOutcomeNames[raw(step.outcome)], grouped(step.count), ns(step.min),
                 ns(step.mean()), ns(step.max), grouped(step.missed_deadlines)});
      if (!step.recovery) continue;
      notes.push_back(fmt::format("{}: the fabric was back {} after the reset of step {}", manager.name,
                                  to_string(*step.recovery), i));
    }
    for (const auto& [refusal, count] : manager.refusals) {
      notes.push_back(fmt::format(
          "{}: {} x {} got {}{}", manager.name, grouped(count), wire::cci::describe(refusal.opcode),
          name(refusal.code),
          refusal.reason.empty() ? "" : fmt::format(" from {}: {}", refusal.component, refusal.reason)));
    }
    answers += last_answers(manager);
  }
  return table.text() + paragraph(notes) + answers;
}

/// The first of each rule at each place.
void add_violations(const std::vector<Results::Violation>& violations, std::vector<std::string>& lines) {
  constexpr std::size_t kMostShown = 20;
  std::set<std::pair<std::string, std::string>> shown;
  for (const auto& [rule, where, message] : violations) {
    if (shown.size() < kMostShown && shown.emplace(rule, where).second) {
      lines.push_back(fmt::format("Violation of {} at {}: {}", rule, where, message));
    }
  }
  if (const std::size_t more = violations.size() - shown.size(); more > 0) {
    lines.push_back(fmt::format("{} more violation{}, which --json lists", more, more == 1 ? "" : "s"));
  }
}

std::string failures(const Results& results) {
  std::vector<std::string> lines;
  for (const Results::Link& link : results.links) {
    if (!link.outcome) lines.push_back(fmt::format("Link down: {}", link.name));
  }
  for (const Results::Traffic& source : results.traffic) {
    if (source.failed > 0)
      lines.push_back(fmt::format("Failed requests: {} of {}", grouped(source.failed), source.name));
    if (source.data_errors > 0) {
      lines.push_back(
          fmt::format("Reads with wrong data: {} of {}", grouped(source.data_errors), source.name));
    }
  }
  add_violations(results.violations, lines);
  for (const std::string& problem : results.problems) lines.push_back(fmt::format("Problem: {}", problem));
  return paragraph(lines);
}

std::string verdict(const Results& results) {
  const char* const word = !results.finished ? "INTERRUPTED" : results.ok ? "OK" : "FAILED";
  return fmt::format("{} after {} of simulated time{}\n", word, to_string(results.elapsed),
                     results.finished ? "" : ": these are the results so far");
}

}  // namespace

std::string to_text(const Results& results, const Traces& traces) {
  std::string text;
  for (const fabric::Ladder& ladder : traces.ladders) text += to_text(ladder);
  if (traces.symbols) text += to_text(*traces.symbols);
  return text + links(results) + error_correction(results) + power_usage(results) + traffic(results) +
         devices(results) + figures(results) + managers(results) + to_text(traces.checks) + limits(results) +
         failures(results) + verdict(results);
}

}  // namespace flitlab::formats
