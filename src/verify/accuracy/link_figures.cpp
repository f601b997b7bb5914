// What the standards fix, and what follows from them by counting. Nothing here is fitted but the device of
// latency_targets().

#include <fmt/core.h>

#include <array>

#include "link/phy/timing.h"
#include "verify/accuracy/meters.h"
#include "verify/accuracy/sections.h"
#include "wire/slots68.h"

namespace flitlab::accuracy {
namespace {

using wire::Rate;
using Unit = wire::Framing::Unit;

constexpr const char* kNoBypass = " link.up.sync_header_bypass=false";
constexpr const char* kUncached = "traffic.t.read_as=RdCurr";
constexpr const char* kAt64 = " link.up.rate=64 link.up.flit=256b";

std::string saturating(const std::string& keys) {
  return kToMemory +
         ("device.mem.bandwidth=unlimited traffic.t.requests=50000 traffic.t.outstanding=1024 " + keys);
}

std::string cached(const std::string& keys) {
  return "device.mem.type=1 device.mem.cache_size=64KiB traffic.t.protocol=cache traffic.t.from=mem "
         "traffic.t.pattern=sequential traffic.t.requests=30000 "
         "traffic.t.outstanding=512 " +
         keys;
}

Figure given(std::string name, std::string_view unit, Published theirs, std::optional<double> ours) {
  return {std::move(name), unit, theirs, ours, kExact, Basis::kGiven};
}

/// Of the raw rate, what sync headers and SKPs leave on 16 lanes.
double data_share(Rate rate, wire::Framing framing) {
  const phy::Frame frame = phy::frame(rate, framing, 16);
  return nanoseconds(128 * phy::bit_time(rate) * frame.data_blocks) / nanoseconds(frame.length);
}

void add_skp_spacings(std::vector<Figure>& figures) {
  constexpr std::array<double, 6> kFlits{748, 374, 187, 93, 46, 23};
  for (const Rate rate : {Rate::k64, Rate::k32}) {
    for (unsigned step = 0; step < 5; ++step) {
      const unsigned width = 16U >> step;
      const unsigned flits = phy::frame(rate, {Unit::kFlit256}, width).data_blocks * width / 16;
      figures.push_back(given(fmt::format("SKP spacing, 256B, {} GT/s, x{}", gigatransfers(rate), width),
                              "flits", exactly(kFlits[step + (rate == Rate::k64 ? 0 : 1)]), flits));
    }
  }
  figures.push_back(given("SKP spacing with SRIS, 64 GT/s, x1 to x16", "flits", {4, 74}, std::nullopt));
  figures.push_back(given("SKP spacing with SRIS, 32 GT/s, x1 to x16", "flits", {2, 37}, std::nullopt));
}

}  // namespace

Section overheads() {
  std::vector<Figure> figures;
  for (const auto& [rate, raw_rate] : {std::pair{Rate::k16, 32.0}, {Rate::k32, 64.0}, {Rate::k64, 128.0}}) {
    figures.push_back(given(fmt::format("Raw rate, x16, {} GT/s", gigatransfers(rate)), "GB/s",
                            exactly(raw_rate), 2 / nanoseconds(phy::bit_time(rate))));
  }
  figures.push_back(given("SKP spacing, 68B, bypass", "blocks", exactly(340),
                          phy::frame(Rate::k32, {Unit::kFlit68, true}).data_blocks));
  figures.push_back(given("SKP spacing, 68B, no bypass", "blocks", {370, 375},
                          phy::frame(Rate::k32, {Unit::kFlit68}).data_blocks));
  add_skp_spacings(figures);
  const phy::Frame fastest = phy::frame(Rate::k64, {Unit::kFlit256}, 16);
  const Duration skp = fastest.length - fastest.data_blocks * phy::block_time(Rate::k64);
  figures.push_back(given("SKP length, 64 GT/s", "bytes", exactly(40),
                          nanoseconds(skp) / nanoseconds(8 * phy::bit_time(Rate::k64))));
  using enum wire::Channel;
  for (const auto& [channel, most] :
       {std::pair{kM2sReq, 2.0}, {kM2sRwd, 1.0}, {kS2mNdr, 2.0}, {kS2mDrs, 3.0}})
    figures.push_back(given(fmt::format("Most {} in a 68B flit", name(channel)), "", exactly(most),
                            wire::kMostPerFlit[raw(channel)]));
  figures.push_back(given("Share for slots, 68B, bypass", "", exactly(0.9384),
                          data_share(Rate::k32, {Unit::kFlit68, true}) * 64 / 68));
  figures.push_back(given("Share for slots, 68B, no bypass", "", exactly(0.9242),
                          data_share(Rate::k32, {Unit::kFlit68}) * 64 / 68));
  figures.push_back(
      given("Share for flits, 256B, 64 GT/s", "", exactly(0.9967), data_share(Rate::k64, {Unit::kFlit256})));
  figures.push_back(
      {"Flit errors after FEC, bursts at 1e-6", "", at_most(3e-5),
       flit_error_rate(rig(saturating("link.up.burst_rate=1e-6 traffic.t.requests=300000 traffic.t.writes=1 "
                                      "traffic.t.footprint=1MiB") +
                           kAt64))});
  return {"Overheads of a link", "CXL 2.0 and 3.2, PCIe 6.2", figures};
}

Section cachemem_bandwidth() {
  struct Row {
    const char* name;
    std::string keys;
    unsigned ways;  // That carry data.
    double with_bypass;
    double without;
  };
  std::vector<Figure> figures;
  for (const Row& row :
       {Row{"CXL.mem reads", saturating(""), 1, 53.39, 52.58},
        Row{"CXL.mem 1:1, each way", saturating("traffic.t.writes=1"), 2, 40.04, 39.43},
        Row{"CXL.cache reads", cached(kUncached), 1, 56.53, 55.67},
        Row{"CXL.cache writes", cached("traffic.t.reads=0 traffic.t.writes=1"), 1, 40.04, 39.43}}) {
    const auto measure = [&](const std::string& keys) {
      return row.ways == 1 ? steady_gb_per_s(rig(keys)) : gb_per_s(rig(keys)) / row.ways;
    };
    const double ours = measure(row.keys);
    figures.push_back({fmt::format("{}, 68B", row.name), "GB/s", exactly(row.with_bypass), ours});
    figures.push_back({fmt::format("{}, 68B, no bypass", row.name), "GB/s", exactly(row.without),
                       measure(row.keys + kNoBypass)});
    figures.push_back({fmt::format("{}, 68B, efficiency", row.name), "%", {60, 90}, 100 * ours / 64});
  }
  figures.push_back(
      {"CXL.mem reads, 68B, x8", "GB/s", exactly(26.69), gb_per_s(rig(saturating("link.up.width=8")))});
  figures.push_back({"CXL.mem reads, 68B, MDH Disable", "GB/s", exactly(48.05),
                     gb_per_s(rig(saturating("")), /*multi_data_header=*/false)});
  figures.push_back(
      {.name = "CXL.cache reads, 256B, 64 GT/s",
       .unit = "GB/s",
       .theirs = exactly(111.6),
       .ours = steady_gb_per_s(rig(cached(kUncached) + kAt64)),
       .miss =
           "theirs leaves no slot for the data headers that the H slot cannot hold, and 110.7 is the limit"});
  figures.push_back(
      {"The same by our count, with data headers", "GB/s", exactly(110.7), figures.back().ours});
  return {"CXL.mem and CXL.cache, x16 at 32 GT/s", "slot counting", figures};
}

Section io_bandwidth() {
  constexpr std::array<std::pair<const char*, const char*>, 4> kModes{
      {{"PCIe, 32 GT/s", " link.up.usp.cxl=false"},
       {"68B", ""},
       {"68B, no bypass", kNoBypass},
       {"256B, 64 GT/s", kAt64}}};
  constexpr std::array<std::pair<unsigned, std::array<double, 4>>, 3> kCounted{
      {{4, {9.0, 8.6, 8.5, 23.5}}, {64, {45.7, 43.7, 43.0, 94.1}}, {256, {57.5, 54.9, 54.1, 110.7}}}};
  std::vector<Figure> figures;
  for (const auto& [payload, counted] : kCounted) {
    for (std::size_t mode = 0; mode < kModes.size(); ++mode) {
      const std::string keys = fmt::format(
          "traffic.t.protocol=io traffic.t.from=mem traffic.t.reads=0 traffic.t.writes=1 "
          "traffic.t.outstanding=512 "
          "traffic.t.payload={} traffic.t.requests={}{}",
          payload, 1'000'000 / (payload + 20), kModes[mode].second);
      figures.push_back({fmt::format("{} B, {}", payload, kModes[mode].first), "GB/s", exactly(counted[mode]),
                         steady_gb_per_s(rig(keys))});
    }
  }
  return {"CXL.io writes, x16", "byte counting", figures};
}

Section latency_targets() {
  using enum wire::Channel;
  const std::string one = " traffic.t.outstanding=1 traffic.t.requests=500";
  const std::string read = kToMemory + ("device.mem.profile=estimate" + one);
  const std::string write = read + " traffic.t.reads=0 traffic.t.writes=1";
  const std::string pull = cached("traffic.t.reads=0 traffic.t.writes=1 traffic.t.write_as=WrInv" + one);
  // The device drops lines without a word, so the host's writes snoop it in vain.
  const std::string snoop = cached(
      "device.mem.cache_size=512B device.mem.clean_eviction=silent traffic.t.read_as=RdShared "
      "traffic.t.footprint=32KiB "
      "traffic.h.protocol=cache traffic.h.from=cpu traffic.h.reads=0 traffic.h.writes=1 "
      "traffic.h.footprint=32KiB "
      "traffic.h.outstanding=1 traffic.h.requests=500 traffic.h.offered=100MB/s" +
      one);

  std::vector<Figure> figures;
  for (const bool fast : {false, true}) {
    const auto add = [&](const char* what, double most, const std::string& keys, wire::Channel question,
                         wire::Channel answer) {
      figures.push_back({fmt::format("{}, {}", what, fast ? "256B, 64 GT/s" : "68B"), "ns", at_most(most),
                         pin_to_pin_ns(rig(keys + (fast ? kAt64 : "")), question, answer), kTight,
                         is_mem(question) ? Basis::kFitted : Basis::kPredicted});
    };
    add("MemRd to MemData", 80, read, kM2sReq, kS2mDrs);
    add("MemWr to Cmp", 40, write, kM2sRwd, kS2mNdr);
    add("Snoop miss to response", fast ? 90 : 50, snoop, kH2dReq, kD2hRsp);
    add("WritePull to data", fast ? 65 : 40, pull, kH2dRsp, kD2hData);
  }
  figures.push_back({"BISnp to BIRsp", "ns", at_most(90)});
  figures.push_back({"Flit received to Ack sent, 68B", "ns", at_most(65),
                     ack_ns(rig(saturating("traffic.t.writes=1 traffic.t.requests=5000")))});
  figures.push_back({"Credit received to flit sent, 64 GT/s", "ns", at_most(50),
                     credit_ns(rig(saturating("link.up.usp.credits=8 traffic.t.requests=1000") + kAt64))});
  const double retimed = idle_ns(rig(kToMemory + std::string{"link.up.retimers=[{profile='slowest'}]"}));
  figures.push_back({"The slowest retimer, each way", "ns", exactly(64),
                     (retimed - idle_ns(rig(kToMemory))) / 2, kTight, Basis::kGiven});
  return {"Latency targets, pin to pin", "CXL 2.0 and 3.2 chapter 13, PCIe 6.2 Table 4-66", figures};
}

}  // namespace flitlab::accuracy
