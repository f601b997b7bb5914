#include "host/io/leases.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

namespace flitlab::host {
namespace {

void change(Lease& lease, Lease::State state) {
  if (std::exchange(lease.state, state) == state) return;
  for (const auto& tell : lease.on_change) tell();
}

}  // namespace

std::shared_ptr<Lease> Leases::take(const Path& device) {
  std::shared_ptr<Lease>& lease = leases_[device];
  if (!lease) lease = std::make_shared<Lease>();
  return lease;
}

void Leases::handle_loss(const Path& port, bool removed) {
  for (const auto& [device, lease] : leases_) {
    if (leads_to(port, device)) change(*lease, removed ? Lease::State::kGone : Lease::State::kAway);
  }
  std::erase_if(leases_, [](const auto& entry) { return entry.second->state == Lease::State::kGone; });
}

void Leases::handle_arrival(const Path& port, const Hierarchy& hierarchy) {
  for (const auto& [device, lease] : leases_) {
    const auto found = hierarchy.find(device);
    if (!leads_to(port, device) || found == hierarchy.end()) continue;
    const std::optional<Function>& function = found->second.function;
    if (function && function->window) change(*lease, Lease::State::kThere);
  }
}

std::vector<std::string> Leases::waiting_for() const {
  std::vector<std::string> waits;
  for (const auto& [device, lease] : leases_) {
    if (lease->state == Lease::State::kAway)
      waits.push_back(
          fmt::format("the device at {} has not come back for its CXL.io traffic", to_string(device)));
  }
  return waits;
}

}  // namespace flitlab::host
