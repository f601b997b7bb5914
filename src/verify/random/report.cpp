#include "verify/random/report.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/table.h"
#include "formats/text.h"

namespace flitlab::stimulus {
namespace {

using coverage::Bin;
using coverage::Ledger;
using formats::grouped;
using Json = nlohmann::ordered_json;

/// Rounded down, so that 100% means all.
std::string percent_of(const Ledger::Score& score) {
  return fmt::format("{:.1f}%", std::floor(10 * score.percent()) / 10);
}

std::string groups_text(const Ledger& ledger) {
  formats::Table table{{"Group", "Hit", "Reachable", "Covered", "Unreachable"}, 1};
  std::vector<Ledger::Score> scores = ledger.groups();
  scores.push_back(ledger.score());
  for (const Ledger::Score& score : scores) {
    table.add({std::string{score.group}, grouped(score.hit), grouped(score.total), percent_of(score),
               grouped(score.unreachable)});
  }
  return table.text();
}

std::string bins_text(const Ledger& ledger, bool all_bins) {
  formats::Table holes{{"Hole"}, 1};
  formats::Table hit{{"Bin", "Runs"}, 1};
  formats::Table unreachable{{"Unreachable bin", "Reason"}, 2};
  for (const Bin& bin : ledger.bins()) {
    if (ledger.is_hole(bin)) {
      holes.add({bin.name});
    } else if (bin.unreachable.empty()) {
      hit.add({bin.name, grouped(ledger.runs_of(bin))});
    } else {
      unreachable.add({bin.name, std::string{bin.unreachable}});
    }
  }
  return (all_bins ? hit.text() + unreachable.text() : "") + holes.text();
}

Json coverage_json(const Ledger& ledger, bool all_bins) {
  const Ledger::Score all = ledger.score();
  Json json{{"hit", all.hit},           {"total", all.total},     {"runs", ledger.runs()},
            {"groups", Json::object()}, {"holes", Json::array()}, {"unreachable", Json::array()}};
  for (const Ledger::Score& score : ledger.groups())
    json["groups"][std::string{score.group}] = {{"hit", score.hit}, {"total", score.total}};
  for (const Bin& bin : ledger.bins()) {
    if (ledger.is_hole(bin)) json["holes"].push_back(bin.name);
    if (!bin.unreachable.empty()) {
      json["unreachable"].push_back({{"bin", bin.name}, {"reason", bin.unreachable}});
    } else if (all_bins) {
      json["bins"][bin.name] = ledger.runs_of(bin);
    }
  }
  return json;
}

}  // namespace

std::string to_text(const Outcome& outcome, bool all_bins) {
  std::string text = bins_text(outcome.ledger, all_bins) + groups_text(outcome.ledger);
  for (const Failure& failure : outcome.failures) {
    text += formats::printable(fmt::format("seed {}: {}: {}", failure.seed, failure.finding.check,
                                           failure.finding.message)) +
            '\n';
    if (!failure.file.empty())
      text += fmt::format("  replay: flitlab run --check {}\n", formats::printable(failure.file));
  }
  const Ledger::Score score = outcome.ledger.score();
  return text + fmt::format(
                    "{}Runs: {} ({} simulations). Failures: {}. Coverage: {} of {} reachable bins ({}){}.\n",
                    outcome.failures.empty() ? "" : "\n", grouped(outcome.runs), grouped(outcome.simulations),
                    outcome.failures.size(), score.hit, score.total, percent_of(score),
                    outcome.ledger.runs() == outcome.runs
                        ? ""
                        : fmt::format(", over {} runs", grouped(outcome.ledger.runs())));
}

std::string to_json(const Outcome& outcome, bool all_bins) {
  Json failures = Json::array();
  for (const Failure& failure : outcome.failures) {
    failures.push_back({{"seed", failure.seed},
                        {"check", failure.finding.check},
                        {"message", failure.finding.message},
                        {"scenario", failure.file.empty() ? Json{} : Json(failure.file)}});
  }
  const Json json{{"format", 1},          {"ok", outcome.failures.empty()},
                  {"runs", outcome.runs}, {"simulations", outcome.simulations},
                  {"failures", failures}, {"coverage", coverage_json(outcome.ledger, all_bins)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_scenario(const Failure& failure) {
  return fmt::format(
      "# Seed {} of `flitlab verify random` fails the check {}:\n# {}\n# `flitlab run --check` replays "
      "it.\n\n{}",
      failure.seed, failure.finding.check, formats::printable(failure.finding.message), failure.scenario);
}

}  // namespace flitlab::stimulus
