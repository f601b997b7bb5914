#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/register_bus.h"
#include "host/region_plan.h"
#include "regs/interleave.h"

namespace flitlab::host {

/// Sets up regions on an enumerated hierarchy: plans each from the capacities found, commits its HDM decoders
/// from the devices up, and enables the memory (CXL 2.0 §8.2.5.12.20, §9.13.1).
class RegionBuilder {
 public:
  RegionBuilder(RegisterBus& bus, Hierarchy hierarchy);

  /// An Error has the region's name as its `where`.
  Task<Expected<RegionPlan>> build(RegionRequest request);

 private:
  /// A component's HDM Decoder capability structure.
  struct Decoders {
    MemoryAddress registers;
    unsigned count = 0;
    unsigned used = 0;
  };

  [[nodiscard]] Expected<std::uint64_t> capacity_of(const Target& target) const;
  Task<Decoders> find_decoders(MemoryAddress component_registers);
  Task<Expected<>> commit(RegionPlan::Decoder decoder, bool host_only);
  Task<Expected<>> enable_memory(Path device);

  RegisterBus& bus_;
  Hierarchy hierarchy_;
  RegionPlanner planner_;
  std::map<Path, Decoders> decoders_;
};

}  // namespace flitlab::host
