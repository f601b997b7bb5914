// Each sentence of explain() must name the cause that really was, and all of them.

#include <gmock/gmock.h>

#include "link/phy/rig.h"
#include "wire/ordered_set.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using fault::Fault;
using fault::Kind;
using fault::Subject;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr Offer kFlitMode{.rate = Rate::k64, .flit = FlitFormat::k256};

std::vector<std::string> why(const fault::Plan& faults, Board board = {}) {
  board.channel.faults = faults;
  Rig rig{board};
  rig.settle();
  return rig.why();
}

auto earlier(const char* words) { return AllOf(StartsWith("an earlier attempt failed: "), HasSubstr(words)); }
auto down(const char* words) { return AllOf(StartsWith("down after "), HasSubstr(words)); }

TEST(Why, BlamesTheFaultThatHeldDuringTheFailureAndNotAHarmlessOne) {
  EXPECT_THAT(why({{.kind = Kind::kCorruptSet, .trigger = {.subject = Subject::kTs2, .nth = 3}},
                   {.kind = Kind::kSilence, .trigger = {.at = 50ms}, .lasts = 60ms}}),
              ElementsAre(earlier("cpu timed out in Recovery.RcvrLock"),
                          "the cause: nothing is sent upstream for 60 ms"));
}

TEST(Why, ForALinkThatIsDownGivesTheLastCauseAndThenTheEarlierOnes) {
  EXPECT_THAT(why({{.kind = Kind::kWrongEcho, .lasts = 13ms, .bits = wire::flex::kMem},
                   {.kind = Kind::kCapRate, .trigger = {.at = 20ms}, .rate = Rate::k5}}),
              ElementsAre(down("cannot reach 8 GT/s"), HasSubstr("nothing above 5 GT/s"),
                          earlier("do not echo"), HasSubstr("mem flipped for 13 ms")));
}

TEST(Why, SaysThatTheFallbackToPcieWasTriedAndFailed) {
  EXPECT_THAT(why({}, {{.pcie_fallback = true}, {.pcie = false}, {.max_rate = Rate::k5}}),
              ElementsAre(down("one port has no PCIe mode"),
                          "the cause: CXL failed, so cpu turned negotiation off and retrained",
                          earlier("cannot reach 8 GT/s"), HasSubstr("nothing above 5 GT/s")));
}

TEST(Why, StillHasACauseWhenOneEndWasMuteAndTheOtherIsGone) {
  EXPECT_THAT(
      why({{.kind = Kind::kSilence, .trigger = {.subject = Subject::kTs1, .nth = 9}, .way = Direction::kDown},
           {.kind = Kind::kRemove, .trigger = {.at = 60ms}}},
          {{.width = 1, .attempts = 1}, {.attempts = 1}}),
      ElementsAre(down("timed out in Polling"), "the cause: cpu sends nothing",
                  "mem0 is not in its slot now"));
}

TEST(Why, NamesEveryLaneThatWasLostAndNoneThatWasNot) {
  const auto corrupt = [](std::uint64_t count) {
    return why(
        {{.kind = Kind::kCorruptSet, .trigger = {.subject = Subject::kTs1}, .count = count, .lane = 5}},
        {.channel = {.dead_lanes = 1U << 11U}});
  };
  EXPECT_THAT(corrupt(1), ElementsAre("x8, not x16: lane 11 is dead"));
  EXPECT_THAT(
      corrupt(1'000'000'000),
      ElementsAre(
          "x4, not x16: lane 11 is dead; 1000000000 ordered sets corrupted going upstream on lane 5"));
}

TEST(Why, NamesARateCapThatHasPassed) {
  EXPECT_THAT(why({{.kind = Kind::kCapRate, .lasts = 100ms, .rate = Rate::k16}}),
              ElementsAre(AllOf(StartsWith("16 GT/s, not 32: at 32 GT/s"),
                                EndsWith("(a fault: nothing passes above 16 GT/s for 100 ms)"))));
}

TEST(Why, NamesEveryPartyThatWithholds) {
  constexpr RetimerConfig kUnaware{.cxl_aware = false};
  EXPECT_THAT(
      why({}, {{}, {.sync_header_bypass = false}, {.retimers = {kUnaware, kUnaware}}}),
      ElementsAre("no sync header bypass: mem0 does not support it; retimers 1 and 2 are not CXL aware"));
  EXPECT_THAT(why({}, {{.rate = Rate::k64}, {}, {.max_rate = Rate::k8}}),
              ElementsAre("8 GT/s, not 64: the channel carries nothing above 8 GT/s; mem0 supports at most "
                          "32 GT/s; 64 GT/s needs Flit Mode, and cpu and mem0 do not support Flit Mode"));
  EXPECT_THAT(
      why({}, {{.negotiate = false}, {.cxl = false}}),
      ElementsAre(StartsWith("PCIe, not CXL: mem0 is a PCIe-only port; cpu has negotiation turned off")));
}

TEST(Why, SaysThatMldNeedsVh) {
  EXPECT_THAT(
      why({}, {.dsp = {.mld = true}, .usp = {.vh = false, .mld = true}, .dsp_role = Role::kSwitchDownstream}),
      ElementsAre("CXL 1.1 (RCD), not VH: mem0 is a CXL 1.1 port",
                  "one logical device, not MLD: MLD needs VH"));
}

TEST(Why, NamesARetimerThatSetsABitUnnoticed) {
  const auto expect = [](Board board, std::uint32_t bits, const std::string& sentence) {
    board.channel.faults = {{.kind = Kind::kRetimerSetsBit, .bits = bits}};
    Rig rig{board};
    EXPECT_TRUE(rig.settle());
    EXPECT_THAT(rig.violations, ElementsAre("phy.retimer-sets-bit"));
    EXPECT_THAT(rig.why(), ElementsAre(sentence));
  };
  expect({.channel = {.retimers = {{.sync_header_bypass = false}}}}, wire::flex::kSyncBypass,
         "the link is up after a fault: a retimer sets sync_bypass");
  expect({.channel = {.retimers = {{.cxl_aware = false}}}}, wire::flex::kRetimer1Aware,
         "the link is up after a fault: a retimer sets retimer1");
}

TEST(Why, BlamesAForgedThrottleOnTheRetimer) {
  Rig rig{{kFlitMode,
           kFlitMode,
           {.retimers = {{}}, .faults = {{.kind = Kind::kRetimerSetsBit, .bits = wire::flex::kIoThrottle}}}}};
  rig.scheduler.run_until(Instant{} + 50ms);  // Not settle(): the two ends disagree.
  EXPECT_THAT(rig.why(), ElementsAre("CXL.io is throttled: a retimer sets io_throttle"));
}

TEST(Why, SaysThatAFaultHadNoEffect) {
  const std::vector<std::pair<Fault, std::string>> cases{
      {{.kind = Kind::kHotReset, .trigger = {.at = 5ms}}, "the link was not up"},
      {{.kind = Kind::kRetrain, .trigger = {.at = 5ms}}, "the link was not up"},
      {{.kind = Kind::kTargetRate, .trigger = {.at = 12010us}, .rate = Rate::k8}, "the link was not up"},
      {{.kind = Kind::kLinkDisable, .lasts = 1ms}, "the link was not up"},
      {{.kind = Kind::kKillLane, .lasts = 1ms}, "the link was not up"},
      {{.kind = Kind::kSilence, .lasts = 1ms}, "the port had nothing to send meanwhile"},
      {{.kind = Kind::kCorruptSet, .trigger = {.at = 50ms}}, "no ordered set went that way afterwards"},
      {{.kind = Kind::kWrongEcho, .trigger = {.at = 50ms}, .bits = wire::flex::kMem},
       "no Modified TS2 came meanwhile"},
      {{.kind = Kind::kRetimerSetsBit, .bits = wire::flex::kMem},
       "no Modified TS lacked those bits meanwhile"},
      {{.kind = Kind::kCapRate, .rate = Rate::k64}, "nothing faster was sent meanwhile"},
      {{.kind = Kind::kCorruptProtocolId, .bits = 1},
       "no 68B flit in CXL mode followed, and only those have a protocol ID"}};
  for (const auto& [fault, reason] : cases) {
    EXPECT_THAT(why({fault}, {kFlitMode, kFlitMode}),
                ElementsAre("a fault had no effect: " + describe(fault) + " (" + reason + ")"));
  }
}

TEST(Why, ReportsAFaultThatCountsFromTrafficOnlyIfTrafficRan) {
  Rig rig{{.channel = {
               .faults = {{.kind = Kind::kRetrain, .trigger = {.at = 1ms, .after_traffic_starts = true}}}}}};
  rig.settle();
  EXPECT_THAT(rig.why(), IsEmpty());
  rig.channel.handle_traffic_start();
  EXPECT_THAT(rig.why(), IsEmpty());
  rig.scheduler.run_until(rig.scheduler.now() + 1us);
  EXPECT_THAT(rig.why(), ElementsAre("a fault never fired: software sets Retrain Link"));
}

}  // namespace
}  // namespace flitlab::phy
