// Ends on the wire. The caller's ports are those of a second fabric, with which the first shares only items.

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "bindings/link_abi/handle.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;
using Json = nlohmann::json;

/// Joins end n of one fabric to end n of the other, for each n.
struct Cables {
  const LinkHandle& ours;
  const LinkHandle& theirs;
  int count = 1;
  /// It may change an item, which is going to `theirs` or coming from there.
  std::function<void(std::int64_t now, bool outward, LinkItem&)> probe = [](std::int64_t, bool, LinkItem&) {};

  /// Until our fabric has a verdict, or all is quiet.
  void run(bool past_the_verdict = false) const {
    while (past_the_verdict || ours.verdict() == FLITLAB_VERDICT_RUNNING) {
      std::array<std::int64_t, 2> next{};
      ours.require(flitlab_next_time(ours.get(), &next.front()));
      theirs.require(flitlab_next_time(theirs.get(), &next.back()));
      const std::int64_t now = std::ranges::min(next);
      if (now == FLITLAB_NEVER) return;
      for (const LinkHandle* fabric : {&ours, &theirs})
        fabric->require(flitlab_advance_to(fabric->get(), now));
      for (int end = 0; end < count; ++end) {
        pass(now, ours, theirs, end);
        pass(now, theirs, ours, end);
      }
    }
  }

  void pass(std::int64_t now, const LinkHandle& from, const LinkHandle& to, int end) const {
    while (auto item = from.receive(end)) {
      probe(now, &from == &ours, *item);
      to.send(end, *item);
    }
  }
};

/// It stays well formed.
void garble(LinkItem& item, std::mt19937& random) {
  flitlab_item& fields = item.fields;
  const auto draw = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  switch (draw(4)) {
    case 0: item.bytes[draw(std::max(fields.size, 1U))] ^= static_cast<std::uint8_t>(1U << draw(8)); return;
    case 1: fields = {.kind = FLITLAB_WIRE_FLIT, .size = draw(2) == 0 ? 68U : 256U}; return;
    default: break;
  }
  fields = {.kind = FLITLAB_ELECTRICAL_IDLE + draw(4),
            .size = 256,
            .flags = draw(3) + 4 * draw(4),
            .rate = std::array{2500U, 5000U, 8000U, 32000U, 32000U, 64000U}[draw(6)],
            .lanes = draw(2) == 0 ? 0xFFFF : 1 + draw(0xFFFF)};
}

class OnTheWire : public ::testing::TestWithParam<const char*> {
 protected:
  static std::string flits(const std::string& link) { return "link." + link + ".flit=" + GetParam(); }
  static std::string bin(const std::string& group, const std::string& what) {
    return group + (std::string_view{GetParam()} == "68b" ? "/68b/" : "/256b/") + what;
  }
};
INSTANTIATE_TEST_SUITE_P(FlitModes, OnTheWire, ::testing::Values("68b", "256b", "256b-lopt"));

TEST_P(OnTheWire, TheCallersSwitchStandsBetweenOurHostAndOurDevices) {
  const std::string parts = R"(
    host.cpu = {}
    switch.sw = {}
    device.mem = { count = 2 }
    link.up = { between = ["cpu", "sw:0"] }
    link.down = { between = ["sw:1", "mem"], width = 8 }
    )";
  const std::vector<std::string> settings{flits("up"), flits("down")};
  const LinkHandle ours{parts + "region.far = { host = 'cpu', targets = ['mem'] }\n" + kSomeTraffic,
                        settings};
  const LinkHandle theirs{parts, settings};
  ours.attach("up", FLITLAB_USP);
  theirs.attach("up", FLITLAB_DSP);
  for (const char* link : {"down0", "down1"}) {
    ours.attach(link, FLITLAB_DSP);
    theirs.attach(link, FLITLAB_USP);
  }
  Cables{ours, theirs, 3}.run();

  ASSERT_EQ(ours.verdict(), FLITLAB_VERDICT_PASSED) << ours.report();
  EXPECT_EQ(theirs.verdict(), FLITLAB_VERDICT_RUNNING) << theirs.report();
  const Json results = Json::parse(ours.results());
  EXPECT_EQ(results["traffic"]["load"]["reads"], 250);
  EXPECT_EQ(results["traffic"]["load"]["data_errors"], 0);
  EXPECT_EQ(results["links"]["down1"]["flit"], GetParam());
  EXPECT_EQ(results["links"]["down1"]["width"], 8);
  EXPECT_EQ(results["links"]["up"]["replays"], 0);
  int served = 0;
  for (const char* device : {"mem0", "mem1"}) {
    EXPECT_GT(results["devices"][device]["reads"], 0);
    served +=
        results["devices"][device]["reads"].get<int>() + results["devices"][device]["writes"].get<int>();
  }
  EXPECT_EQ(served, 500);
  for (const char* link : {"up", "down0", "down1"})
    EXPECT_GE(results["links"][link]["check"]["messages"], 300);
}

TEST_P(OnTheWire, TheChannelDamagesFlitsBothWaysAndReplayMendsThem) {
  const std::string noise =
      std::string_view{GetParam()} == "68b" ? "link.slot.ber=2e-5" : "link.slot.ber=3e-4";
  const LinkHandle ours{std::string{kHostAndDevice} + kSomeTraffic, {flits("slot"), noise}};
  const LinkHandle theirs{kHostAndDevice, {flits("slot")}};
  ours.attach("slot", FLITLAB_USP);
  theirs.attach("slot", FLITLAB_DSP);
  Cables{ours, theirs}.run();
  ASSERT_EQ(ours.verdict(), FLITLAB_VERDICT_PASSED) << ours.report();
  for (const LinkHandle* fabric : {&ours, &theirs})
    EXPECT_GT(Json::parse(fabric->results())["links"]["slot"]["crc_errors"], 0);
}

TEST_P(OnTheWire, FlitsThatTheCallerDamagesAreReplayed) {
  const LinkHandle ours{std::string{kHostAndDevice} + kSomeTraffic, {flits("slot")}};
  const LinkHandle theirs{kHostAndDevice, {flits("slot")}};
  ours.attach("slot", FLITLAB_USP);
  theirs.attach("slot", FLITLAB_DSP);
  int flits_out = 0;
  Cables{ours, theirs, 1,
         [&](std::int64_t, bool outward, LinkItem& item) {
           const bool almp = item.fields.size == 68 && item.bytes[0] == 0xCC;
           if (!outward || item.fields.kind != FLITLAB_WIRE_FLIT || almp || ++flits_out % 23 != 0) return;
           std::for_each(&item.bytes[30], &item.bytes[60], [](std::uint8_t& byte) { byte ^= 0x5AU; });
         }}
      .run();
  ASSERT_EQ(ours.verdict(), FLITLAB_VERDICT_PASSED) << ours.report();
  EXPECT_GT(Json::parse(ours.results())["links"]["slot"]["replays"], 0);
}

TEST_P(OnTheWire, AMonitorChecksAndCoversALinkOfTwoOfTheCallersPorts) {
  const std::vector<std::string> settings{flits("slot"),
                                          R"(fault.sleep={ kind = "request", state = "L1.0", at = "0ns" })"};
  const LinkHandle host{std::string{kHostAndDevice} + kSomeTraffic, settings};
  const LinkHandle device{kHostAndDevice, settings};
  const LinkHandle monitor{kHostAndDevice, {flits("slot")}};
  host.attach("slot", FLITLAB_USP);
  device.attach("slot", FLITLAB_DSP);
  const int dsp = monitor.attach("slot", FLITLAB_DSP);
  const int usp = monitor.attach("slot", FLITLAB_USP);
  Cables{host, device, 1,
         [&](std::int64_t now, bool down, LinkItem& item) {
           monitor.require(flitlab_advance_to(monitor.get(), now));
           monitor.send(down ? dsp : usp, item);
         }}
      .run();

  EXPECT_EQ(host.verdict(), FLITLAB_VERDICT_PASSED) << host.report();
  EXPECT_THAT(monitor.report(), HasSubstr("No violation"));
  EXPECT_FALSE(monitor.receive(dsp) || monitor.receive(usp));
  const Json link = Json::parse(monitor.results())["links"]["slot"];
  EXPECT_EQ(link["mode"], "cxl-vh");
  EXPECT_EQ(link["flit"], GetParam());
  EXPECT_GE(link["check"]["messages"], 1000);
  const Json bins = Json::parse(monitor.report(FLITLAB_REPORT_COVERAGE_FILE))["bins"];
  EXPECT_EQ(bins[bin("table-5-3", "row 16, to Active")], 1);
  EXPECT_EQ(bins[bin("power", "cachemem enters by Request{L1.0}")], 1);
  EXPECT_EQ(bins[bin("power", "the DSP wakes cachemem")], 1);
  EXPECT_EQ(bins[bin("negotiation", "x16")], 1);
  EXPECT_EQ(bins[bin("table-5-3", "row 2, to L2")], 0);
  EXPECT_THAT(monitor.report(FLITLAB_REPORT_LADDER), HasSubstr("[cachemem vLSM L1.0] inferred"));
}

TEST_P(OnTheWire, APortThatGarblesAnItemNowAndThenCorruptsNoData) {
  for (std::uint32_t seed = 0; seed < 4; ++seed) {
    std::mt19937 random{seed};
    const LinkHandle ours{std::string{kHostAndDevice} + kSomeTraffic, {flits("slot")}};
    const LinkHandle theirs{kHostAndDevice, {flits("slot")}};
    ours.attach("slot", FLITLAB_USP);
    theirs.attach("slot", FLITLAB_DSP);
    int garbled = 0;
    Cables{ours, theirs, 1,
           [&](std::int64_t, bool outward, LinkItem& item) {
             if (outward || garbled == 5 || random() % (seed % 2 == 0 ? 12 : 100) != 0) return;
             ++garbled;
             garble(item, random);
           }}
        .run(/*past_the_verdict=*/true);
    EXPECT_GT(garbled, 0);
    EXPECT_EQ(Json::parse(ours.results())["traffic"]["load"]["data_errors"], 0) << seed;
  }
}

TEST(OnTheWireOf68B, TheCheckerFaultsTheCallersPort) {
  const LinkHandle ours{std::string{kHostAndDevice} + kSomeTraffic};
  const LinkHandle theirs{kHostAndDevice};
  ours.attach("slot", FLITLAB_USP);
  theirs.attach("slot", FLITLAB_DSP);
  Cables{ours, theirs, 1,
         [](std::int64_t, bool outward, LinkItem& item) {
           const bool almp = item.fields.kind == FLITLAB_WIRE_FLIT && item.bytes[0] == 0xCC;
           if (almp && !outward) item.bytes[40] = 1;  // Behind the four copies.
         }}
      .run();
  EXPECT_EQ(ours.verdict(), FLITLAB_VERDICT_FAILED);
  EXPECT_THAT(ours.report(), HasSubstr("FAILED: arbmux.almp-encoding on link slot"));
  EXPECT_THAT(ours.report(), HasSubstr("the checker faults the Upstream Port"));
  EXPECT_THAT(ours.report(), HasSubstr("ALMP io Request{Active}"));
}

TEST(OnTheWireOf68B, APartnerThatStaysSilentFailsTheRunAndIsToldWhy) {
  const LinkHandle ours{std::string{kHostAndDevice} + kSomeTraffic};
  const int end = ours.attach("slot", FLITLAB_USP);
  std::int64_t now = 0;
  ours.require(flitlab_link_wait(ours.get(), FLITLAB_NEVER, &now));
  const LinkItem first = ours.receive(end).value();
  EXPECT_GE(now, 12'000'000 * FLITLAB_NS);  // Detect.Quiet.
  EXPECT_EQ(first.fields.kind, FLITLAB_ORDERED_SETS);
  EXPECT_EQ(first.fields.rate, 2500);
  EXPECT_EQ(first.fields.lanes, 0xFFFF);
  // Lane 15's TS1: COM, PAD, PAD, and at its end the identifier.
  EXPECT_THAT(std::vector(&first.bytes[240], &first.bytes[243]), ::testing::ElementsAre(0xBC, 0xF7, 0xF7));
  EXPECT_EQ(first.bytes[255], 0x4A);

  while (flitlab_link_wait(ours.get(), FLITLAB_NEVER, &now) == FLITLAB_OK) ASSERT_TRUE(ours.receive(end));
  EXPECT_EQ(ours.verdict(), FLITLAB_VERDICT_FAILED);
  EXPECT_THAT(ours.report(), HasSubstr("cpu timed out in Polling.Active"));
}

}  // namespace
}  // namespace flitlab::testing
