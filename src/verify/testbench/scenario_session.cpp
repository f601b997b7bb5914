#include <algorithm>

#include "fabric/gather.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/text.h"
#include "verify/testbench/session.h"

namespace flitlab::testbench {
namespace {

/// A line for each thing that makes a run fail, other than a violation.
std::string shortfalls_of(const fabric::Results& results) {
  std::vector<std::string> lines = results.problems;
  for (const fabric::Results::Link& link : results.links) {
    if (link.outcome) continue;
    lines.push_back(fmt::format("link {} is down", link.name));
    lines.insert(lines.end(), link.why.begin(), link.why.end());
  }
  for (const fabric::Results::Traffic& traffic : results.traffic) {
    if (traffic.failed + traffic.data_errors == 0) continue;
    lines.push_back(fmt::format("traffic {} had {} failed requests and {} data errors", traffic.name,
                                traffic.failed, traffic.data_errors));
  }
  std::string text;
  for (const std::string& line : lines) text += formats::printable(line) + '\n';
  return text;
}

/// How far the traffic has come. Only the caller can tell a design that hangs from one that is slow.
std::string progress_of(fabric::Simulation& simulation) {
  using enum fabric::Simulation::Phase;
  if (simulation.system().description.traffic.empty()) return {};
  const fabric::Simulation::Progress progress = simulation.progress();
  std::string text = fmt::format("{}: {} of {} requests have been answered.\n",
                                 progress.phase == kTraining      ? "The links are still coming up"
                                 : progress.phase == kEnumeration ? "Enumeration has not ended"
                                                                  : "The traffic has not ended",
                                 progress.completed, progress.requests);
  for (const std::string& wait : waits(simulation.system())) text += formats::printable(wait) + '\n';
  return text;
}

class ScenarioSession final : public Session {
 public:
  ScenarioSession(fabric::Simulation& simulation, fabric::Checkers& checkers,
                  std::span<const Attachment> attachments)
      : simulation_{simulation},
        harness_{simulation.system(), checkers, attachments},
        ends_{attachments.size()} {
    simulation.await_caller();
  }

  [[nodiscard]] std::size_t ends() const override { return ends_; }
  std::optional<external::Refusal> send(std::size_t end, const external::Item& item) override {
    return harness_.end(end).send(item);
  }
  std::deque<external::Item>& arrivals(std::size_t end) override { return harness_.end(end).arrivals(); }

  [[nodiscard]] Instant now() const override { return simulation_.system().scheduler.now(); }
  bool wait(Instant limit) override {
    while (!harness_.has_arrivals() && simulation_.step(limit)) {
    }
    if (harness_.has_arrivals()) return true;
    if (limit != kNever) simulation_.system().scheduler.run_until(limit);
    return false;
  }

  Verdict verdict() override {
    if (harness_.first_violation()) return Verdict::kFailed;
    if (ending_ == Verdict::kRunning && simulation_.phase() == fabric::Simulation::Phase::kDone &&
        !simulation_.system().description.traffic.empty()) {
      harness_.flush();
      ending_ = simulation_.results().ok ? Verdict::kPassed : Verdict::kFailed;
    }
    return ending_;
  }

  std::string verdict_text() override {
    harness_.flush();
    const std::string tally = harness_.tally_text();
    if (verdict() == Verdict::kPassed) return tally + "PASSED\n";
    if (verdict() == Verdict::kRunning) return tally + "No violation so far.\n" + progress_of(simulation_);
    return fmt::format(
        "{}{}FAILED: {}", tally, harness_.last_steps_text(),
        harness_.first_violation() ? harness_.violation_text() + '\n' : shortfalls_of(simulation_.results()));
  }

  std::string ladder_text() override { return harness_.ladders_text(); }

  coverage::Ledger coverage() override {
    coverage::Ledger ledger;
    ledger.add_run(harness_.hits());
    return ledger;
  }

 private:
  fabric::Simulation& simulation_;
  Harness harness_;
  std::size_t ends_;
  Verdict ending_ = Verdict::kRunning;
};

}  // namespace

std::unique_ptr<Session> open_scenario(fabric::Simulation& simulation, fabric::Checkers& checkers,
                                       std::span<const Attachment> attachments) {
  return std::make_unique<ScenarioSession>(simulation, checkers, attachments);
}

}  // namespace flitlab::testbench
