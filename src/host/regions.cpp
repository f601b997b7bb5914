#include "host/regions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace flitlab::host {

bool Regions::Region::lies_behind(const Path& port) const {
  return std::ranges::any_of(places, [&](const Path& place) { return leads_to(port, place); });
}

Regions::Regions(RegisterBus& bus, const Hierarchy& hierarchy, std::vector<RegionRequest> requests)
    : hierarchy_{hierarchy}, builder_{bus, hierarchy} {
  for (RegionRequest& request : requests) {
    Expected<RegionPlan> plan = fail(request.name, "enumeration did not finish");
    regions_.push_back({.request = std::move(request), .plan = std::move(plan)});
  }
}

std::optional<Path> Regions::find(const Target& target) const {
  for (const auto& [path, component] : hierarchy_) {
    if (component.function &&
        (target.serial == 0 ? path == target.path : component.function->serial == target.serial))
      return path;
  }
  return std::nullopt;
}

const Target* Regions::first_missing(const RegionRequest& request) const {
  const auto missing =
      std::ranges::find_if(request.targets, [this](const Target& target) { return !find(target); });
  return missing == request.targets.end() ? nullptr : &*missing;
}

/// A target that is missing keeps the path at which it was expected, which tells what is wrong.
RegionRequest Regions::located(RegionRequest request) const {
  for (Target& target : request.targets) target.path = find(target).value_or(target.path);
  return request;
}

Task<> Regions::boot() {
  for (Region& region : regions_) {
    if (region.request.may_be_absent && first_missing(region.request) != nullptr) {
      region.plan = planner_.add(region.request);
    } else {
      region.plan = co_await set_up(&region, /*again=*/false);
    }
  }
  follow_gates();
}

Task<Expected<RegionPlan>> Regions::set_up(Region* region, bool again) {
  const RegionRequest found = located(region->request);
  region->places.clear();
  for (const Target& target : found.targets) region->places.push_back(target.path);

  const Expected<RegionRequest> request = builder_.measured(found);
  if (!request) co_return tl::unexpected{request.error()};
  Expected<RegionPlan> plan = again ? plan_again(*request, *region->plan) : planner_.add(*request);
  if (!plan) co_return plan;
  const Expected<> built = co_await builder_.build(*request, *plan);
  if (!built) co_return tl::unexpected{built.error()};
  region->online = true;
  co_return plan;
}

Task<> Regions::handle_arrival(Path port, bool hot_added) {
  for (Region& region : regions_) {
    const bool concerned = std::ranges::any_of(region.request.targets, [&](const Target& target) {
      return leads_to(port, find(target).value_or(Path{}));
    });
    if (!concerned || !region.plan || region.online) continue;
    region.may_be_cleared |= hot_added;
    if (first_missing(region.request) != nullptr) continue;

    const Expected<RegionPlan> plan = co_await set_up(&region, /*again=*/true);
    region.failure = plan ? "" : plan.error().cause;
    if (plan && std::exchange(region.may_be_cleared, false) && user_ != nullptr) user_->allow_zeros(*plan);
  }
  follow_gates();
}

void Regions::handle_loss(const Path& port, bool removed) {
  builder_.forget(port);
  if (removed) handle_absence(port);
  std::erase_if(doubts_, [&](const Path& other) { return other != port && leads_to(port, other); });
  for (Region& region : regions_) {
    if (!region.lies_behind(port)) continue;
    region.online = false;
    region.failure.clear();
  }
  follow_gates();
  for (std::size_t i = 0; removed && i < regions_.size(); ++i) {
    const bool lost =
        std::erase_if(regions_[i].places, [&](const Path& place) { return leads_to(port, place); }) > 0;
    if (lost && user_ != nullptr) user_->abandon(i);
  }
}

void Regions::handle_absence(const Path& port) {
  for (Region& region : regions_) region.may_be_cleared |= region.lies_behind(port);
}

void Regions::set_doubt(const Path& port, bool in_doubt) {
  if (in_doubt) {
    doubts_.insert(port);
  } else {
    doubts_.erase(port);
  }
  follow_gates();
}

void Regions::follow_gates() {
  using enum RegionUser::Gate;
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    Region& region = regions_[i];
    const bool in_doubt =
        std::ranges::any_of(doubts_, [&](const Path& port) { return region.lies_behind(port); });
    // One that is in doubt when it has just been set up stays closed.
    const auto gate = !region.online ? kClosed : !in_doubt ? kOpen : std::max(region.gate, kPaused);
    if (std::exchange(region.gate, gate) != gate && user_ != nullptr) user_->set_gate(i, gate);
  }
}

bool Regions::is_idle(const Path& port) const {
  for (std::size_t i = 0; user_ != nullptr && i < regions_.size(); ++i) {
    const Region& region = regions_[i];
    if (region.gate != RegionUser::Gate::kClosed && region.lies_behind(port) && !user_->is_idle(i))
      return false;
  }
  return true;
}

std::string Regions::why_offline(std::size_t region) const {
  const Region& offline = regions_.at(region);
  const Target* missing = first_missing(offline.request);
  const std::string cause = missing                   ? fmt::format("{} is not there", missing->name)
                            : offline.failure.empty() ? "it has not been set up yet"
                                                      : offline.failure;
  return fmt::format("region {} is offline: {}", offline.request.name, cause);
}

void Regions::report(sim::Report& report) const {
  std::uint64_t offline = 0;
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (regions_[i].plan && !regions_[i].online) ++offline;
    if (!regions_[i].failure.empty()) report.problems.push_back(why_offline(i));
  }
  report.count("hot_plug.offline_regions", offline);
}

}  // namespace flitlab::host
