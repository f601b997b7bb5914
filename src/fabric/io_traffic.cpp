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
struct Found {
  host::Function function;
  std::shared_ptr<host::Lease> lease;
};

Expected<Found> find_device(System& system, Agent device) {
  const Description::Target target{device.part, device.ld};
  host::RootComplex& root_complex =
      system.hosts[system.topology.host_of(target).value()]->io().root_complex();
  const host::Hierarchy& hierarchy = root_complex.hierarchy();
  host::Path path;
  std::string cause = "its host did not find it";
  for (const unsigned number : system.topology.path_to(target)) {
    path.push_back(number);
    const auto found = hierarchy.find(path);
    if (found == hierarchy.end()) break;
    const host::Component& component = found->second;
    if (!component.problem.empty()) cause = component.problem;
    if (component.function && component.function->window)
      return Found{*component.function, root_complex.leases().take(path)};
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
  const Expected<Found> sender = from.kind == Kind::kDevice ? find_device(system, from) : Found{};
  if (!sender) return tl::unexpected{sender.error()};
  const Expected<Found> receiver = to.kind == Kind::kDevice ? find_device(system, to) : Found{};
  if (!receiver) return tl::unexpected{receiver.error()};
  const host::Function& device = receiver->function;

  io::DmaEngine& engine = from.kind == Kind::kHost ? system.hosts[from.part]->io().dma(device.header.segment)
                                                   : system.devices[from.part]->io().dma(from.ld);
  const IoSource::Origin origin{
      .function = from.kind == Kind::kHost ? nullptr : &system.devices[from.part]->io().function(from.ld),
      .lease = sender->lease};
  const bool to_host = to.kind == Kind::kHost;
  const IoSource::Target target{.memory = to_host ? &system.hosts[to.part]->io().root_complex().memory()
                                                  : &system.devices[to.part]->io().window(to.ld),
                                .base = to_host ? host::RootComplex::kMemoryBase : device.window.value(),
                                .range = {Hpa{offset_of(system, traffic, to)}, io_footprint(described)},
                                .lease = receiver->lease};
  engine.adopt(std::make_unique<IoSource>(system.scheduler, described.config, described.io.payload, engine,
                                          origin, target, system.random_for(traffic), system.stats[traffic]));
  return {};
}

}  // namespace flitlab::fabric
