#include "formats/scenario/io_keys.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "fabric/io_traffic.h"
#include "formats/quantity.h"
#include "host/io/root_complex.h"

namespace flitlab::formats::scenario {
namespace {

using namespace std::chrono_literals;
using fabric::Description;
using fabric::Topology;
using Agent = Description::Agent;
using PartKind = Description::Kind;

std::optional<unsigned> hex_below(std::string_view digits, unsigned limit) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  return error == std::errc{} && end == digits.end() && value < limit ? std::optional{value} : std::nullopt;
}

std::optional<wire::Bdf> parse_bdf(const Node& node) {
  const auto* written = node.as<std::string>();
  const std::string_view text = written ? *written : std::string_view{};
  if (text.size() != 7 || text[2] != ':' || text[5] != '.') return std::nullopt;
  const auto bus = hex_below(text.substr(0, 2), 256);
  const auto device = hex_below(text.substr(3, 2), 32);
  const auto function = hex_below(text.substr(6), 8);
  return bus && device && function ? std::optional{wire::make_bdf(*bus, *device, *function)} : std::nullopt;
}

Type<wire::Bdf> requester_id() {
  return scalar<wire::Bdf>(R"(a Requester ID, as in "03:00.0")", parse_bdf,
                           [](wire::Bdf id) { return to_string(id); });
}

Keys<sw::IoConfig::TcMapping> tc_keys() {
  using C = sw::IoConfig::TcMapping;
  return Keys<C>{}
      .add("port", &C::port, integer(0, 255), "The egress port.")
      .add("from", &C::from, integer(0, 7), "The class that comes in. Traffic sources use 0.")
      .add("to", &C::to, integer(0, 7), "The class that leaves.");
}

Expected<> check_tc_map(const Node& table, std::size_t sw, const Description& description) {
  std::set<std::pair<unsigned, unsigned>> seen;
  const auto& mappings = description.switches[sw].config.io.tc_map;
  for (std::size_t i = 0; i < mappings.size(); ++i) {
    const sw::IoConfig::TcMapping mapping = mappings[i];
    const Node& node = table.at("tc_map").children[i];
    const auto is_it = [&](const Description::End& end) {
      return end.kind == PartKind::kSwitch && end.part == sw && end.port == mapping.port;
    };
    if (std::ranges::none_of(description.links,
                             [&](const auto& link) { return is_it(link.dsp) || is_it(link.usp); }))
      return node.refuse("the switch has no link on port {}", mapping.port);
    if (mapping.from == mapping.to) return node.refuse("this maps class {} to itself", mapping.to);
    if (!seen.emplace(mapping.port, mapping.from).second)
      return node.refuse("class {} of port {} is mapped already", mapping.from, mapping.port);
  }
  return {};
}

/// Requests stay inside one host's hierarchy, and those between devices below one root port.
Expected<> check_ends(const Node& table, const Description::Traffic& traffic, const Topology& topology) {
  if (traffic.region)
    return table.at("region").refuse("CXL.io reaches no region; name its ends with 'from' and 'to'");
  if (!traffic.from)
    return table.refuse("the key 'from' is missing; expected the name of a host or a device");
  const Agent from = *traffic.from;
  const auto host_of = [&](Agent end) {
    return end.kind == PartKind::kHost ? std::optional{end.part} : topology.host_of({end.part, end.ld});
  };
  constexpr std::string_view kUnbound = "it is bound to no host; add it to a host's 'binds'";
  if (!host_of(from)) return table.at("from").refuse("{}", kUnbound);
  if (from.kind == PartKind::kHost && (!traffic.to || traffic.to->kind == PartKind::kHost))
    return table.at("to").refuse("a host's requests need the key 'to', with the name of a device");
  const Agent to = fabric::io_target(traffic, topology);
  if (!host_of(to)) return table.at("to").refuse("{}", kUnbound);
  if (to == from) return table.at("to").refuse("'from' and 'to' are the same");
  if (host_of(to) != host_of(from))
    return table.at("to").refuse(
        "'from' and 'to' belong to different hosts, and no TLP crosses between those");
  if (from.kind == PartKind::kDevice && to.kind == PartKind::kDevice &&
      topology.links_to({from.part, from.ld}).front() != topology.links_to({to.part, to.ld}).front()) {
    return table.at("to").refuse(
        "peers must lie below one root port, since a host routes nothing between two");
  }
  return {};
}

/// `taken` is what the earlier sources have of its target's memory.
Expected<> check_sizes(const Node& table, const Description::Traffic& traffic, std::uint64_t& taken) {
  static_assert(host::RootComplex::kMemoryBytes == regs::kWindowBytes);
  const traffic::Config& config = traffic.config;
  if (config.footprint && *config.footprint < traffic.io.payload)
    return table.at("footprint").refuse("it is smaller than the payload of {} bytes", traffic.io.payload);
  taken += std::min<std::uint64_t>(fabric::io_footprint(traffic), 2ULL * regs::kWindowBytes);
  if (taken > regs::kWindowBytes) {
    return table.at("footprint")
        .refuse("the sources that reach this target need more than the {} that it has",
                format_bytes(regs::kWindowBytes));
  }
  const double bytes = static_cast<double>(config.requests) * traffic.io.payload;
  if (config.offered && Instant{transfer_time(bytes, *config.offered)} >= kEndOfTime)
    return table.at("offered").refuse("at this load the requests take more than the limit of an hour");
  return {};
}

}  // namespace

Keys<host::IoConfig> host_io_keys() {
  using C = host::IoConfig;
  return Keys<C>{}
      .add("ecrc", &C::ecrc, boolean(),
           "Its firmware enables ECRC generation and checking in every function.")
      .add("completion_timeout", &C::completion_timeout, duration(1us, 1s),
           "For its CXL.io requests, those of enumeration included.");
}

Keys<sw::IoConfig> switch_io_keys() {
  using C = sw::IoConfig;
  return Keys<C>{}
      .add("io_latency", &C::latency, duration({}, 1ms),
           "Of each CXL.io byte from port to port. The ingress port's `latency` is part of it.")
      .add("cut_through", &C::cut_through, boolean(), "False: a TLP is stored whole before it is forwarded.")
      .add("cut_through_bytes", &C::cut_through_bytes, integer(16, 4096),
           "Of a TLP, that must have come before it is cut through.")
      .add("route_table", &C::route_table, integer(1, 1024),
           "Entries in each virtual switch. A vPPB takes up to four.")
      .add("allowed_requesters", &C::allowed_requesters,
           list(requester_id(), 0, 256, R"(Requester IDs, as in ["03:00.0"])"),
           "Memory requests from below pass only with one of these IDs. Without any, all pass.")
      .add("mailbox", &C::mailbox, boolean(),
           "Each upstream port gets a second function, through whose mailbox its host can manage the switch.")
      .add("rewrite_completer_id", &C::rewrite_completer_id, boolean(),
           "Vendor option: completions going upstream bear the switch's ID.")
      .add("tc_map", &C::tc_map, list(table(tc_keys()), 0, 2048, "tables, as in [{ port = 1, to = 3 }]"),
           "Vendor option: rewrites the traffic class of memory requests, by egress port.")
      .add("rewrite_requester_id", &C::rewrite_requester_id, boolean(),
           "A fault: the requests that it forwards bear the switch's ID.");
}

Keys<device::IoConfig> device_io_keys() {
  using C = device::IoConfig;
  return Keys<C>{}
      .add("io_bandwidth", &C::bandwidth, bandwidth_limit(),
           "At which it takes CXL.io reads and writes. TLPs wait in their receive buffers meanwhile.")
      .add("completion_timeout", &C::completion_timeout, duration(1us, 1s),
           "For the reads of its DMA engines.");
}

Keys<traffic::IoConfig> traffic_io_keys() {
  using C = traffic::IoConfig;
  return Keys<C>{}.add("payload", &C::payload,
                       integer_among({4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096}),
                       "CXL.io: bytes in each request. The `footprint` is 1 MiB unless it is given.");
}

Expected<> check_io(const Draft& draft, const Description& description, const Topology& topology) {
  for (std::size_t i = 0; i < draft.switches.size(); ++i) {
    if (auto done = check_tc_map(*draft.switches[i].node, i, description); !done) return done;
  }
  std::map<std::tuple<PartKind, std::size_t, unsigned>, std::uint64_t> taken;
  for (std::size_t i = 0; i < draft.traffic.size(); ++i) {
    const Description::Traffic& traffic = description.traffic[i];
    if (traffic.protocol != traffic::Protocol::kIo) continue;
    const Node& table = *draft.traffic[i].node;
    if (auto done = check_ends(table, traffic, topology); !done) return done;
    const Agent to = fabric::io_target(traffic, topology);
    if (auto done = check_sizes(table, traffic, taken[{to.kind, to.part, to.ld}]); !done) return done;
  }
  const bool ecrc =
      std::ranges::any_of(description.hosts, [](const auto& host) { return host.config.io.ecrc; });
  for (const Named<Draft::Fault>& named : draft.faults) {
    if (named.value.fault.kind == fault::Kind::kBadEcrc && !ecrc)
      return named.node->at("kind").refuse("no TLP has an ECRC; give the host ecrc = true");
  }
  return {};
}

}  // namespace flitlab::formats::scenario
