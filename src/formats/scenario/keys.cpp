// Each key is declared here once. Its default is the one in its struct. The parser, its messages, --set and
// docs/scenario.md all follow from these entries: after a change, run `./dev docs`.

#include <limits>

#include "formats/scenario/cache_keys.h"
#include "formats/scenario/draft.h"
#include "formats/scenario/dram_keys.h"
#include "formats/scenario/faults.h"
#include "formats/scenario/io_keys.h"
#include "formats/scenario/limits.h"
#include "formats/scenario/management_keys.h"
#include "formats/scenario/mem_keys.h"
#include "formats/scenario/profiles.h"
#include "formats/scenario/workload_keys.h"
#include "host/requester.h"
#include "regs/interleave.h"
#include "wire/ld_id.h"

namespace flitlab::formats::scenario {
namespace {

using std::chrono::milliseconds;
using End = fabric::Description::End;

Type<Duration> delay() { return duration({}, milliseconds{1}); }

Keys<Draft::Host> host_keys() {
  using C = Draft::Host;
  const auto tenant =
      Keys<sw::Tenant>{}
          .add("weight", &sw::Tenant::weight, integer(1, 255),
               "Its messages in a row, where a switch's `arbitration` is weighted.")
          .add("trusted", &sw::Tenant::trusted, boolean(), "Switches let it through secure MRDs.");
  return Keys<C>{}
      .add("binds", &C::binds,
           list(name_of("a device"), 0, kMaxParts, R"(devices or logical devices, as in ["nic", "mem0.1"])"),
           "What starts out bound to it, beside its regions' targets. A switch with one upstream link binds "
           "all but MLDs anyway.")
      .include(tenant, &C::tenant)
      .include(
          Keys<host::Config>{}
              .add("mem_latency", &host::Config::mem_latency, duration({}, std::chrono::microseconds{10}),
                   "From a core to a root port and back. With it, CXL.mem latency is from load to use.")
              .add("viral", &host::Config::viral, boolean(),
                   "It enables viral: it passes viral on to its other root ports, and a switch's own "
                   "fatal errors start it.")
              .include(host_io_keys(), &host::Config::io)
              .include(host_cache_keys(), &host::Config::cache),
          &C::config);
}

Keys<sw::Config> switch_keys() {
  using C = sw::Config;
  using enum sw::Arbitration;
  return Keys<C>{}
      .add("eid", &C::eid, integer<std::uint8_t>(8, 254),
           "Its MCTP endpoint ID. Without one, each further switch takes the next that is free.")
      .add("egress_queue", &C::egress_queue, integer(1, 65536),
           "Messages queued for each egress port and channel.")
      .add("arbitration", &C::arbitration,
           choice<sw::Arbitration>({{"round_robin", kRoundRobin}, {"weighted", kWeighted}}),
           "Among the hosts that wait for one egress port.")
      .add("spare_vppbs", &C::spare_vppbs, integer(0, 255), "Unbound vPPBs in each virtual switch.")
      .include(switch_io_keys(), &C::io)
      .include(switch_cache_keys(), &C::cache)
      .include(switch_mem_keys(), &C::mem)
      .include(switch_management_keys(), &C::mgmt);
}

Type<std::uint64_t> capacity() {
  Type<std::uint64_t> type = size(regs::kHdmUnit, kPiB);
  type.read = [read = type.read](const Node& node, std::uint64_t& bytes) {
    return read(node, bytes).map([&] { bytes -= bytes % regs::kHdmUnit; });
  };
  return type;
}

Keys<device::Config> device_config_keys() {
  using C = device::Config;
  return Keys<C>{}
      .add("type", &C::type, integer(1, 3), "Type 1 has a cache, Type 3 memory, and Type 2 both.")
      .add(
          "logical_devices", &C::logical_devices, optional(integer(1, wire::kMaxLogicalDevices), "no MLD"),
          "Makes a Type 3 device an MLD, whose parts `NAME.0`, `NAME.1` and so on share its capacity evenly.")
      .add("capacity", &C::capacity, capacity(),
           "Rounded down to the 256 MiB units of HDM decoders. Only lines that are written take memory.")
      .add("latency", &C::latency, delay(), "Of the media, from the start of an access to its response.")
      .add("bandwidth", &C::bandwidth, bandwidth_limit(), "Of the media, for reads and writes together.")
      .add("queue", &C::queue, optional(integer(1, 65536), "512, or what keeps a link full at that latency"),
           "Requests that the device works on at once.")
      .include(dram_keys(), &C::dram)
      .include(device_io_keys(), &C::io)
      .include(device_cache_keys(), &C::cache)
      .include(device_management_keys(), &C::mgmt);
}

Keys<Draft::Device> device_keys() {
  using C = Draft::Device;
  return Keys<C>{}
      .add("count", &C::count, optional(integer(1, kMaxParts), "one device, without a number"),
           "Makes that many, named `NAME0`, `NAME1` and so on. `NAME` then stands for them all.")
      .include(device_config_keys(), &C::config);
}

Type<phy::FlitFormat> flit_format() {
  using enum phy::FlitFormat;
  const auto entry = [](phy::FlitFormat format) { return std::pair{phy::name(format), format}; };
  return choice<phy::FlitFormat>({entry(k68), entry(k256), entry(k256LatencyOptimized), entry(kPbr)});
}

Keys<phy::Offer> offer_keys() {
  using C = phy::Offer;
  using enum phy::Equalization;
  return Keys<C>{}
      .add("rate", &C::rate, rate(), "The highest rate offered, in GT/s. 64 needs a 256-byte flit.")
      .add("width", &C::width, width(), "The most lanes offered.")
      .add("flit", &C::flit, flit_format(),
           R"(The best flit format offered. `"pbr"` and `"256b-lopt"` each include `"256b"`.)")
      .add("sync_header_bypass", &C::sync_header_bypass, boolean(),
           "Offers to leave out the 128b/130b sync header.")
      .add("cxl", &C::cxl, boolean(), "False: a PCIe-only port.")
      .add("vh", &C::vh, boolean(), "False: a CXL 1.1 port.")
      .add("cache", &C::cache, boolean(), "Offers CXL.cache, if the part can use it.")
      .add("mem", &C::mem, boolean(), "Offers CXL.mem, if the part can use it.")
      .add("mld", &C::mld, boolean(),
           "Offers multi-logical device support, as an MLD and its switch do anyway.")
      .add("pcie", &C::pcie, boolean(), "False: the port runs as CXL or not at all.")
      .add("claim_32", &C::claim_32, boolean(),
           "A CXL port of 8 or 16 GT/s advertises 32 until negotiation ends.")
      .add("lane_reversal", &C::lane_reversal, boolean(), "The port can reverse the order of its lanes.")
      .add("io_throttle", &C::io_throttle, boolean(),
           "An Upstream Port cannot take CXL.io flits back to back at 64 GT/s.")
      .add("nop_hint", &C::nop_hint, integer(0, 2),
           "The NOP flits that the port needs after a hint. 0: no support.")
      .add("equalization", &C::equalization,
           choice<phy::Equalization>({{"full", kFull}, {"bypass", kBypass}, {"none", kNone}}),
           "At every rate from 8 GT/s up, from 32 GT/s up only, or never.")
      .add("equalization_time", &C::equalization_time, duration({}, milliseconds{100}),
           "To tune the partner's transmitter.")
      .add("retry_flits", &C::retry_flits, integer(1, 511),
           "256B: flits in the physical layer's retry buffer.")
      .add("fec_latency", &C::fec_latency, delay(), "256B: what a flit waits if the FEC runs on it.")
      .add("l0p_exit_latency", &C::l0p_exit_latency, duration({}, milliseconds{100}),
           "256B: to wake and train idle lanes.")
      .add("l1_exit_latency", &C::l1_exit_latency, delay(),
           "From when the partner leaves L1 until this port follows it into Recovery.")
      .add("attempts", &C::attempts, integer(1, 100),
           "Returns to Detect before the port gives up. It tries again if its partner does.")
      .add("negotiate", &C::negotiate, boolean(),
           "A Downstream Port's firmware turns negotiation on, by Modified TS Usage Mode Selected.")
      .add("rcd_hot_add", &C::rcd_hot_add, boolean(),
           "That firmware leaves Disable_RCD_Training clear, so a CXL 1.1 device may be hot-added.")
      .add("pcie_fallback", &C::pcie_fallback, boolean(),
           "When CXL has failed for good, that firmware turns negotiation off and retrains as PCIe.");
}

Keys<arbmux::Settings> arbmux_keys() {
  using C = arbmux::Settings;
  const auto timeout = duration(std::chrono::nanoseconds{100}, milliseconds{100});
  return Keys<C>{}
      .add("show_early_recoveries", &C::show_early_recoveries, boolean(),
           "68B: the ARB/MUX is told of the Recoveries on the way to the top rate.")
      .add(
          "watchdog", &C::watchdog, timeout,
          "An Active Request or a status exchange that is unanswered for this long and a round trip leads to "
          "Recovery. The standard sets no such time.")
      .add("pm_retry", &C::pm_retry, timeout, "68B: before an unanswered PM Request is repeated.")
      .add("pm_retries", &C::pm_retries, integer(0, 1000), "68B: repetitions before it is aborted.")
      .add("pmnak_delay", &C::pmnak_delay, duration(std::chrono::microseconds{1}, milliseconds{100}),
           "256B: how long a Downstream Port waits for its link layer before it sends PMNAK.")
      .add("recover_on_unexpected_almp", &C::recover_on_unexpected, boolean(),
           "256B: an unexpected ALMP forces Recovery, besides being logged.");
}

Keys<power::Config> power_keys() {
  using C = power::Config;
  using enum C::Policy;
  return Keys<C>{}
      .add("l1_policy", &C::policy,
           choice<C::Policy>({{"off", kOff}, {"idle", kIdle}, {"predict", kPredict}}),
           "Link layers ask for L1 never; when idle; or when idle, and wake ahead of the next burst.")
      .add("l1_idle", &C::idle, duration(std::chrono::nanoseconds{1}, milliseconds{100}),
           "Without traffic, before a link layer asks for L1.")
      .add("l1_break_even", &C::break_even, duration({}, milliseconds{100}),
           "Hysteresis: a shorter sleep doubles the idle time, and a longer one halves it again.")
      .add("l1_wake_margin", &C::wake_margin, delay(), "To be awake ahead of a predicted burst.")
      .add("l0_power", &C::l0_watts, watts(), "Of one lane of one port, in L0 and in Recovery.")
      .add("l1_power", &C::l1_watts, watts(), "In L1, and of a lane that L0p has turned off.")
      .add("l2_power", &C::l2_watts, watts(), "In L2, and while the link is down.");
}

Keys<link::Config> port_keys() {
  using C = link::Config;
  using enum arbmux::Arbiter::Policy;
  return Keys<C>{}
      .add("latency", &C::latency, delay(),
           "Of a port, from the pins to the transaction layer and back. It is charged on reception.")
      .add("clock_crossing", &C::clock_crossing, delay(),
           "Between the clocks of the physical layer and the link layers. A port pays it once each way.")
      .add("credits", &C::credits, optional(integer(1, 1023), "128, or more on a long link"),
           "Receive buffers for each CXL.cachemem channel.")
      .add("retry_buffer", &C::retry_buffer, optional(integer(23, 255), "128, or more on a long link"),
           "68B: flits in the CXL.cachemem retry buffer.")
      .add("retry_timeout", &C::retry_timeout,
           optional(integer(1, 1'000'000), "4096, or two round trips if that is more"),
           "68B: flits sent while waiting for RETRY.Ack, before asking again.")
      .add("arbitration", &C::arbitration,
           choice<arbmux::Arbiter::Policy>(
               {{"weighted", kWeighted}, {"io", kIoFirst}, {"cachemem", kCacheMemFirst}}),
           "Between the link layers: by their weights, or with strict priority for one.")
      .add("io_weight", &C::io_weight, integer(0, 15), "Reset value of the ARB/MUX weight of CXL.io.")
      .add("cachemem_weight", &C::cachemem_weight, integer(0, 15),
           "Reset value of the ARB/MUX weight of CXL.cachemem.")
      .include(arbmux_keys(), &C::arbmux)
      .include(power_keys(), &C::power);
}

Keys<phy::RetimerConfig> retimer_keys() {
  using C = phy::RetimerConfig;
  return Keys<C>{}
      .add("cxl_aware", &C::cxl_aware, boolean(), "False: a retimer that knows only PCIe.")
      .add("sync_header_bypass", &C::sync_header_bypass, boolean(),
           "It can do without the sync header, if aware of CXL.")
      .add("flit_mode", &C::flit_mode, boolean(), "It supports Flit Mode, which the 256-byte formats need.")
      .add("rate", &C::rate, rate(), "Its highest rate, in GT/s.")
      .add("latency", &C::latency, delay(), "One way.");
}

Keys<phy::ChannelConfig> channel_keys() {
  using C = phy::ChannelConfig;
  return Keys<C>{}
      .add("ber", &C::ber, real(0, 0.5),
           "Of the channel: the chance that a bit is flipped, in either direction.")
      .add("burst_rate", &C::burst_rate, real(0, 0.5),
           "Of the channel: the chance that a burst of errors begins at a given bit of a flit.")
      .add("burst_length", &C::burst_length, integer(1, 4096), "Of such a burst, in bits along one lane.")
      .add("delay", &C::delay, delay(), "Of the channel: the flight time, one way.")
      .add("channel_max_rate", &C::max_rate, rate(),
           "Of the channel: the rate, in GT/s, above which nothing gets through.")
      .add("dead_lanes", &C::dead_lanes, lane_set(),
           "Lanes that are open both ways, by the Downstream Port's numbers.")
      .add("reversed", &C::reversed, boolean(), "The lanes that both ends have are wired in opposite order.")
      .add("common_clock", &C::common_clock, boolean(), "Both ends share a reference clock.")
      .add("retimers", &C::retimers,
           list(table(with_profile("retimer", retimer_keys())), 0, phy::kMaxRetimers,
                "up to two tables, as in [{ cxl_aware = true }]"),
           "The retimers on the channel, from the Downstream Port on.");
}

Type<std::vector<Reference>> two_parts() {
  auto type = list(name_of("a part"), 2, 2, R"(two names, as in ["cpu", "sw:0"])");
  type.show = [](const auto&) {
    return "required, but for a table that changes one link of a counted device";
  };
  return type;
}

Keys<Draft::Link> link_keys() {
  using C = Draft::Link;
  const auto end = Keys<End>{}.include(offer_keys(), &End::offer).include(port_keys(), &End::config);
  return Keys<C>{}
      .add("between", &C::between, two_parts(),
           "The host's side first. A port number, 0 to 255, may follow a colon; without one the lowest free "
           "port is taken. A counted device gets the links `NAME0`, `NAME1` and so on, on consecutive ports.")
      .include(end, &C::dsp, &C::usp)
      .add("dsp", &C::dsp, unlisted(table(end)),
           "Overrides any of the keys above, `between` apart, for the Downstream Port, on the host's side.")
      .add("usp", &C::usp, unlisted(table(end)), "The same for the Upstream Port, on the device's side.")
      .include(channel_keys(), &C::channel);
}

Keys<traffic::Config> source_keys() {
  using C = traffic::Config;
  using enum traffic::Pattern;
  const auto weight = integer<std::uint32_t>(0, 1'000'000'000);
  return Keys<C>{}
      .add("pattern", &C::pattern,
           choice<traffic::Pattern>({{"random", kRandom},
                                     {"sequential", kSequential},
                                     {"stride", kStride},
                                     {"zipf", kZipf},
                                     {"pointer_chase", kPointerChase}}),
           "How addresses are [picked from the footprint](workloads.md#patterns).")
      .add("stride", &C::stride, size(4, kPiB), "From one address of that pattern to the next.")
      .add("zipf_exponent", &C::zipf_exponent, real(0, 10),
           "The kth most popular line has the weight 1 / k to this power.")
      .add("requests", &C::requests, integer<std::uint64_t>(1, 1'000'000'000'000),
           "Of 64 bytes each, unless they are CXL.io's.")
      .add("reads", &C::reads, weight, "The weight of reads in the mix. The totals are exact, not drawn.")
      .add("writes", &C::writes, weight, "The weight of writes.")
      .add("outstanding", &C::outstanding, integer(1, host::kMaxOutstanding),
           "The most requests of this source in flight. A host's sources share its 65,536 tags.")
      .add("footprint", &C::footprint, optional(size(64, kPiB), "the whole region"),
           "The memory touched, spread evenly over the interleave sets.")
      .add("offered", &C::offered, bandwidth_limit(),
           "The load. Unlimited is as fast as `outstanding` allows.")
      .add("burst", &C::burst, optional(integer<std::uint64_t>(1, 1'000'000'000'000), "no pauses"),
           "Requests in each burst.")
      .add("burst_period", &C::burst_period, duration(std::chrono::nanoseconds{1}, std::chrono::seconds{1}),
           "From the start of one burst to the start of the next.")
      .add("burst_jitter", &C::burst_jitter, duration({}, std::chrono::seconds{1}),
           "Each period is longer by a random time up to this.");
}

Keys<Draft::Traffic> traffic_keys() {
  using C = Draft::Traffic;
  using enum traffic::Protocol;
  return Keys<C>{}
      .add("protocol", &C::protocol,
           choice<traffic::Protocol>({{"mem", kMem}, {"io", kIo}, {"cache", kCache}}),
           "CXL.mem, CXL.io or CXL.cache.")
      .add("region", &C::region, optional(name_of("a region"), "required for CXL.mem"),
           "Where the requests go.")
      .add("from", &C::from, optional(name_of("a host or a device"), "required for CXL.io and CXL.cache"),
           "Who makes the requests.")
      .add("to", &C::to, optional(name_of("a host or a device"), "the host of a device"),
           "Whose memory they go to, if to no region.")
      .include(source_keys(), &C::config)
      .include(trace_keys(), &C::trace)
      .include(traffic_io_keys(), &C::io)
      .include(traffic_cache_keys(), &C::cache);
}

}  // namespace

Expected<> read_link(const Node& table, Draft::Link& link) { return link_keys().read(table, link); }

Keys<Draft> scenario_keys() {
  using C = Draft;
  return Keys<C>{}
      .add("format", &C::format, integer(1, 1), "The version of this file format.")
      .add("seed", &C::seed, integer<std::uint64_t>(0, std::numeric_limits<std::int64_t>::max()),
           "The same scenario and seed give the same results.")
      .add("host", &C::hosts, named_tables(with_profile("host", host_keys())),
           "A host, with a root port for each of its links.")
      .add("switch", &C::switches, named_tables(with_profile("switch", switch_keys())),
           "A switch. Each link that it comes second in makes a virtual switch, for one host.")
      .add("device", &C::devices, named_tables(with_profile("device", device_keys())),
           "A device, on a switch or directly on a host.")
      .add(
          "link", &C::links, named_tables(link_keys()),
          "Two ports and the channel between them. A port's keys set both ends. Rate, width, flit format and "
          "features are offers: training finds what the two ends share.")
      .add("region", &C::regions, named_tables(region_keys()),
           "A range of a host's addresses, interleaved over devices.")
      .add("traffic", &C::traffic, named_tables(traffic_keys()),
           "A source of reads and writes. Every read is checked against what was written.")
      .add("fault", &C::faults, named_tables(fault_keys()),
           "Something that happens to a link, once: at a time, or on a trigger such as the third TS2.")
      .add("manager", &C::managers, named_tables(manager_keys()),
           "A [fabric manager](fm.md#in-a-scenario) on a host, which works in band while the traffic runs.");
}

}  // namespace flitlab::formats::scenario
