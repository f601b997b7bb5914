#include "formats/results.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

namespace flitlab::formats {
namespace {

using fabric::Results;
using Json = nlohmann::ordered_json;
using ::testing::HasSubstr;

Results sample() {
  const phy::Outcome outcome{
      .mode = phy::Mode::kCxlVh, .rate = phy::Rate::k32, .width = 8, .sync_header_bypass = true, .mem = true};
  using std::chrono::microseconds;
  const power::Usage usage{.state = power::WireState::kL1,
                           .residency = {microseconds{3}, {}, {}, microseconds{1}},
                           .wakes = 1,
                           .vlsms = {{{microseconds{2}, 4}, {microseconds{1}, 2}}},
                           .joules = 6e-6,
                           .waits = 2,
                           .total_wait = microseconds{3},
                           .longest_wait = microseconds{2}};
  return {
      .ok = false,
      .finished = true,
      .elapsed = std::chrono::microseconds{1500},
      .links = {{.name = "up",
                 .outcome = outcome,
                 .why = {"x8, not x16"},
                 .crc_errors = 1200,
                 .replays = 3,
                 .power = usage},
                {.name = "down"}},
      .traffic = {{.name = "load",
                   .reads = 2000,
                   .failed = 5,
                   .read_gb_per_s = 12.5,
                   .read_latency = {1, 2, 3, 4, 5}}},
      .devices = {{.name = "mem0", .reads = 2000}},
      .switches = {{"sw", {{"mem.tlb.hits", std::uint64_t{3}}, {"mem.tlb.miss_rate", 0.25}}}},
      .violations = {{"a.rule", "up", "too many"}},
      .problems = {"a queue waits"},
  };
}

TEST(ResultsJson, HasTheFieldsOfFormatOneInTheOrderOfTheScenario) {
  EXPECT_EQ(Json::parse(to_json(sample())).dump(1), Json::parse(R"({
    "format": 1, "ok": false, "finished": true, "elapsed_ns": 1500000.0,
    "links": {
      "up": {"state": "up", "mode": "cxl-vh", "flit": "68b", "rate": 32, "width": 8, "sync_header_bypass": true,
             "cache": false, "mem": true, "mld": false, "io_throttle": false, "nop_hint": 0, "why": ["x8, not x16"],
             "crc_errors": 1200, "fec_corrected": 0, "replays": 3, "recoveries": 0, "flits_256b": 0,
             "unexpected_almps": 0, "busy": {"down": 0.0, "up": 0.0},
             "power": {"state": "l1",
                       "residency_ns": {"l0": 3000.0, "l0p": 0.0, "recovery": 0.0, "l1": 1000.0, "l2": 0.0, "down": 0.0},
                       "wakes": 1, "io": {"asleep_ns": 2000.0, "wakes": 4}, "cachemem": {"asleep_ns": 1000.0, "wakes": 2},
                       "added_latency_ns": {"count": 2, "mean": 1500.0, "max": 2000.0},
                       "energy_uj": 6.0, "mean_w": 1.5}},
      "down": {"state": "down", "mode": null, "flit": null, "rate": null, "width": null, "sync_header_bypass": null,
               "cache": null, "mem": null, "mld": null, "io_throttle": null, "nop_hint": null, "why": [],
               "crc_errors": 0, "fec_corrected": 0, "replays": 0, "recoveries": 0, "flits_256b": 0,
               "unexpected_almps": 0, "busy": {"down": 0.0, "up": 0.0},
               "power": {"state": "down",
                         "residency_ns": {"l0": 0.0, "l0p": 0.0, "recovery": 0.0, "l1": 0.0, "l2": 0.0, "down": 0.0},
                         "wakes": 0, "io": {"asleep_ns": 0.0, "wakes": 0}, "cachemem": {"asleep_ns": 0.0, "wakes": 0},
                         "added_latency_ns": {"count": 0, "mean": 0.0, "max": 0.0}, "energy_uj": 0.0, "mean_w": 0.0}}},
    "traffic": {
      "load": {"reads": 2000, "writes": 0, "failed": 5, "data_errors": 0, "read_gb_per_s": 12.5, "write_gb_per_s": 0.0,
               "read_latency_ns": {"mean": 1.0, "p50": 2.0, "p99": 3.0, "p999": 4.0, "max": 5.0},
               "write_latency_ns": {"mean": 0.0, "p50": 0.0, "p99": 0.0, "p999": 0.0, "max": 0.0}}},
    "limits": [], "devices": {"mem0": {"reads": 2000, "writes": 0}},
    "hosts": {}, "switches": {"sw": {"mem": {"tlb": {"hits": 3, "miss_rate": 0.25}}}}, "managers": {},
    "deviations": [],
    "violations": [{"rule": "a.rule", "where": "up", "message": "too many"}],
    "problems": ["a queue waits"]})")
                                                        .dump(1));
}

TEST(ResultsJson, EmptySectionsKeepTheirType) {
  const Json document = Json::parse(to_json({}));
  EXPECT_EQ(document.at("traffic"), Json::object());
  EXPECT_EQ(document.at("violations"), Json::array());
}

TEST(ResultsText, ShowsEachFigureAndEachFailure) {
  EXPECT_EQ(to_text(sample()),
            R"(Link  State  Mode    Flit  Bypass  GT/s  Width  CRC errors  Replays  Recoveries
up    up     cxl-vh  68b   yes       32     x8       1,200        3           0
down  down   -       -     -          -      -           0        0           0

up: x8, not x16

Power     L0   L0p  Recovery     L1    L2  Wakes  Waits  Mean ns     Max  Energy uJ  Mean W
up     75.0%  0.0%      0.0%  25.0%  0.0%      1      2   1500.0  2000.0        6.0   1.500

Traffic         Completed   GB/s  Mean ns  p50  p99  p99.9  Max
load     reads      2,000  12.50      1.0  2.0  3.0    4.0  5.0

Device  Reads  Writes
mem0    2,000       0

Link down: down
Failed requests: 5 of load
Violation of a.rule at up: too many
Problem: a queue waits

FAILED after 1.5 ms of simulated time
)");
}

TEST(ResultsText, ShowsARuleOnceForEachPlace) {
  Results results = sample();
  results.violations = {{"a.rule", "up", "first"}, {"a.rule", "up", "second"}, {"a.rule", "down", "third"}};
  EXPECT_THAT(to_text(results),
              HasSubstr("at up: first\nViolation of a.rule at down: third\n1 more violation,"));
}

TEST(Results, NoNameReachesTheTerminalAsAnEscape) {
  Results results = sample();
  results.links[0].name = results.traffic[0].name = results.problems[0] = "\x1b[2J\xc2\x9b\xff";
  for (const std::string& output : {to_text(results), to_json(results)}) {
    EXPECT_EQ(output.find_first_of("\x1b\x9b\xff"), std::string::npos);
    EXPECT_THAT(output, HasSubstr("[2J"));
  }
}

}  // namespace
}  // namespace flitlab::formats
