#include "fabric/manager.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "mgmt/client/operations.h"

namespace flitlab::fabric {
namespace {

namespace client = mgmt::client;

constexpr std::size_t kMostRefusals = 64;
constexpr std::size_t kMostRows = 1024;

bool takes_links_down(const client::Order& order) {
  const auto* reset = std::get_if<client::op::Reset>(&order.operation);
  return reset != nullptr && !reset->keep_links;
}

}  // namespace

Expected<client::Order> order_of(const System& system, const ManagerConfig::Step& step) {
  client::Order order = step.order;
  for (const ManagerConfig::Mrd& mrd : step.mrds) {
    const Expected<host::RegionPlan>& plan = system.plan_of(mrd.region);
    if (!plan) return fail({}, "the region {} is not set up", system.description.regions[mrd.region].name);
    std::get<client::op::ChangeMrds>(order.operation).entries[mrd.eid].emplace_back(mrd.entry).base +=
        raw(plan->sets.front().base);
  }
  return order;
}

Manager::Manager(System& system, const ManagerConfig& config)
    : system_{system},
      config_{config},
      root_complex_{system.hosts[config.host]->root_complex()},
      transport_{system.scheduler, *system.hosts[config.host], config},
      start_{now()},
      results_{.name = config.name},
      task_{run()} {
  for (const ManagerConfig::Step& step : config.steps)
    results_.steps.push_back({.operation = step.operation});
  system.events.refusals.subscribe([this](const events::Refusal& refusal) {
    if (recent_.size() == kMostRefusals) recent_.erase(recent_.begin());
    recent_.push_back(refusal);
  });
  task_.start();
}

Task<> Manager::run() {
  if (const Expected<> found = transport_.find_switches(); !found) failure_ = found.error().cause;
  co_await transport_.session().sleep(config_.settings.at);
  if (config_.settings.compact) co_await probe();
  for (std::uint64_t round = 0; !failure_ && round < config_.settings.repeat; ++round) {
    for (std::size_t index = 0; index < config_.steps.size(); ++index) {
      for (std::uint64_t i = 0; !failure_ && i < config_.steps[index].schedule.repeat; ++i)
        co_await run_step(index);
    }
  }
}

Task<> Manager::probe() {
  for (auto path = config_.paths.begin(); !failure_ && path != config_.paths.end(); ++path) {
    const auto id = co_await transport_.session().probe(path->first);
    if (!id) failure_ = id.error().message;
  }
}

Task<> Manager::run_step(std::size_t index) {
  const ManagerConfig::Step& step = config_.steps[index];
  const Duration wait = std::max(step.schedule.after, start_ + step.schedule.at.value_or(Duration{}) - now());
  co_await transport_.session().sleep(wait);

  const Expected<client::Order> order = order_of(system_, step);
  if (!order) {
    stop(index, Outcome::kFailed, order.error().cause);
    co_return;
  }
  const std::uint64_t enumerations = root_complex_.enumerations();
  const Instant began = now();
  recent_.clear();
  client::Result<client::Answers> result = co_await client::perform(&transport_.session(), *order);
  const bool recovers = result.has_value() && takes_links_down(*order);
  if (result || result.error().kind != client::Failure::Kind::kTimedOut) record_latency(index, now() - began);
  judge(index, std::move(result));
  if (recovers && !failure_) co_await await_recovery(index, enumerations);
}

/// It looks often enough to tell the time to a thousandth.
Task<> Manager::await_recovery(std::size_t index, std::uint64_t enumerations) {
  const Instant began = now();
  const Duration limit = config_.settings.background_timeout;
  // Each root port that has lost its link counts one.
  for (const client::Eid eid : config_.steps[index].order.switches)
    enumerations += config_.paths.at(eid).size() == 1 ? 1U : 0U;
  while (root_complex_.enumerations() < enumerations || !root_complex_.done()) {
    if (now() - began >= limit) {
      stop(index, Outcome::kTimedOut,
           fmt::format("its host did not enumerate again within {}", to_string(limit)));
      co_return;
    }
    const Duration pause = std::max<Duration>(std::chrono::nanoseconds{100}, (now() - began) / 1000);
    co_await transport_.session().sleep(pause);
  }
  std::optional<Duration>& longest = results_.steps[index].recovery;
  longest = std::max(longest.value_or(Duration{}), now() - began);
  if (const Expected<> found = transport_.find_switches(); !found)
    stop(index, Outcome::kFailed, found.error().cause);
}

std::optional<Duration> Manager::deadline_of(std::size_t index) const {
  const std::optional<Duration>& own = config_.steps[index].schedule.deadline;
  return own ? own : config_.settings.deadline;
}

void Manager::record_latency(std::size_t index, Duration latency) {
  Results::Step& step = results_.steps[index];
  step.min = step.count == 0 ? latency : std::min(step.min, latency);
  step.max = std::max(step.max, latency);
  step.total += latency;
  ++step.count;
  if (latency > deadline_of(index).value_or(latency)) ++step.missed_deadlines;
  step.outcome = step.missed_deadlines > 0 ? Outcome::kLate : Outcome::kOk;
}

void Manager::judge(std::size_t index, client::Result<client::Answers> result) {
  const std::optional<wire::cci::Code> expected = config_.steps[index].schedule.expect_refusal;
  Results::Step& step = results_.steps[index];
  if (result) {
    step.answers = std::move(*result);
    step.rows_left_out = 0;
    for (client::Answer& answer : step.answers) {
      step.rows_left_out += answer.rows.size() - std::min(answer.rows.size(), kMostRows);
      answer.rows.resize(std::min(answer.rows.size(), kMostRows));
    }
    if (expected) stop(index, Outcome::kAccepted, fmt::format("it was not refused with {}", name(*expected)));
    return;
  }
  const client::Failure& failure = result.error();
  if (failure.kind != client::Failure::Kind::kRefused) {
    const bool timed_out = failure.kind == client::Failure::Kind::kTimedOut;
    stop(index, timed_out ? Outcome::kTimedOut : Outcome::kFailed, failure.message);
    return;
  }
  const std::string reason = note_refusal(failure);
  if (expected != failure.code) stop(index, Outcome::kRefused, failure.message + reason);
}

/// The wire has only the return code. The reason is from the log of whoever refused.
std::string Manager::note_refusal(const client::Failure& failure) {
  const auto logged =
      std::ranges::find_if(recent_.rbegin(), recent_.rend(), [&](const events::Refusal& refusal) {
        return refusal.opcode == failure.opcode && refusal.code == failure.code;
      });
  Results::Refusal refusal{.opcode = failure.opcode, .code = failure.code};
  if (logged != recent_.rend()) refusal = {logged->component, failure.opcode, failure.code, logged->reason};
  const auto same = std::ranges::find(results_.refusals, refusal, &Results::CountedRefusal::refusal);
  if (same != results_.refusals.end()) {
    ++same->count;
  } else if (results_.refusals.size() < kMostRefusals) {
    results_.refusals.push_back({refusal, 1});
  } else {
    ++results_.refusals_left_out;
  }
  return refusal.reason.empty() ? "" : fmt::format(". {} logged: {}", refusal.component, refusal.reason);
}

void Manager::stop(std::size_t index, Outcome outcome, const std::string& cause) {
  results_.steps[index].outcome = outcome;
  failure_ = fmt::format("{} failed at {}: {}", title(index), to_string(now().time_since_epoch()), cause);
}

std::string Manager::title(std::size_t index) const {
  return fmt::format("step {} ({})", index, config_.steps[index].operation);
}

void Manager::gather(Results& results) const {
  results.managers.push_back(results_);
  for (std::size_t index = 0; index < results_.steps.size(); ++index) {
    const Results::Step& step = results_.steps[index];
    if (step.missed_deadlines == 0) continue;
    results.problems.push_back(
        fmt::format("manager {}: {} missed its deadline of {} in {} of {} runs, and took up to {}",
                    config_.name, title(index), to_string(deadline_of(index).value()), step.missed_deadlines,
                    step.count, to_string(step.max)));
  }
  if (failure_) results.problems.push_back(fmt::format("manager {}: {}", config_.name, *failure_));
  if (config_.settings.compact) {
    results.deviations.push_back(fmt::format(
        "manager {}: compact_management sends Get Device ID, Set MRD and Get MRD in messages of vendor "
        "{:04X}h, where the standard has MCTP",
        config_.name, config_.settings.compact_vendor));
  }
}

}  // namespace flitlab::fabric
