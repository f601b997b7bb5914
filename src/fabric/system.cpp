#include "fabric/system.h"

#include <algorithm>
#include <utility>

#include "fabric/topology.h"

namespace flitlab::fabric {
namespace {

using Kind = Description::Kind;

Duration round_trip(const Description::Link& link) {
  Duration flight = link.channel.delay;
  for (const phy::RetimerConfig& retimer : link.channel.retimers) flight += retimer.latency;
  return 2 * flight + link.dsp.config.delay() + link.usp.config.delay();
}

link::PortSpec port_spec(const Description::Link& link, std::size_t index, bool downstream) {
  const Description::End& end = downstream ? link.dsp : link.usp;
  link::PortSpec spec{.id = static_cast<PortId>(2 * index + (downstream ? 0 : 1)),
                      .number = end.port,
                      .offer = end.offer,
                      .config = end.config,
                      .round_trip = round_trip(link)};
  if (end.kind == Kind::kSwitch) {
    spec.role = downstream ? phy::Role::kSwitchDownstream : phy::Role::kSwitchUpstream;
  } else {
    spec.role = downstream ? phy::Role::kRootPort : phy::Role::kEndpoint;
  }
  // A Type 3 device has no cache.
  if (end.kind == Kind::kDevice) spec.offer.cache = false;
  return spec;
}

}  // namespace

System::System(Description described) : description{std::move(described)}, links(description.links.size()) {
  const link::Context context{scheduler, events};
  for (std::size_t i = 0; i < description.hosts.size(); ++i) {
    hosts.push_back(std::make_unique<host::Host>(context, ports_of(Kind::kHost, i),
                                                 region_requests(description, i), workloads_of(i)));
    attach(hosts[i]->ports());
  }
  switches.resize(description.switches.size());
  for (std::size_t i = 0; i < switches.size(); ++i) {
    const std::vector<link::PortSpec> ports = ports_of(Kind::kSwitch, i);
    if (ports.empty()) continue;
    switches[i] = std::make_unique<sw::Switch>(context, description.switches[i].config, ports);
    attach(switches[i]->ports());
  }
  devices.resize(description.devices.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const std::vector<link::PortSpec> ports = ports_of(Kind::kDevice, i);
    if (ports.empty()) continue;
    devices[i] =
        std::make_unique<device::Device>(context, description.devices[i].config, i + 1, ports.front());
    attach(devices[i]->port());
  }
  const Random random = Random{description.seed}.fork("link");
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Description::Link& link = description.links[i];
    links[i].channel = std::make_unique<phy::Channel>(scheduler, links[i].dsp->phy(), links[i].usp->phy(),
                                                      link.channel, random.fork(link.name));
  }
}

/// The upstream port first, then the others by their numbers.
std::vector<link::PortSpec> System::ports_of(Kind kind, std::size_t part) const {
  std::vector<link::PortSpec> ports;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Description::Link& link = description.links[i];
    if (link.usp.kind == kind && link.usp.part == part) ports.push_back(port_spec(link, i, false));
    if (link.dsp.kind == kind && link.dsp.part == part) ports.push_back(port_spec(link, i, true));
  }
  std::ranges::sort(
      ports, {}, [](const link::PortSpec& port) { return std::pair{is_downstream(port.role), port.number}; });
  return ports;
}

void System::attach(link::Port& port) {
  Link& link = links[raw(port.id()) / 2];
  (raw(port.id()) % 2 == 0 ? link.dsp : link.usp) = &port;
}

void System::attach(const link::Ports& ports) {
  for (std::size_t i = 0; i < ports.size(); ++i) attach(ports[i]);
}

std::vector<host::Workload> System::workloads_of(std::size_t host) const {
  const Random random = Random{description.seed}.fork("traffic");
  std::vector<host::Workload> workloads;
  for (std::size_t i = 0; i < description.traffic.size(); ++i) {
    const Description::Traffic& traffic = description.traffic[i];
    if (host_of(i) == host)
      workloads.push_back({traffic.config, region_in_host(traffic.region), random.fork(traffic.name)});
  }
  return workloads;
}

std::size_t System::host_of(std::size_t traffic) const {
  return description.regions[description.traffic[traffic].region].host;
}

std::size_t System::region_in_host(std::size_t region) const {
  const auto before = std::span{description.regions}.first(region);
  return static_cast<std::size_t>(
      std::ranges::count(before, description.regions[region].host, &Description::Region::host));
}

const host::TrafficStats& System::stats(std::size_t traffic) const {
  std::size_t source = 0;
  for (std::size_t i = 0; i < traffic; ++i) source += host_of(i) == host_of(traffic) ? 1U : 0U;
  return hosts[host_of(traffic)]->requester().stats(source);
}

}  // namespace flitlab::fabric
