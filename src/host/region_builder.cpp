#include "host/region_builder.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "regs/cxl.h"

namespace flitlab::host {
namespace {

namespace cxl = regs::cxl;
namespace hdm = regs::cxl::hdm;

struct Store {
  unsigned offset;
  std::uint32_t value;
};

/// A decoder's registers in the order of writing, Control last. A device's sets follow one another in its
/// memory, so its DPA skip is zero, as its empty target list makes it. A switch's stays unlocked, since
/// a target may come back at another of its ports (CXL 2.0 §9.9).
std::array<Store, 7> decoder_registers(const RegionPlan::Decoder& decoder, bool host_only) {
  std::uint64_t targets = 0;
  for (std::size_t way = 0; way < decoder.ports.size(); ++way) {
    targets |= std::uint64_t{decoder.ports[way]} << (8 * way);
  }
  const std::uint32_t control = hdm::kGranularity.of(decoder.interleave.ig()) |
                                hdm::kWays.of(decoder.interleave.iw()) |
                                hdm::kHostOnlyCoherent.of(host_only ? 1 : 0) |
                                hdm::kLockOnCommit.of(decoder.ports.empty() ? 1 : 0) | hdm::kCommit.mask();
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  const auto high = [](std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); };
  return {{{hdm::kBaseLow, low(raw(decoder.base))},
           {hdm::kBaseHigh, high(raw(decoder.base))},
           {hdm::kSizeLow, low(decoder.size)},
           {hdm::kSizeHigh, high(decoder.size)},
           {hdm::kTargetsLow, low(targets)},
           {hdm::kTargetsHigh, high(targets)},
           {hdm::kControl, control}}};
}

}  // namespace

Expected<RegionRequest> RegionBuilder::measured(RegionRequest request) const {
  for (Target& target : request.targets) {
    const auto capacity = capacity_of(target);
    if (!capacity) return fail(request.name, "{} cannot be used: {}", target.name, capacity.error().cause);
    target.capacity = *capacity;
  }
  return request;
}

void RegionBuilder::forget(const Path& port) {
  std::erase_if(decoders_, [&](const auto& entry) { return leads_to(port, entry.first); });
}

Task<Expected<>> RegionBuilder::build(RegionRequest request, RegionPlan plan) {
  // The memory of a device that has a cache is Type 2 memory, which the device keeps coherent.
  const bool host_only = std::ranges::none_of(request.targets, [this](const Target& target) {
    return cxl::kCacheEnabled.get(hierarchy_.at(target.path).flex_bus_status) != 0;
  });
  for (const RegionPlan::Set& set : plan.sets) {
    for (const RegionPlan::Decoder& decoder : set.decoders) {
      const Expected<> committed = co_await commit(decoder, host_only);
      if (!committed) co_return fail(request.name, "{}", committed.error().cause);
    }
  }
  for (const Target& target : request.targets) {
    const Expected<> enabled = co_await enable_memory(target.path);
    if (!enabled) co_return fail(request.name, "{} cannot be used: {}", target.name, enabled.error().cause);
  }
  co_return Expected<>{};
}

/// Follows the target's path, and names the first thing on it that stops CXL.mem.
Expected<std::uint64_t> RegionBuilder::capacity_of(const Target& target) const {
  ensure(!target.path.empty(), "a path starts at a root port");
  Path at;
  for (const unsigned port : target.path) {
    at.push_back(port);
    const auto found = hierarchy_.find(at);
    if (found == hierarchy_.end()) return fail({}, "enumeration did not find {}", to_string(at));
    if (!found->second.problem.empty()) return fail({}, "{}", found->second.problem);
  }
  const Component& component = hierarchy_.at(at);
  if (component.function->is_bridge) return fail({}, "there is a switch at {}, not a device", to_string(at));
  if (target.serial != 0 && component.function->serial != target.serial)
    return fail({}, "the device at {} is another", to_string(at));
  return component.capacity;
}

/// Looks through the capability array (CXL 2.0 §8.2.5). Without the structure, the count stays zero.
Task<RegionBuilder::Decoders> RegionBuilder::find_decoders(MemoryAddress component_registers) {
  const MemoryAddress range = component_registers + cxl::kCacheMemRange;
  const std::uint32_t header = co_await bus_.read(range);
  const bool valid = cxl::kCapabilityId.get(header) == raw(cxl::Capability::kHeader);
  for (std::uint64_t index = 1; valid && index <= cxl::kArraySize.get(header); ++index) {
    const std::uint32_t entry = co_await bus_.read(range + 4 * index);
    if (cxl::kCapabilityId.get(entry) != raw(cxl::Capability::kHdm)) continue;
    const MemoryAddress registers = range + cxl::kCapabilityPointer.get(entry);
    const std::uint32_t capability = co_await bus_.read(registers + hdm::kCapability);
    co_return Decoders{.registers = registers, .count = hdm::decoder_count(capability)};
  }
  co_return Decoders{};
}

Task<Expected<>> RegionBuilder::commit(RegionPlan::Decoder decoder, bool host_only) {
  if (!decoders_.contains(decoder.path)) {
    const Decoders found = co_await find_decoders(*hierarchy_.at(decoder.path).function->component_registers);
    decoders_.emplace(decoder.path, found);
  }
  Decoders& decoders = decoders_.at(decoder.path);
  const std::string owner =
      fmt::format("the {} at {}", decoder.ports.empty() ? "device" : "switch", to_string(decoder.path));
  const auto index =
      static_cast<unsigned>(std::ranges::find(decoders.bases, decoder.base) - decoders.bases.begin());
  if (index == decoders.count) co_return fail({}, "{} shows no free HDM decoder", owner);

  const MemoryAddress at =
      decoders.registers + hdm::kFirstDecoder + std::uint64_t{hdm::kDecoderBytes} * index;
  if (index < decoders.bases.size()) {
    bus_.post(at + hdm::kControl, 0);
  } else {
    decoders.bases.push_back(decoder.base);
  }
  const auto stores = decoder_registers(decoder, host_only);
  for (const Store& store : stores) bus_.post(at + store.offset, store.value);
  for (const Store& store : stores) {
    const std::uint32_t wanted = store.value | (store.offset == hdm::kControl ? hdm::kCommitted.mask() : 0);
    const std::uint32_t seen = co_await bus_.read(at + store.offset);
    if (seen == wanted) continue;
    co_return fail({}, "HDM decoder {} of {} did not commit: its register {:#x} reads {:#010x}, not {:#010x}",
                   index, owner, store.offset, seen, wanted);
  }
  co_return Expected<>{};
}

/// The configuration write cannot pass the posted write before it, so its completion covers both.
Task<Expected<>> RegionBuilder::enable_memory(Path device) {
  bus_.post(decoders_.at(device).registers + hdm::kGlobalControl, hdm::kDecoderEnable.mask());
  const ConfigAddress control =
      hierarchy_.at(device).function->dvsecs.at(cxl::Dvsec::kDevice) + cxl::kDeviceControl;
  const std::uint32_t before = co_await bus_.read(control);
  co_await bus_.write(control, before | cxl::kMemEnable.mask(), /*byte_enables=*/0b0001);
  const std::uint32_t seen = co_await bus_.read(control);
  if (seen == RegisterBus::kAllOnes || cxl::kMemEnable.get(seen) == 0)
    co_return fail({}, "Mem_Enable stays clear");
  co_return Expected<>{};
}

}  // namespace flitlab::host
