#include "fabric/io_traffic.h"

#include <memory>
#include <span>
#include <utility>

#include "fabric/io_source.h"
#include "fabric/system.h"

namespace flitlab::fabric {
namespace {

using Agent = Description::Agent;
using Kind = Description::Kind;

/// A device, as its host's firmware found it.
Expected<const host::Component*> find_device(const System& system, Agent device) {
  const Description::Target target{device.part, device.ld};
  const host::Hierarchy& hierarchy =
      system.hosts[system.topology.host_of(target).value()]->root_complex().hierarchy();
  host::Path path;
  std::string cause = "its host did not find it";
  for (const unsigned number : system.topology.path_to(target)) {
    path.push_back(number);
    const auto found = hierarchy.find(path);
    if (found == hierarchy.end()) break;
    const host::Component& component = found->second;
    if (!component.problem.empty()) cause = component.problem;
    if (component.function && component.function->window) return &component;
  }
  return fail({}, "{} is out of reach: {}", name_of(system.description, target), cause);
}

/// Sources that share a target lie one after another, each from a 4 KiB boundary.
std::uint64_t offset_of(const System& system, std::size_t traffic, Agent target) {
  std::uint64_t offset = 0;
  for (const Description::Traffic& earlier : std::span{system.description.traffic}.first(traffic)) {
    if (earlier.protocol == traffic::Protocol::kIo && io_target(earlier, system.topology) == target)
      offset += io_footprint(earlier);
  }
  return offset;
}

}  // namespace

Agent io_target(const Description::Traffic& traffic, const Topology& topology) {
  if (traffic.to) return *traffic.to;
  return {Kind::kHost, topology.host_of({traffic.from->part, traffic.from->ld}).value()};
}

std::uint64_t io_footprint(const Description::Traffic& traffic) {
  constexpr std::uint64_t kPage = 4096;
  return (traffic.config.footprint.value_or(traffic::IoConfig::kDefaultFootprint) + kPage - 1) / kPage *
         kPage;
}

Expected<> start_io_traffic(System& system, std::size_t traffic) {
  const Description::Traffic& described = system.description.traffic[traffic];
  const Agent from = *described.from;
  const Agent to = io_target(described, system.topology);
  std::vector<std::weak_ptr<const bool>> leases;
  host::Function device;  // The target, if both ends are devices.
  for (const Agent end : {from, to}) {
    if (end.kind != Kind::kDevice) continue;
    const Expected<const host::Component*> found = find_device(system, end);
    if (!found) return tl::unexpected{found.error()};
    device = (*found)->function.value();
    leases.emplace_back((*found)->lease);
  }

  io::DmaEngine& engine = from.kind == Kind::kHost ? system.hosts[from.part]->io().dma(device.header.segment)
                                                   : system.devices[from.part]->io().dma(from.ld);
  const bool to_host = to.kind == Kind::kHost;
  const IoSource::Target target{.memory = to_host ? &system.hosts[to.part]->io().root_complex().memory()
                                                  : &system.devices[to.part]->io().window(to.ld),
                                .base = to_host ? host::RootComplex::kMemoryBase : device.window.value(),
                                .range = {Hpa{offset_of(system, traffic, to)}, io_footprint(described)},
                                .leases = std::move(leases)};
  engine.adopt(std::make_unique<IoSource>(system.scheduler, described.config, described.io.payload, engine,
                                          target, system.random_for(traffic), system.stats[traffic]));
  return {};
}

}  // namespace flitlab::fabric
