#include "switch/mgmt/diagnostics.h"

#include <algorithm>

#include "regs/pci.h"
#include "wire/cci/vendor.h"

namespace flitlab::sw {
namespace {

/// Among the ports of its virtual switch.
Found<std::size_t> bridge_of(const Plant& plant, const cci::RegisterAccess& access) {
  using enum cci::RegisterAccess::Space;
  if (access.space > kComponent)
    return refuse(Code::kInvalidInput, "space {} is reserved", raw(access.space));
  const unsigned size =
      access.space == kConfiguration ? regs::pci::kConfigSpaceBytes : bar_size(regs::Role::kUpstreamPort);
  if (access.offset % 4 != 0 || access.offset >= size)
    return refuse(Code::kInvalidInput, "offset {:#x} is no DWORD among the {:#x} bytes of that space",
                  access.offset, size);
  if (access.vppb != cci::RegisterAccess::kUpstreamPort) return plant.find_vppb(access.vcs, access.vppb);
  return plant.find_vcs(access.vcs).map([](VirtualSwitch* /*vcs*/) { return kUpstream; });
}

/// All of them in order, or none.
Outcome access_registers(const Plant& plant, cci::RegisterBatch batch, std::size_t room) {
  if (wire::pack(batch).size() > room)
    return refuse(Code::kInvalidInput, "the answers to {} accesses do not fit in the response",
                  batch.accesses.size());
  for (const cci::RegisterAccess& access : batch.accesses) {
    if (const Found<std::size_t> bridge = bridge_of(plant, access); !bridge)
      return tl::unexpected{bridge.error()};
  }
  for (cci::RegisterAccess& access : batch.accesses) {
    const bool writes = access.write != 0;
    const std::uint32_t read = plant.vcss[access.vcs].io().access(
        *bridge_of(plant, access), access.space == cci::RegisterAccess::Space::kConfiguration, access.offset,
        writes ? std::optional{access.value} : std::nullopt);
    if (!writes) access.value = read;
  }
  return wire::pack(batch);
}

cci::Health health(const Plant& plant) {
  const auto held = [](std::uint64_t count) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, 0xFFFF'FFFF));
  };
  const mgmt::Endpoint::Errors errors = plant.endpoint.errors();
  cci::Health report{.bad_checksum = held(errors.bad_checksum),
                     .invalid_type = held(errors.invalid_type),
                     .malformed = held(errors.malformed),
                     .incomplete = held(errors.incomplete)};
  for (VirtualSwitch& vcs : plant.vcss) {
    const Mrtu* mrtu = vcs.mem().translator();
    const Mrtu::Counters tlb = mrtu ? mrtu->last_second() : Mrtu::Counters{};
    report.tlb_lookups += tlb.hits + tlb.misses;
    report.tlb_misses += tlb.misses;
    report.filter_lookups += vcs.cache().filter_counters().lookups;
    report.filter_hits += vcs.cache().filter_counters().hits;
  }
  for (std::size_t index = 0; index < plant.ports.size(); ++index) {
    using enum cci::Health::Link::State;
    const link::Port& port = plant.ports[index];
    const bool up = !port.is_down() && port.failure().empty();
    report.links.push_back({static_cast<std::uint8_t>(port.number()), up ? kUp
                                                                      : port.phy().sensed().present
                                                                          ? kDown
                                                                          : kNoSignal});
  }
  std::ranges::sort(report.links, {}, &cci::Health::Link::port);
  return report;
}

}  // namespace

void serve_diagnostics(const Plant& plant) {
  plant.cci().serve<cci::RegisterBatch>(cci::kAccessRegisters,
                                        [&plant](const auto& batch, const Origin& origin) {
                                          return access_registers(plant, batch, origin.room);
                                        });
  plant.cci().serve(cci::kGetHealth, [&plant](auto, const Origin&) { return wire::pack(health(plant)); });
}

}  // namespace flitlab::sw
