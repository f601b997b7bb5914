#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

using nlohmann::json;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Arguments = std::vector<std::string>;

Finished train(const std::string& example, Arguments more) {
  more.insert(more.begin(), {"train", "examples/training/" + example + ".toml"});
  return run_program(more);
}

/// "cxl-vh 68b 32 x16", or "down".
std::string summary(const json& link) {
  if (link.at("state") == "down") return "down";
  return link.at("mode").get<std::string>() + " " + link.at("flit").get<std::string>() + " " +
         link.at("rate").dump() + " x" + link.at("width").dump();
}

struct TrainingExample {
  std::string name;
  std::string outcome;
  Arguments why;        ///< A part of each sentence.
  std::string setting;  ///< The one that the example suggests.
};

std::vector<TrainingExample> examples() {
  const std::string best = "cxl-vh 68b 32 x16";
  return {
      {"clean", best, {}},
      {"corrupt-sets",
       best,
       {"cpu timed out in Configuration.Complete after 2 ms", "100 ordered sets corrupted"}},
      {"corrupt-sets", best, {}, "fault.burst.nth=9"},
      {"cxl11-device", "cxl-rcd 68b 32 x16", {"mem is a CXL 1.1 port"}},
      {"cxl11-host-switch", "pcie 68b 32 x16", {"sw is a switch, and refuses the CXL 1.1 host cpu"}},
      {"cxl11-hot-add", "pcie 68b 32 x16", {"Disable_RCD_Training is set"}},
      {"cxl11-hot-add", "cxl-rcd 68b 32 x16", {"mem is a CXL 1.1 port"}, "link.slot.dsp.rcd_hot_add=true"},
      {"dead-lane", "cxl-vh 68b 32 x8", {"x8, not x16: lane 11 is dead"}},
      {"dead-lane", "cxl-vh 68b 32 x8", {"lane 0 is dead"}, "link.slot.dead_lanes=[0]"},
      {"lane-dies", "cxl-vh 68b 32 x8", {"lane 11 is dead"}},
      {"lossy-channel", "cxl-vh 68b 16 x16", {"the channel carries nothing above 16 GT/s"}},
      {"no-flit-mode", best, {"68B, not 256B: mem does not support Flit Mode", "64 GT/s needs Flit Mode"}},
      {"pcie-negotiation-off", "pcie 68b 32 x16", {"cpu has negotiation turned off"}},
      {"pcie-old-retimer",
       "pcie 68b 16 x16",
       {"retimer 1 clears the 32 GT/s bit", "retimer 1 supports at most 16"}},
      {"pcie-slow-device", "pcie 68b 16 x16", {"claim_32 is off", "mem supports at most 16"}},
      {"pcie-slow-device", "cxl-vh 68b 16 x16", {"mem supports at most 16"}, "link.slot.usp.claim_32=true"},
      {"retimer-sets-bypass", "down", {"do not echo the enables", "a retimer sets sync_bypass"}},
      {"reversed-lanes", "down", {"Configuration.Lanenum.Accept", "neither port supports lane reversal"}},
      {"reversed-lanes", best, {}, "link.slot.usp.lane_reversal=true"},
      {"silent-device",
       "down",
       {"4 attempts: cpu timed out in Polling.Configuration after 48 ms", "mem sends nothing"}},
      {"stuck-below-8", "down", {"cannot reach 8 GT/s", "does not fall back to PCIe"}},
      {"stuck-below-8",
       "pcie 68b 5 x16",
       {"cpu turned negotiation off and retrained", "5 GT/s, not 32", "an earlier attempt",
        "nothing above 5 GT/s"},
       "link.slot.dsp.pcie_fallback=true"},
      {"surprise-removal", "down", {"cpu failed in Detect.Active", "mem was removed"}},
      {"surprise-removal",
       best,
       {"Recovery.RcvrLock after 24 ms", "surprise removal for 1 s"},
       "fault.pull.lasts=1s"},
      {"unaware-retimer", best, {"no sync header bypass: retimer 2 is not CXL aware"}},
      {"wrong-echo", "down", {"cpu failed in Configuration.Complete", "the enable of mem flipped"}},
  };
}

TEST(TrainingExamples, EachEndsAsItsCommentSaysAndTellsWhy) {
  std::set<std::string> tried;
  for (const auto& [name, outcome, why, setting] : examples()) {
    SCOPED_TRACE(name);
    tried.insert(name);
    const Finished run =
        train(name, setting.empty() ? Arguments{"--json"} : Arguments{"--json", "--set", setting});
    const json link = run.json().at("links").at("slot");
    EXPECT_EQ(summary(link), outcome);
    EXPECT_EQ(run.status, outcome == "down" ? 1 : 0);
    std::vector<::testing::Matcher<std::string>> sentences;
    for (const std::string& part : why) sentences.emplace_back(HasSubstr(part));
    EXPECT_THAT(link.at("why").get<Arguments>(), ::testing::ElementsAreArray(sentences));
  }
  for (const auto& file : std::filesystem::directory_iterator{FLITLAB_SOURCE_DIR "/examples/training"}) {
    EXPECT_THAT(tried, Contains(file.path().stem().string()));
  }
}

Arguments why_of_clean(const Arguments& settings) {
  Arguments arguments{"--json"};
  for (const std::string& setting : settings)
    arguments.insert(arguments.end(), {"--set", "link.slot." + setting});
  return train("clean", arguments).json().at("links").at("slot").at("why");
}

TEST(Train, BlamesEndlessRecoveryOnTheRoundTripAndNotOnAFewBitErrors) {
  EXPECT_THAT(
      why_of_clean({"flit=256b", "delay=500ns", "latency=20ns", "ber=1e-9"}),
      ElementsAre(
          HasSubstr("300 passes through Recovery"),
          "the cause: mem began the last Recovery (the sequence number handshake timed out); the round trip "
          "through both ports is 1.04 us, which is long for the handshake and Nak timers of Flit Mode"));
}

TEST(Train, WarnsOfABitErrorRateThatSpoilsManyFlits) {
  EXPECT_THAT(why_of_clean({"ber=1e-4"}), Contains("replays slow the link, and may stall it: the channel's "
                                                   "bit error rate of 0.0001 spoils 5% of the flits"));
  EXPECT_THAT(why_of_clean({"ber=1e-7"}), IsEmpty());
}

TEST(Train, HasNothingToExplainWhenEveryOfferIsMet) {
  const json links = run_program({"train", "examples/pooling.toml", "--json"}).json().at("links");
  ASSERT_EQ(links.size(), 5);
  for (const json& link : links) EXPECT_EQ(link.at("why"), json::array());
}

json first_step(const json& ladder, const std::string& side, const std::string& kind,
                const std::string& name) {
  for (const json& step : ladder) {
    if (step.at("side") == side && step.at("kind") == kind && step.at("name") == name) return step;
  }
  return {};
}

TEST(Ladder, HasStatesWithCausesAndSetsWithCountsAndFields) {
  const json ladder =
      train("unaware-retimer", {"--ladder", "--json"}).json().at("links").at("slot").at("ladder");
  EXPECT_EQ(first_step(ladder, "dsp", "state", "Detect.Active").at("note"), "12 ms timeout");
  EXPECT_EQ(first_step(ladder, "dsp", "send", "TS1").at("count"), 1024);
  const json answer = first_step(ladder, "usp", "send", "Modified TS1").at("fields");
  EXPECT_EQ(answer.at("lane"), "0-15");
  EXPECT_EQ(answer.at("flex"), "pcie+io+mem+vh68+sync_bypass");
  EXPECT_EQ(first_step(ladder, "dsp", "receive", "Modified TS1").at("fields").at("flex"),
            "pcie+io+mem+vh68+sync_bypass+retimer1");
  EXPECT_EQ(first_step(ladder, "dsp", "send", "Modified TS2").at("fields").at("flex"), "io+mem+vh68");
  std::vector<double> times;
  for (const json& step : ladder) times.push_back(step.at("at_ns").get<double>());
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST(Ladder, PutsEachEndOnItsSideAndFoldsAttemptsThatRepeat) {
  const std::string text = train("stuck-below-8", {"--ladder"}).out;
  EXPECT_THAT(text, ::testing::ContainsRegex("12000.000  1,024 x TS1 [^\n]* -->\n"));
  EXPECT_THAT(text, ::testing::ContainsRegex("12000.000 +<-- 1,024 x TS1"));
  EXPECT_THAT(text, HasSubstr("steps come 2 times more"));
  EXPECT_THAT(text, HasSubstr("[Detect.Quiet (given up)]"));
}

TEST(Ladder, ShowsFaultsViolationsAndReversedLanes) {
  const std::string text = train("wrong-echo", {"--ladder", "--set", "link.slot.dead_lanes=[0]"}).out;
  EXPECT_THAT(text, HasSubstr("*** fault: the echo"));
  EXPECT_THAT(text, HasSubstr("!!! phy.echo-mismatch"));
  EXPECT_THAT(text, HasSubstr("lane=PAD,7-0"));
}

TEST(Symbols, BeginWithThePollingTs1OfEachLane) {
  const json blocks =
      train("clean", {"--symbols", "slot.usp", "--blocks", "3", "--json"}).json().at("symbols");
  ASSERT_EQ(blocks.size(), 3);
  EXPECT_EQ(blocks[2].at("at_ns"), 12'000'128);
  EXPECT_EQ(blocks[2].at("lanes").at("15"), "KBC KF7 KF7 80 3E C0 4A 4A 4A 4A 4A 4A 4A 4A 4A 4A");
}

TEST(Symbols, GoOnPastTheEndOfTrainingWithASkpAfterEach340Blocks) {
  const json blocks =
      train("clean", {"--symbols", "slot.dsp", "--from", "12.2ms", "--blocks", "682", "--json", "--set",
                      "link.slot.equalization=none", "--set", "link.slot.width=1"})
          .json()
          .at("symbols");
  ASSERT_EQ(blocks.size(), 682);
  EXPECT_EQ(std::count_if(blocks.begin(), blocks.end(),
                          [](const json& block) { return block.at("name") == "data"; }),
            680);
  EXPECT_TRUE(blocks[0].at("sync_header").is_null());
}

TEST(Symbols, OfAPortThatHasGivenUpAreNone) {
  EXPECT_THAT(train("reversed-lanes", {"--symbols", "slot.dsp", "--from", "1s"}).out,
              HasSubstr("sends no symbols"));
}

TEST(Symbols, ABadWindowIsRefused) {
  const auto refused = [](const Arguments& arguments, const std::string& cause) {
    const Finished run = train("clean", arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  };
  refused({"--symbols", "slot"}, "slot.dsp or slot.usp");
  refused({"--from", "1ms"}, "goes with --symbols");
  refused({"--symbols", "slot.dsp", "--from", "12"}, "a time with its unit");
  refused({"--symbols", "slot.dsp", "--from", "1s"}, "within 100 ms");
  refused({"--symbols", "slot.dsp", "--blocks", "0"}, "from 1 to 20000");
}

json run_direct(const Arguments& settings) {
  Arguments arguments{"run", "examples/direct.toml", "--json", "--set", "traffic.load.requests=5000"};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  return run_program(arguments).json();
}

TEST(RunWithFaults, TrafficSurvivesALaneThatDiesUnderIt) {
  const json results = run_direct({"fault.f={kind='kill_lane', on='flit', nth=2000, lane=9}"});
  EXPECT_EQ(results.at("ok"), true);
  EXPECT_EQ(summary(results.at("links").at("slot")), "cxl-vh 68b 32 x8");
}

TEST(RunWithFaults, EnumerationWaitsForAHotAdd) {
  const json results = run_direct({"fault.f={kind='hot_add', at='1s'}"});
  EXPECT_EQ(results.at("traffic").at("load").at("reads"), 5000);
  EXPECT_THAT(results.at("problems"), IsEmpty());
}

TEST(RunWithFaults, AFaultThatCountsFromTrafficIsNotMissedIfThereWasNone) {
  const json results =
      run_direct({"link.slot.usp.cxl=false", "fault.f={kind='retrain', from='traffic', at='1us'}"});
  EXPECT_THAT(results.at("links").at("slot").at("why").get<Arguments>(),
              ElementsAre(HasSubstr("PCIe, not CXL")));
}

TEST(Run, SaysOnceThatAPbrLinkCarriesNoTraffic) {
  const json results = run_direct({"link.slot.flit=pbr"});
  EXPECT_EQ(summary(results.at("links").at("slot")), "cxl-vh pbr 32 x16");
  EXPECT_THAT(results.at("links").at("slot").at("why").get<Arguments>(),
              ElementsAre(HasSubstr("no routed traffic yet")));
  EXPECT_THAT(results.at("problems").get<Arguments>(), ElementsAre(HasSubstr("behind the PBR link slot")));
}

}  // namespace
}  // namespace flitlab::testing
