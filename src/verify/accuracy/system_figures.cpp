// Whole systems, built from profiles.

#include <fmt/core.h>

#include <array>

#include "verify/accuracy/meters.h"
#include "verify/accuracy/sections.h"

namespace flitlab::accuracy {
namespace {

using enum Basis;

/// The measured devices all have eight lanes.
fabric::Description profiled(std::string_view host, std::string_view device, std::string_view more = "",
                             std::string_view sw = "") {
  std::string keys =
      fmt::format("{}device.mem.profile={} traffic.t.requests=30000 traffic.t.outstanding=1024 {}", kToMemory,
                  device, more);
  if (!host.empty()) keys += fmt::format(" host.cpu.profile={}", host);
  if (!sw.empty()) keys += fmt::format(" switch.sw.profile={}", sw);
  if (device != "estimate") keys += sw.empty() ? " link.up.width=8" : " link.down.width=8";
  return rig(keys, !sw.empty());
}

Figure compared(std::string name, std::string_view unit, Published theirs, double ours, Basis basis) {
  return {std::move(name), unit, theirs, ours, basis == kFitted ? kTight : kLoose, basis};
}

fabric::Description two_vistaras(std::string_view more) {
  return profiled("turin", "measured", fmt::format("device.mem.count=2 traffic.t.requests=60000 {}", more));
}

}  // namespace

Section idle_systems() {
  const double direct = idle_ns(profiled("measured", "measured"));
  const double switched = idle_ns(profiled("measured", "measured", "", "measured"));
  return {
      "Idle latency from load to use, and peaks",
      "Das Sharma et al., PolarCXLMem, Octopus, Melody, all at second hand",
      {compared("Estimate, direct", "ns", exactly(170), idle_ns(profiled("estimate", "estimate")), kFitted),
       compared("Estimate, one switch", "ns", exactly(250),
                idle_ns(profiled("estimate", "estimate", "", "estimate")), kFitted),
       compared("PolarCXLMem, direct", "ns", exactly(265), direct, kPredicted),
       compared("PolarCXLMem, added by the switch", "ns", exactly(284), switched - direct, kFitted),
       compared("PolarCXLMem, one switch", "ns", exactly(549), switched, kFitted),
       compared("Octopus, direct", "ns", {230, 270}, direct, kPredicted),
       compared("Octopus, one switch", "ns", {490, 600}, switched, kPredicted),
       compared("Melody's CXL-A", "ns", exactly(214), idle_ns(profiled("melody", "asic")), kFitted),
       compared("Melody's CXL-A, peak", "GB/s", exactly(24), gb_per_s(profiled("melody", "asic")), kFitted),
       compared("Melody's CXL-C", "ns", exactly(394), idle_ns(profiled("melody", "fpga")), kFitted),
       compared("Melody's CXL-C, peak", "GB/s", exactly(18), gb_per_s(profiled("melody", "fpga")), kFitted)}};
}

Section vistara() {
  const auto peak = [](unsigned reads, unsigned writes, std::string_view more = "") {
    return gb_per_s(
        two_vistaras(fmt::format("traffic.t.reads={} traffic.t.writes={} {}", reads, writes, more)));
  };
  constexpr std::string_view kLinksAlone =
      "device.mem.bandwidth=unlimited device.mem.bank_busy=0ns device.mem.turnaround=0ns "
      "device.mem.refresh=0ns host.cpu.mem_latency=0ns";
  std::vector<Figure> figures{compared("Idle", "ns", exactly(250), idle_ns(two_vistaras("")), kFitted),
                              compared("Peak, reads", "GB/s", exactly(48), peak(1, 0), kFitted),
                              compared("Peak, 3:1", "GB/s", exactly(41), peak(3, 1), kPredicted),
                              compared("Peak, 2:1", "GB/s", exactly(42), peak(2, 1), kFitted),
                              compared("Peak, 1:1", "GB/s", exactly(42), peak(1, 1), kPredicted),
                              {"The links alone, reads", "GB/s", exactly(53.4), peak(1, 0, kLinksAlone)},
                              {"The links alone, 1:1", "GB/s", exactly(80), peak(1, 1, kLinksAlone)}};
  // The paper does not say of which peak its loads are shares, so both readings stand here.
  constexpr std::array<std::pair<unsigned, double>, 3> kLoaded{{{10, 269}, {30, 292}, {60, 372}}};
  for (const double whole : {76.8, 48.0}) {
    for (const auto& [percent, theirs] : kLoaded) {
      const double load = whole * percent / 100;
      Figure& figure = figures.emplace_back(
          compared(fmt::format("Reads at {}% of {} GB/s", percent, whole), "ns", exactly(theirs),
                   read_ns(two_vistaras(fmt::format("traffic.t.offered={:.2f}GB/s", load))), kPredicted));
      if (load > 0.8 * 48) figure.tolerance.reset();
      if (whole == 48 && percent > 10)
        figure.miss = "read so, latency rises sooner than a queue at the media explains";
    }
  }
  figures.push_back({"The ASIC without its DRAM", "ns", exactly(50)});
  figures.push_back({"The host's own DRAM, idle to 60%", "ns", {130, 234}});
  return {"Two Vistara devices at x8", "Gholkar et al., Tables II to VI", figures};
}

Section mess_curves() {
  struct Point {
    unsigned writes;  // For each read.
    double load;
    double latency;
    Basis basis = kPredicted;
  };
  constexpr auto kPoints = std::to_array<Point>({{0, 0.32, 107.4, kFitted},
                                                 {0, 6.40, 108.5},
                                                 {0, 12.80, 109.8},
                                                 {0, 18.28, 112.1, kFitted},
                                                 {0, 23.69, 117.0},
                                                 {0, 25.59, 123.4},
                                                 {0, 26.65, 135.9},
                                                 {1, 0.32, 107.4},
                                                 {1, 6.40, 110.4},
                                                 {1, 12.80, 114.7},
                                                 {1, 18.28, 119.3, kFitted},
                                                 {1, 23.69, 123.8},
                                                 {1, 25.59, 125.6},
                                                 {1, 26.65, 126.6},
                                                 {1, 31.98, 132.8},
                                                 {1, 37.62, 144.4}});
  constexpr std::array kPeaks{26.76, 40.02};
  constexpr std::array kMixes{"Reads", "1:1"};
  std::vector<Figure> figures;
  for (const auto& [writes, load, latency, basis] : kPoints) {
    const std::string keys =
        fmt::format("traffic.t.writes={} traffic.t.offered={}GB/s traffic.t.requests=20000", writes, load);
    Figure& figure =
        figures.emplace_back(compared(fmt::format("{} at {:.2f} GB/s", kMixes[writes], load), "ns",
                                      exactly(latency), read_ns(profiled("", "micron", keys)), basis));
    if (load > 0.8 * kPeaks[writes]) figure.tolerance.reset();
  }
  for (const unsigned writes : {0U, 1U}) {
    // The profile has so many channels that its media do not limit the mix.
    figures.push_back({fmt::format("{}, peak", kMixes[writes]), "GB/s", exactly(kPeaks[writes]),
                       gb_per_s(profiled("", "micron", fmt::format("traffic.t.writes={}", writes))), kTight,
                       writes == 0 ? kPredicted : kFitted});
  }
  return {"Loaded latency of a simulated device at x8", "the Mess simulator's data", figures};
}

}  // namespace flitlab::accuracy
