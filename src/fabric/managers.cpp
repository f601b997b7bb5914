#include "fabric/managers.h"

#include <algorithm>

#include "fabric/manager.h"

namespace flitlab::fabric {

Managers::Managers() = default;
Managers::~Managers() = default;

void Managers::start(System& system) {
  for (const ManagerConfig& config : system.description.managers)
    managers_.push_back(std::make_unique<Manager>(system, config));
}

bool Managers::done() const { return std::ranges::all_of(managers_, &Manager::done); }

std::uint64_t Managers::answers() const {
  std::uint64_t sum = 0;
  for (const auto& manager : managers_) sum += manager->answers();
  return sum;
}

void Managers::gather(Results& results) const {
  for (const auto& manager : managers_) manager->gather(results);
}

}  // namespace flitlab::fabric
