// §14.6: the physical layer's training and negotiation.

#include <algorithm>

#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

using wire::Rate;
using wire::TrainingSet;

bool is_modified(const TrainingSet& set, Rate /*rate*/) { return set.modified.has_value(); }

/// IO_Enabled, and Cache_Enabled or Mem_Enabled.
bool runs_cxl(const Registers& port) {
  const std::uint32_t status = port.flex_bus_status();
  return port.link_active() && has_bit(status, 1) && (has_bit(status, 0) || has_bit(status, 2));
}

/// Of the one data stream that each port has begun since the mark.
void expect_null_flit_exchange(Trial& trial, const Analyzer& analyzer) {
  for (const Direction way : kWays) {
    const std::vector<Instant> heard = analyzer.streams(opposite(way));
    const Instant l0 = analyzer.entered(way, events::LtssmState::kL0);
    if (!trial.expect(analyzer.streams(way).size() == 1 && heard.size() == 1 && l0 != kNever, "{} reaches L0",
                      sender(way)))
      return;
    const events::SignalSent stream = analyzer.signals(way).back();
    const Instant first_null = heard.front() + stream.period;
    trial.expect(stream.signal.framing.unit == wire::Framing::Unit::kFlit68 &&
                     analyzer.flit(way, wire::Protocol::kAlmp, stream.at) >= l0,
                 "{} sends NULL flits until L0", sender(way));
    trial.expect(l0 >= first_null + 3 * stream.period, "{} has received 4 NULL flits by then", sender(way));
    trial.expect(l0 >= std::max(stream.at, first_null) + 8 * stream.period,
                 "{} has by then sent 8 NULL flits since it received one", sender(way));
  }
}

void idle_to_l0(Trial& trial) {
  for (const unsigned rate : {8U, 16U, 32U}) {
    trial.begin_case(fmt::format("{} GT/s", rate));
    Bench bench{trial, kDirect, {fmt::format("link.dut.rate={}", rate)}};
    bench.mark();
    Software{bench}.port().retrain_link();
    bench.settle();
    expect_null_flit_exchange(trial, bench.analyzer());
  }
}

void drift_buffer(Trial& trial) { trial.skip("The model has no drift buffer."); }

enum class LinkMode : std::uint8_t { kNotCxl, kRcd, kVh };

/// A row of Table 14-3 or 14-4. Rows that differ only in which end is the DUT are one.
struct Pairing {
  std::string_view name;
  std::string_view topology;
  std::string_view link;
  std::string_view end_without_vh;
  LinkMode trained{};
  std::optional<LinkMode> hot_added;
};
constexpr auto kPairings = std::to_array<Pairing>({
    {"host and switch", kSwitched, "sw", "", LinkMode::kVh, LinkMode::kVh},
    {"RCH and switch", kSwitched, "sw", "dsp", LinkMode::kNotCxl, std::nullopt},
    {"switch and endpoint", kSwitched, "dut", "", LinkMode::kVh, LinkMode::kVh},
    {"switch and eRCD", kSwitched, "dut", "usp", LinkMode::kRcd, LinkMode::kNotCxl},
    {"host and endpoint", kDirect, "dut", "", LinkMode::kVh, LinkMode::kVh},
    {"host and eRCD", kDirect, "dut", "usp", LinkMode::kRcd, LinkMode::kNotCxl},
    {"RCH and endpoint", kDirect, "dut", "dsp", LinkMode::kRcd, std::nullopt},
});

Settings offers(const Pairing& pairing, std::string more) {
  Settings settings{std::move(more)};
  if (!pairing.end_without_vh.empty())
    settings.push_back(fmt::format("link.{}.{}.vh=false", pairing.link, pairing.end_without_vh));
  return settings;
}

Registers downstream_port(Bench& bench, const Pairing& pairing) {
  return Software{bench}.port(pairing.topology == kSwitched && pairing.link == "dut" ? host::Path{0, 1}
                                                                                     : host::Path{0});
}

void expect_mode(Bench& bench, const Pairing& pairing, LinkMode wanted) {
  constexpr auto kModes =
      std::to_array<std::string_view>({"not in CXL mode", "in RCD mode", "in CXL VH mode"});
  const Registers port = downstream_port(bench, pairing);
  const LinkMode mode = !runs_cxl(port)                      ? LinkMode::kNotCxl
                        : has_bit(port.flex_bus_status(), 5) ? LinkMode::kVh
                                                             : LinkMode::kRcd;
  bench.trial().expect(bench.analyzer(pairing.link).training_set(Direction::kUp, is_modified) != kNever,
                       "the ports negotiate");
  bench.trial().expect(mode == wanted, "the link is {}, but it is {}", kModes[raw(wanted)],
                       kModes[raw(mode)]);
}

void initialization_resolution(Trial& trial) {
  for (const Pairing& pairing : kPairings) {
    for (const bool retimers : {false, true}) {
      trial.begin_case(fmt::format("{}{}", pairing.name, retimers ? ", with retimers" : ""));
      Bench bench{
          trial, pairing.topology,
          offers(pairing, fmt::format("link.{}.retimers=[{}]", pairing.link, retimers ? "{}, {}" : ""))};
      expect_mode(bench, pairing, pairing.trained);
      if (!retimers || pairing.trained == LinkMode::kNotCxl) continue;
      const Registers port = downstream_port(bench, pairing);
      const std::uint32_t received = port.read(port.dvsec(7) + 0x10);
      trial.expect(has_bit(received, 12) && has_bit(received, 14),
                   "the Modified TS1 arrive with bits 12 and 14 set");
      trial.expect(has_bit(port.flex_bus_status(), 3), "Sync Header Bypass is enabled");
    }
  }
}

void hot_add_resolution(Trial& trial) {
  for (const Pairing& pairing : kPairings) {
    if (!pairing.hot_added) continue;
    trial.begin_case(pairing.name);
    Bench bench{trial, pairing.topology,
                offers(pairing, armed("plug", fmt::format(R"(kind = "hot_add", link = "{}", at = "1ms")",
                                                          pairing.link)))};
    trial.expect(!downstream_port(bench, pairing).link_active(), "the slot starts empty");
    bench.trigger();
    bench.settle();
    expect_mode(bench, pairing, *pairing.hot_added);
  }
}

void speed_advertisement(Trial& trial) {
  for (const unsigned rate : {8U, 16U, 32U}) {
    trial.begin_case(fmt::format("ports of {} GT/s", rate));
    Bench bench{trial, kDirect, {fmt::format("link.dut.rate={}", rate)}};
    for (const Direction way : kWays) {
      const std::vector<Instant> streams = bench.analyzer().streams(way);
      const Instant less = bench.analyzer().training_set(
          way, [](const TrainingSet& set, Rate) { return set.top_rate < Rate::k32; });
      trial.expect(!streams.empty() && less > streams.front(),
                   "{} advertises 32 GT/s until Configuration.Idle", sender(way));
    }
    trial.expect(runs_cxl(Software{bench}.port()), "the link comes up in CXL mode");
  }
}

void degradation(Trial& trial) {
  Bench bench{trial, kDirect, {armed("worse", R"(kind = "cap_rate", rate = 16)")}};
  const Registers port = Software{bench}.port();
  trial.expect(bits(port.link_status(), 3, 0) == 5, "the link trains to 32 GT/s");
  bench.mark();
  bench.trigger();
  bench.settle();

  const unsigned speed = bits(port.link_status(), 3, 0);
  trial.expect(speed == 3 || speed == 4, "the link runs at 8 or 16 GT/s, but Current Link Speed is {}",
               speed);
  trial.expect(bench.analyzer().training_set(Direction::kDown, is_modified) == kNever,
               "it does not negotiate again");
  trial.expect(runs_cxl(port), "it stays in CXL mode");
  bench.run("mem");
  bench.expect_no_errors();
}

void degradation_below_8(Trial& trial) {
  Bench bench{trial, kDirect, {armed("worse", R"(kind = "cap_rate", rate = 5)")}};
  const Analyzer& analyzer = bench.analyzer();
  const Registers port = Software{bench}.port();
  trial.expect(runs_cxl(port), "the link trains in CXL mode");
  bench.mark();
  bench.trigger();
  bench.settle();

  const Instant slower = analyzer.training_set(Direction::kDown, [](const TrainingSet& set, Rate rate) {
    return rate < Rate::k8 && set.link != wire::kPad;
  });
  trial.expect(slower < analyzer.polling(), "the link goes below 8 GT/s in Recovery");
  trial.expect(analyzer.polling() != kNever, "it then goes through Detect");
  trial.expect(!runs_cxl(port), "it does not stay in CXL mode");
}

void failed_link_up(Trial& trial) {
  Bench bench{
      trial, kDirect, {armed("plug", R"(kind = "hot_add", at = "1ms")"), "link.dut.channel_max_rate=5"}};
  const Analyzer& analyzer = bench.analyzer();
  bench.trigger();
  bench.await("the link reaches L0 at 2.5 GT/s", [&] { return !analyzer.streams(Direction::kDown).empty(); });
  trial.expect(analyzer.training_set(Direction::kUp, is_modified) != kNever, "CXL is negotiated");
  bench.mark();
  bench.settle();

  const Instant faster =
      analyzer.training_set(Direction::kDown, [](const TrainingSet&, Rate rate) { return rate >= Rate::k8; });
  trial.expect(faster < analyzer.polling() && analyzer.polling() != kNever,
               "it tries a higher speed, and goes back to Detect");
  trial.expect(
      analyzer.flit(Direction::kDown, wire::Protocol::kAlmp) == kNever && !runs_cxl(Software{bench}.port()),
      "training does not complete in CXL mode");
}

void flit_mode_initialization(Trial& trial, bool latency_optimized) {
  Bench bench{
      trial,
      kDirect,
      {"link.dut.rate=64", latency_optimized ? R"(link.dut.flit="256b-lopt")" : R"(link.dut.flit="256b")"}};
  const Software software{bench};
  const Registers port = software.port();
  trial.expect(runs_cxl(port) && bits(port.link_status(), 3, 0) == 6,
               "the link trains to L0 in CXL mode at 64 GT/s");
  trial.expect(has_bit(port.read(port.dvsec(7) + 0x0C), 13) == latency_optimized,
               "Latency_Optimized_256B_Flit_Enable is {:d}", latency_optimized);
  for (const Registers& end : {port, software.device()}) {
    trial.expect(has_bit(end.read(end.express() + 0x30), 26), "Flit Mode Status is set");
    trial.expect(bits(end.flex_bus_status(), 2, 1) == 0b11, "IO_Enabled and Mem_Enabled are set");
    trial.expect(has_bit(end.flex_bus_status(), 13) == latency_optimized,
                 "Latency_Optimized_256B_Flit_Enabled is {:d}", latency_optimized);
  }
}

}  // namespace

Tests training_tests() {
  return {
      {"14.6.1.7", "Idle to L0", idle_to_l0,
       "From Recovery.Idle. The model passes Configuration.Idle below 8 GT/s, where there are no NULL "
       "flits."},
      {"14.6.2", "Drift buffer", drift_buffer},
      {"14.6.5", "Resolution of link initialization", initialization_resolution,
       "An eRCD below a switch must reach RCD mode, as in CXL 2.0. The table of CXL 3.1 says VH mode, which "
       "no eRCD has."},
      {"14.6.6", "Resolution of link initialization on hot-add", hot_add_resolution},
      {"14.6.7", "Speed advertisement", speed_advertisement},
      {"14.6.8", "Speed degradation in CXL mode", degradation},
      {"14.6.9", "Speed degradation below 8 GT/s", degradation_below_8},
      {"14.6.10.2", "Failed link-up in CXL mode", failed_link_up},
      {"14.6.11", "Initialization in standard 256B flit mode",
       [](Trial& trial) { flit_mode_initialization(trial, false); }},
      {"14.6.12", "Initialization in latency-optimized 256B flit mode",
       [](Trial& trial) { flit_mode_initialization(trial, true); }},
  };
}

}  // namespace flitlab::compliance
