// §14.5.10: L0p.

#include <algorithm>

#include "verify/compliance/software.h"
#include "verify/compliance/topologies.h"

namespace flitlab::compliance {
namespace {

constexpr const char* kFlit256 = R"(link.dut.flit="256b")";
constexpr const char* kSlowTraffic = R"(traffic.mem.offered="200MB/s")";  // It lasts for 190 us.

std::string needs_width(std::string_view port, unsigned width, std::string_view at) {
  return armed(fmt::format("{}_x{}", port, width),
               fmt::format(R"(kind = "request", port = "{}", width = {}, at = "{}")", port, width, at));
}

void expect_answer(Trial& trial, const Analyzer& analyzer, unsigned asked, unsigned answered) {
  const Instant request =
      analyzer.almp(Direction::kDown, encode(wire::L0pAlmp{.request = true, .width = asked}));
  const Instant answer = analyzer.almp(Direction::kUp, encode(wire::L0pAlmp{.width = answered}));
  trial.expect(request < answer && answer != kNever, "the request for x{} gets {}", asked,
               asked == answered ? "an ACK" : "a NAK");
}

void expect_width(Bench& bench, unsigned width) {
  Trial& trial = bench.trial();
  const unsigned shown = bits(Software{bench}.port().link_status(), 9, 4);
  trial.expect(shown == width, "Negotiated Link Width is x{}, but it is x{}", width, shown);
  for (const Direction way : kWays) {
    const std::vector<Analyzer::Flit> flits = bench.analyzer().flits(way);
    trial.expect(!flits.empty() && flits.back().lanes == width, "{} sends on {} lanes", sender(way), width);
  }
  trial.expect(bench.analyzer().retrains() == 0, "the link does not retrain");
}

void l0p_ack(Trial& trial) {
  Bench bench{trial,
              kDirect,
              {kFlit256, kSlowTraffic, needs_width("dsp", 1, "10us"), needs_width("dsp", 16, "100us")}};
  bench.mark();
  bench.trigger();
  bench.start("mem");
  bench.pass(90us);
  expect_answer(trial, bench.analyzer(), 1, 1);
  expect_width(bench, 1);
  bench.settle();
  expect_answer(trial, bench.analyzer(), 16, 16);
  expect_width(bench, 16);
  bench.expect_no_errors();
}

void l0p_nak(Trial& trial) {
  Bench bench{
      trial, kDirect, {kFlit256, kSlowTraffic, needs_width("usp", 16, "0ns"), needs_width("dsp", 4, "10us")}};
  bench.mark();
  bench.trigger();
  bench.run("mem");
  expect_answer(trial, bench.analyzer(), 4, wire::L0pAlmp::kNak);
  expect_width(bench, 16);
  trial.expect(std::ranges::all_of(bench.analyzer().flits(Direction::kDown),
                                   [](const Analyzer::Flit& flit) { return flit.lanes == 16; }),
               "the width never changes");
  bench.expect_no_errors();
}

}  // namespace

Tests l0p_tests() {
  return {{"14.5.10.1", "ACK of an L0p request", l0p_ack}, {"14.5.10.2", "NAK of an L0p request", l0p_nak}};
}

}  // namespace flitlab::compliance
