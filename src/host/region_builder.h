#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/register_bus.h"
#include "host/region_plan.h"
#include "regs/interleave.h"

namespace flitlab::host {

/// Sets up regions on an enumerated hierarchy: commits their HDM decoders from the devices up, and enables
/// the memory (CXL 2.0 §8.2.5.12.20, §9.13.1). An Error has the region's name as its `where`.
class RegionBuilder {
 public:
  RegionBuilder(RegisterBus& bus, const Hierarchy& hierarchy) : bus_{bus}, hierarchy_{hierarchy} {}

  /// With the capacities that its targets show.
  [[nodiscard]] Expected<RegionRequest> measured(RegionRequest request) const;
  /// It may be done again, for the same addresses.
  Task<Expected<>> build(RegionRequest request, RegionPlan plan);
  /// What was behind that port has been reset.
  void forget(const Path& port);

 private:
  /// A component's HDM Decoder capability structure.
  struct Decoders {
    MemoryAddress registers;
    unsigned count = 0;
    std::vector<Hpa> bases;  // Of those in use.
  };

  [[nodiscard]] Expected<std::uint64_t> capacity_of(const Target& target) const;
  Task<Decoders> find_decoders(MemoryAddress component_registers);
  Task<Expected<>> commit(RegionPlan::Decoder decoder, bool host_only);
  Task<Expected<>> enable_memory(Path device);

  RegisterBus& bus_;
  const Hierarchy& hierarchy_;
  std::map<Path, Decoders> decoders_;
};

}  // namespace flitlab::host
