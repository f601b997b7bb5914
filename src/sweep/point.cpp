#include "sweep/point.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "fabric/checkers.h"
#include "fabric/simulation.h"
#include "formats/results.h"
#include "formats/scenario.h"
#include "sweep/json.h"
#include "verify/random/report.h"
#include "verify/random/workers.h"

namespace flitlab::sweep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, point, status, message, result)

namespace {

Record refused(const Error& error) {
  return {.status = "error", .message = fmt::format("{}: {}", error.where, error.cause)};
}

std::string first_failure(const fabric::Results& results) {
  for (const fabric::Results::Link& link : results.links) {
    if (!link.outcome)
      return fmt::format("link {} is down. {}", link.name, link.why.empty() ? "" : link.why[0]);
  }
  if (!results.violations.empty())
    return fmt::format("{}: {}", results.violations[0].rule, results.violations[0].message);
  if (!results.problems.empty()) return results.problems[0];
  for (const fabric::Results::Traffic& traffic : results.traffic) {
    if (traffic.failed + traffic.data_errors > 0) {
      return fmt::format("traffic {}: {} requests failed, and {} read wrong data", traffic.name,
                         traffic.failed, traffic.data_errors);
    }
  }
  return "the run found a failure";
}

Record run_scenario(const Plan& plan, std::size_t point) {
  std::error_code absent;  // It matters only to a file that is named from there, whose error then tells.
  std::filesystem::current_path(plan.folder, absent);
  const auto description = formats::parse_scenario(plan.scenario, plan.file, plan.settings_of(point));
  if (!description) return refused(description.error());
  fabric::Simulation simulation{*description};
  std::optional<fabric::Checkers> checkers;
  if (plan.check) checkers.emplace(simulation.system());
  simulation.run();
  if (checkers) checkers->finish();
  const fabric::Results results = simulation.results();
  formats::Traces traces;
  for (std::size_t link = 0; checkers && link < results.links.size(); ++link)
    traces.checks.push_back(formats::Traces::Check::of(results.links[link].name, checkers->tally(link)));
  return {.status = results.ok ? "ok" : "failed",
          .message = results.ok ? "" : first_failure(results),
          .result = compact(Json::parse(formats::to_json(results, traces)))};
}

Record run_seed(const Plan& plan, std::size_t point) {
  stimulus::Options options = plan.constraints;
  options.seed = plan.values_of(point).front();
  options.runs = options.jobs = "1";
  const auto outcome = campaign_of(options).and_then([](const auto& campaign) { return run(campaign); });
  if (!outcome) return refused(outcome.error());

  Json result{{"simulations", outcome->simulations}, {"hits", Json::array()}};
  for (const coverage::Bin& bin : outcome->ledger.bins()) {
    if (outcome->ledger.runs_of(bin) == 0) continue;
    const auto known = std::ranges::find(plan.bins, bin.name);
    if (known != plan.bins.end()) result["hits"].push_back(known - plan.bins.begin());
  }
  if (outcome->failures.empty()) return {.status = "ok", .result = compact(result)};
  const stimulus::Failure& failure = outcome->failures.front();
  result["check"] = failure.finding.check;
  result["scenario"] = to_scenario(failure);
  return {.status = "failed",
          .message = fmt::format("{}: {}", failure.finding.check, failure.finding.message),
          .result = compact(result)};
}

}  // namespace

std::string to_line(const Record& record) { return compact(nlohmann::json(record)); }

std::optional<Record> record_from_line(std::string_view line) {
  try {
    return nlohmann::json::parse(line).get<Record>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

Expected<> run_points(const Plan& plan, std::span<const std::size_t> points, unsigned jobs,
                      const std::function<Expected<>(const Record&)>& take,
                      const std::function<bool()>& go_on) {
  const auto work = [&](std::uint64_t job, stimulus::Notebook& notebook) {
    notebook.write(to_line(plan.is_random() ? run_seed(plan, points[job]) : run_scenario(plan, points[job])));
  };
  std::vector<Input> inputs = plan.inputs;
  Expected<> taken = check_inputs(inputs);
  if (!taken) return taken;
  const auto hand_over = [&](std::uint64_t job, const stimulus::Remains& remains) {
    std::optional<Record> record = record_from_line(remains.notes.empty() ? "" : remains.notes.front());
    if (!record && !remains.killed) record = refused({"flitlab crashed", remains.crash});
    if (record) {
      record->point = points[job];
      taken = check_inputs(inputs).and_then([&] { return take(*record); });
    }
    return taken && go_on();
  };
  return stimulus::run_jobs(
             {.count = points.size(), .at_once = jobs, .work = work, .take = hand_over, .brief = false})
      .and_then([&] { return taken; });
}

}  // namespace flitlab::sweep
