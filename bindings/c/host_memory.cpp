#include <algorithm>
#include <deque>
#include <span>

#include "c/device_memory.h"
#include "c/handle.h"
#include "fabric/system.h"

namespace flitlab::capi {
namespace {

using host::Transfer;
using Target = fabric::Description::Target;

/// What a call that waits has under way at once.
constexpr std::size_t kLinesPerBatch = 1U << 14U;

struct Answers : Part {
  std::deque<flitlab_access> queue;
};

/// Addresses that lie in one region.
struct Place {
  host::Host* host = nullptr;
  std::size_t region = 0;  ///< Among its host's.
  const host::RegionPlan* plan = nullptr;

  [[nodiscard]] const host::Regions& regions() const { return host->root_complex().regions(); }
};

/// A region's interleave sets follow one another without a gap.
traffic::Range extent(const host::RegionPlan& plan) {
  const Hpa base = plan.sets.front().base;
  return {base, raw(plan.sets.back().base) + plan.sets.back().size - raw(base)};
}

Expected<Place> place_of(fabric::System& system, const char* name, std::uint64_t address,
                         std::uint64_t size) {
  const Expected<std::size_t> index = index_of(system.description.hosts, name, "host");
  if (!index) return tl::unexpected{index.error()};
  host::Host& host = *system.hosts[*index];
  const host::Regions& regions = host.root_complex().regions();
  for (std::size_t region = 0; region < regions.size(); ++region) {
    if (!regions.plan(region)) continue;
    const traffic::Range range = extent(*regions.plan(region));
    if (!range.contains(Hpa{address})) continue;
    if (size <= range.size - (address - raw(range.base))) return Place{&host, region, &*regions.plan(region)};
    return fail({}, "{} bytes at {:#x} pass the end of their region, which is {:#x}", size, address,
                raw(range.base) + range.size);
  }
  return fail({}, "no region of {} holds the address {:#x}", name, address);
}

Expected<Place> place_of(fabric::System& system, const char* name, const flitlab_access& access) {
  if (access.reserved != 0) return fail({}, "`reserved` is {:#x}, and must be 0", access.reserved);
  if (access.address % kLineBytes != 0) return fail({}, "{:#x} is not the address of a line", access.address);
  return place_of(system, name, access.address, kLineBytes);
}

/// Follows the decoders that the host has set up. It knows each device by its serial number.
Expected<Target> target_of(const Place& place, Hpa line) {
  if (!place.regions().is_online(place.region))
    return fail({}, "{}", place.regions().why_offline(place.region));
  const auto& set = *std::ranges::find_if(place.plan->sets, [line](const auto& one) {
    return traffic::Range{one.base, one.size}.contains(line);
  });
  host::Path path{
      set.root_ports[set.xor_maps.empty() ? set.window.way(line) : set.window.xor_way(line, set.xor_maps)]};
  for (;;) {
    const auto decoder = std::ranges::find(set.decoders, path, &host::RegionPlan::Decoder::path);
    if (decoder == set.decoders.end())
      return fail({}, "a switch's MRDs map {:#x}, and only a request can pass those", raw(line));
    if (decoder->ports.empty()) break;
    path.push_back(decoder->ports[decoder->interleave.way(line)]);
  }
  const std::uint64_t serial = place.host->root_complex().hierarchy().at(path).function.value().serial;
  return Target{static_cast<std::uint32_t>(serial) - 1, static_cast<unsigned>(serial >> 32U)};
}

flitlab_status refuse_for_tags(flitlab_fabric& fabric, const char* host) {
  return fabric.refuse(FLITLAB_FAILED, "the scenario's traffic has all the tags of {}", host);
}

/// Reads into `in`, or writes `out`.
flitlab_status move_batch(flitlab_fabric& fabric, const char* host, const Place& place, std::uint64_t address,
                          std::span<std::uint8_t> in, std::span<const std::uint8_t> out) {
  const std::uint64_t end = address + in.size() + out.size();
  const auto part_of = [&](Hpa line) {
    return std::pair{std::max(address, raw(line)), std::min(end, raw(line) + kLineBytes)};
  };
  const auto answers = std::make_shared<std::vector<Transfer>>();  // They outlive a call that is interrupted.
  std::size_t lines = 0;
  for (std::uint64_t line = address - address % kLineBytes; line < end; line += kLineBytes, ++lines) {
    Transfer transfer{.line = Hpa{line}, .write = !out.empty()};
    if (transfer.write) {
      const auto [from, to] = part_of(transfer.line);
      std::ranges::copy(out.subspan(from - address, to - from),
                        std::span{transfer.data}.subspan(from - line).begin());
      transfer.byte_enable = ~std::uint64_t{0} >> (kLineBytes - (to - from)) << (from - line);
    }
    const auto keep = [answers](const Transfer& answer) { answers->push_back(answer); };
    if (!place.host->requester().submit(place.region, transfer, keep)) return refuse_for_tags(fabric, host);
  }
  const flitlab_status status = wait_until(fabric, [&] { return answers->size() == lines; });
  if (status == FLITLAB_FAILED) {
    return fabric.refuse(status, "the access to {:#x} has no answer, and the fabric has nothing left to do{}",
                         address,
                         fabric.part<DeviceMemories>().any() ? "; it may await the caller's memory" : "");
  }
  if (status != FLITLAB_OK) return status;
  for (const Transfer& answer : *answers) {
    if (answer.poison) {
      return fabric.refuse(FLITLAB_FAILED, "the line at {:#x} {}", raw(answer.line),
                           answer.write ? "may not have been written: its device was unbound"
                                        : "is poisoned, or no device answered for it");
    }
    if (answer.write) continue;
    const auto [from, to] = part_of(answer.line);
    std::ranges::copy(std::span{answer.data}.subspan(from - raw(answer.line), to - from),
                      in.subspan(from - address).begin());
  }
  return FLITLAB_OK;
}

flitlab_status move_bytes(flitlab_fabric& fabric, const char* host, std::uint64_t address,
                          std::span<std::uint8_t> in, std::span<const std::uint8_t> out) {
  if (host == nullptr) return fabric.refuse_null("host");
  const std::size_t size = in.size() + out.size();
  const Expected<Place> place = place_of(fabric.built().system(), host, address, size);
  if (!place) return fabric.refuse(FLITLAB_BAD_INPUT, place.error());
  flitlab_status status = may_wait(fabric);
  if (status == FLITLAB_OK)
    status = wait_until(fabric, [&] { return place->regions().is_online(place->region); });
  if (status == FLITLAB_FAILED)
    return fabric.refuse(status, "{}", place->regions().why_offline(place->region));
  for (std::size_t done = 0; status == FLITLAB_OK && done < size;) {
    const std::size_t count =
        std::min(size - done, kLinesPerBatch * kLineBytes - (address + done) % kLineBytes);
    status = in.empty() ? move_batch(fabric, host, *place, address + done, {}, out.subspan(done, count))
                        : move_batch(fabric, host, *place, address + done, in.subspan(done, count), {});
    done += count;
    if (status == FLITLAB_OK && done < size && fabric.is_interrupted())
      return fabric.refuse(FLITLAB_INTERRUPTED, "interrupted after {} bytes", done);
  }
  return status;
}

}  // namespace
}  // namespace flitlab::capi

using namespace flitlab;

flitlab_status flitlab_region(flitlab_fabric* fabric, const char* region, const char** host, uint64_t* base,
                              uint64_t* size) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (region == nullptr) return self.refuse_null("region");
    if (base == nullptr) return self.refuse_null("base");
    if (size == nullptr) return self.refuse_null("size");
    const fabric::System& system = self.built().system();
    const Expected<std::size_t> index = capi::index_of(system.description.regions, region, "region");
    if (!index) return self.refuse(FLITLAB_BAD_INPUT, index.error());
    const Expected<host::RegionPlan>& plan = system.plan_of(*index);
    if (!plan) return self.refuse(FLITLAB_FAILED, "region {} is not set up: {}", region, plan.error().cause);
    *base = raw(capi::extent(*plan).base);
    *size = capi::extent(*plan).size;
    if (host != nullptr)
      *host = system.description.hosts[system.description.regions[*index].host].name.c_str();
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_read(flitlab_fabric* fabric, const char* host, uint64_t address, void* data,
                            size_t size) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (data == nullptr && size > 0) return self.refuse_null("data");
    return capi::move_bytes(self, host, address, {static_cast<std::uint8_t*>(data), size}, {});
  });
}

flitlab_status flitlab_write(flitlab_fabric* fabric, const char* host, uint64_t address, const void* data,
                             size_t size) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (data == nullptr && size > 0) return self.refuse_null("data");
    return capi::move_bytes(self, host, address, {}, {static_cast<const std::uint8_t*>(data), size});
  });
}

flitlab_status flitlab_submit(flitlab_fabric* fabric, const char* host, const flitlab_access* access) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (host == nullptr) return self.refuse_null("host");
    if (access == nullptr) return self.refuse_null("access");
    fabric::System& system = self.built().system();
    const Expected<capi::Place> place = capi::place_of(system, host, *access);
    if (!place) return self.refuse(FLITLAB_BAD_INPUT, place.error());
    const host::Transfer transfer{.line = Hpa{access->address},
                                  .write = access->write != 0,
                                  .poison = access->write != 0 && access->poison != 0,
                                  .byte_enable = access->byte_enable,
                                  .data = std::to_array(access->data)};
    const auto answer = [&queue = self.part<capi::Answers>().queue, &system,
                         asked = *access](const host::Transfer& done) {
      flitlab_access& queued = queue.emplace_back(asked);
      queued.time = system.scheduler.now().time_since_epoch().count();
      queued.poison = done.poison ? 1 : 0;
      std::ranges::copy(done.data, std::begin(queued.data));
    };
    return place->host->requester().submit(place->region, transfer, answer)
               ? FLITLAB_OK
               : capi::refuse_for_tags(self, host);
  });
}

flitlab_status flitlab_poll_answer(flitlab_fabric* fabric, flitlab_access* access) {
  return capi::when_loaded(fabric, [&](flitlab_fabric& self) {
    if (access == nullptr) return self.refuse_null("access");
    std::deque<flitlab_access>& queue = self.part<capi::Answers>().queue;
    if (queue.empty()) return FLITLAB_EMPTY;
    *access = queue.front();
    queue.pop_front();
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_debug_access(flitlab_fabric* fabric, const char* host, flitlab_access* access,
                                    const char** device) {
  return capi::when_booted(fabric, [&](flitlab_fabric& self) {
    if (host == nullptr) return self.refuse_null("host");
    if (access == nullptr) return self.refuse_null("access");
    if (device == nullptr) return self.refuse_null("device");
    fabric::System& system = self.built().system();
    const Expected<capi::Place> place = capi::place_of(system, host, *access);
    if (!place) return self.refuse(FLITLAB_BAD_INPUT, place.error());
    const Hpa line{access->address};
    const Expected<capi::Target> target = capi::target_of(*place, line);
    if (!target) return self.refuse(FLITLAB_FAILED, target.error());
    if (target->device >= system.devices.size() || !system.devices[target->device])
      return self.refuse(FLITLAB_FAILED, "the device that holds {:#x} is not one of the scenario's",
                         raw(line));
    device::Device& holder = *system.devices[target->device];
    const std::optional<Dpa> local = holder.io().endpoint(target->ld)->decode(line);
    if (!local) return self.refuse(FLITLAB_FAILED, "no decoder of its device claims {:#x}", raw(line));

    *device = system.description.devices[target->device].name.c_str();
    access->address = raw(*local);
    access->ld = static_cast<std::uint16_t>(target->ld);
    if (access->write != 0) place->host->requester().forget(line);
    if (self.part<capi::DeviceMemories>().by_device.contains(target->device)) return FLITLAB_OK;
    device::Store& store = holder.memory().store(target->ld);
    if (access->write != 0) {
      store.write(*local, {std::to_array(access->data), access->poison != 0}, access->byte_enable);
    } else {
      std::ranges::copy(store.read(*local).data, std::begin(access->data));
      access->poison = store.read(*local).poison ? 1 : 0;
    }
    return FLITLAB_OK;
  });
}
