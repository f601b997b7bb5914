#include "fabric/system.h"

#include <algorithm>
#include <utility>

#include "fabric/switch_management.h"

namespace flitlab::fabric {
namespace {

using Kind = Description::Kind;

Duration round_trip(const Description::Link& link) {
  Duration flight = link.channel.delay;
  for (const phy::RetimerConfig& retimer : link.channel.retimers) flight += retimer.latency;
  return 2 * flight + link.dsp.config.delay() + link.usp.config.delay();
}

link::PortSpec port_spec(const Description& description, std::size_t index, bool downstream) {
  const Description::Link& link = description.links[index];
  const Description::End& end = downstream ? link.dsp : link.usp;
  link::PortSpec spec{.id = static_cast<PortId>(2 * index + (downstream ? 0 : 1)),
                      .number = end.port,
                      .offer = end.offer,
                      .config = end.config,
                      .round_trip = round_trip(link)};
  if (end.kind == Kind::kSwitch) {
    spec.role = downstream ? phy::Role::kSwitchDownstream : phy::Role::kSwitchUpstream;
    // A message holds its receive buffer all through the pipeline. The defaults allow for the usual one.
    const Duration pipeline = description.switches[end.part].config.mem.latency;
    spec.round_trip += std::max(pipeline - sw::MemConfig{}.latency, Duration{});
  } else {
    spec.role = downstream ? phy::Role::kRootPort : phy::Role::kEndpoint;
  }
  if (link.usp.kind != Kind::kDevice) return spec;
  const device::Config& device = description.devices[link.usp.part].config;
  spec.offer.mld |= device.logical_devices.has_value();
  if (downstream) return spec;
  spec.offer.cache &= device.has_cache();
  spec.offer.mem &= device.has_memory();
  return spec;
}

}  // namespace

System::System(Description described)
    : description{std::move(described)},
      topology{Topology::of(description)},
      stats(description.traffic.size()),
      checkers(description.hosts.size()),
      links(description.links.size()) {
  const link::Context context{scheduler, events};
  const auto management = [this](const std::string& name) {
    return mgmt::Context{scheduler, events, name, Random{description.seed}.fork("management").fork(name)};
  };
  for (std::size_t i = 0; i < description.hosts.size(); ++i) {
    hosts.push_back(std::make_unique<host::Host>(context, description.hosts[i].config,
                                                 ports_of(Kind::kHost, i), topology.region_requests(i)));
    attach(hosts[i]->ports());
  }
  switches.resize(description.switches.size());
  for (std::size_t i = 0; i < switches.size(); ++i) {
    const std::vector<link::PortSpec> ports = ports_of(Kind::kSwitch, i);
    if (ports.empty()) continue;
    switches[i] =
        std::make_unique<sw::Switch>(context, description.switches[i].config, ports,
                                     topology.virtual_switches(i), management(description.switches[i].name));
    attach(switches[i]->ports());
  }
  devices.resize(description.devices.size());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const std::vector<link::PortSpec> ports = ports_of(Kind::kDevice, i);
    if (ports.empty()) continue;
    devices[i] = std::make_unique<device::Device>(context, description.devices[i].config, serial_of({i}),
                                                  ports.front(), management(description.devices[i].name));
    attach(devices[i]->port());
  }
  const Random random = Random{description.seed}.fork("link");
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Description::Link& link = description.links[i];
    links[i].channel = std::make_unique<phy::Channel>(scheduler, links[i].dsp->phy(), links[i].usp->phy(),
                                                      link.channel, random.fork(link.name));
  }
  connect_switches(*this);
}

/// The upstream ports first, then the others by their numbers.
std::vector<link::PortSpec> System::ports_of(Kind kind, std::size_t part) const {
  std::vector<link::PortSpec> ports;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Description::Link& link = description.links[i];
    if (link.usp.kind == kind && link.usp.part == part) ports.push_back(port_spec(description, i, false));
    if (link.dsp.kind == kind && link.dsp.part == part) ports.push_back(port_spec(description, i, true));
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

std::size_t System::index_in_host(std::size_t region) const {
  return static_cast<std::size_t>(std::ranges::count(std::span{description.regions}.first(region),
                                                     description.regions[region].host,
                                                     &Description::Region::host));
}

const Expected<host::RegionPlan>& System::plan_of(std::size_t region) const {
  return hosts[description.regions[region].host]->root_complex().region(index_in_host(region));
}

Random System::random_for(std::size_t traffic) const {
  return Random{description.seed}.fork("traffic").fork(description.traffic[traffic].name);
}

}  // namespace flitlab::fabric
