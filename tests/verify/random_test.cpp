#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/assert.h"
#include "fabric/simulation.h"
#include "formats/scenario.h"
#include "verify/random/campaign.h"
#include "verify/random/generator.h"
#include "verify/random/judge.h"
#include "verify/random/licence.h"
#include "verify/random/options.h"
#include "verify/random/report.h"

namespace flitlab::stimulus {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kOneLink = R"(
[host.cpu]
[device.mem]
[region.r]
host = "cpu"
targets = ["mem"]
[traffic.t]
region = "r"
requests = 40
writes = 1
burst = 4
burst_period = "1us"
[link.l]
between = ["cpu", "mem"]
)";

/// The check that fails, for more keys of the link and more tables.
std::string failed_check(std::string_view more) {
  const Trial trial = run_trial(std::string{kOneLink} + std::string{more}, coverage::all_bins());
  return trial.finding ? trial.finding->check : "";
}

TEST(VerifyRandom, ShortSeededRunIsCleanAndCoversHalfOfTheBins) {
  const Outcome outcome = run({.runs = 30, .jobs = 2}).value();
  EXPECT_TRUE(outcome.failures.empty()) << to_text(outcome, false);
  EXPECT_EQ(outcome.runs, 30U);
  EXPECT_GT(outcome.simulations, 2 * outcome.runs);
  EXPECT_GT(outcome.ledger.score().percent(), 50);
}

TEST(VerifyRandom, ResultDoesNotDependOnTheNumberOfJobs) {
  const auto with = [](unsigned jobs) {
    return to_json(run({.first_seed = 40, .runs = 5, .jobs = jobs}).value(), true);
  };
  EXPECT_EQ(with(1), with(3));
}

TEST(VerifyRandom, SeedsPickEveryIngredient) {
  std::string all;
  for (std::uint64_t seed = 0; seed < 300; ++seed) all += generate(seed, {}).text;
  for (const char* part :
       {"[switch.leaf]", "[host.peer]", "256b-lopt", R"(protocol = "cache")", R"(protocol = "io")",
        "l1_policy", "burst_rate", "set_mrds", "unbind", "cxl = false"})
    EXPECT_THAT(all, HasSubstr(part));
}

TEST(VerifyRandom, ConstraintsNarrowWhatASeedPicks) {
  const Campaign campaign = campaign_of({.topologies = {"switch"},
                                         .flits = {"68b"},
                                         .protocols = {"mem"},
                                         .without = {"noise", "power", "management", "mismatches"}})
                                .value();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const std::string text = generate(seed, campaign.constraints).text;
    EXPECT_THAT(text, HasSubstr("[switch.sw]"));
    for (const char* part :
         {"leaf", "peer", "256b", "protocol = \"io", "protocol = \"cache", "l1_policy", "ber =", "manager"})
      EXPECT_THAT(text, Not(HasSubstr(part)));
  }
}

TEST(VerifyRandom, WrongOptionsAreRefused) {
  EXPECT_EQ(campaign_of({.runs = "-1"}).error().where, "--runs -1");
  EXPECT_EQ(campaign_of({.jobs = "0"}).error().where, "--jobs 0");
  EXPECT_THAT(campaign_of({.faults = {"silense"}}).error().cause, HasSubstr("silence"));
  EXPECT_EQ(campaign_of({.flits = {"256b"}, .faults = {"bad_lcrc"}}).error().where, "--fault bad_lcrc");
  EXPECT_EQ(campaign_of({.faults = {"silence"}, .without = {"faults"}}).error().where, "--without faults");
}

TEST(VerifyRandom, PlantedBugIsShrunkToAScenarioThatStillShowsIt) {
  const auto buggy = [](std::string text, const coverage::Bins& bins) {
    constexpr std::string_view kHost = "[host.cpu]\n";
    if (const std::size_t at = text.find(kHost); at != std::string::npos)
      text.insert(at + kHost.size(), "planted_bug = \"skip-invalidation\"\n");
    return run_trial(text, bins);
  };
  Campaign campaign = campaign_of({.runs = "50",
                                   .topologies = {"direct"},
                                   .protocols = {"cache"},
                                   .without = {"faults", "power", "noise", "mismatches"},
                                   .fail_fast = true})
                          .value();
  campaign.trial = buggy;
  const Outcome outcome = run(campaign).value();
  ASSERT_EQ(outcome.failures.size(), 1U);
  const Failure& failure = outcome.failures.front();
  EXPECT_EQ(outcome.runs, failure.seed);
  EXPECT_LT(failure.scenario.size(), generate(failure.seed, campaign.constraints).text.size() / 2);
  EXPECT_EQ(buggy(to_scenario(failure), coverage::all_bins()).finding.value().check, failure.finding.check);
  EXPECT_FALSE(run_trial(failure.scenario, coverage::all_bins()).finding);
}

TEST(VerifyRandom, AnEnsureFailsItsSeedOnly) {
  Campaign campaign{.runs = 3, .jobs = 2};
  campaign.trial = [](const std::string& text, const coverage::Bins&) {
    ensure(!text.starts_with("seed = 2\n"), "this seed is lucky");
    return Trial{};
  };
  const Outcome outcome = run(campaign).value();
  EXPECT_EQ(outcome.runs, 3U);
  ASSERT_EQ(outcome.failures.size(), 1U);
  EXPECT_EQ(outcome.failures[0].finding.check, "crash");
  EXPECT_THAT(outcome.failures[0].finding.message, HasSubstr("this seed is lucky"));
  EXPECT_EQ(outcome.failures[0].scenario, "seed = 2\n");
}

TEST(VerifyRandom, OnlyAFaultThatTakesALinkDownExcusesLostRequests) {
  EXPECT_EQ(
      failed_check("attempts = 100\n[fault.f]\nkind = \"hot_reset\"\nfrom = \"traffic\"\nat = \"2010ns\"\n"),
      "");
  // No licence covers a channel that lets nothing through.
  EXPECT_EQ(failed_check("ber = 0.1\n"), "link-down");
}

TEST(VerifyRandom, ALinkThatCameBackMustCarryRequestsAgain) {
  const std::string text = std::string{kOneLink} + R"(attempts = 100
[traffic.t_probe]
region = "r"
requests = 3
[fault.f]
kind = "hot_reset"
from = "traffic"
)";
  const fabric::Description description = formats::parse_scenario(text, "test").value();
  fabric::Results results = fabric::Simulation{description}.run();
  const auto check_with = [&](std::uint64_t failed) {
    results.traffic.back().failed = failed;
    return judge(description, results, {true}, {true, true}).value_or(Finding{}).check;
  };
  EXPECT_EQ(check_with(1), "");
  EXPECT_EQ(check_with(2), "no-recovery");
}

// The checker has only `arbmux.almp-encoding` excused, so it must follow what the sender meant.
TEST(VerifyRandom, ACorrupted68BAlmpBreaksNoOtherRule) {
  for (const std::string way : {"up", "down"})
    EXPECT_EQ(failed_check("[fault.f]\nkind = \"corrupt_almp\"\nway = \"" + way + "\"\n"), "");
}

// The Upstream Port falls back from 64 GT/s before its data stream has ended, which the checker took for L1.
TEST(VerifyRandom, RecoverySpeedStraightAfterDataIsNoSleep) {
  const Trial trial = run_trial(R"(
host.cpu = {}
device.mem = {}
link.l = { between = ["cpu", "mem"], flit = "256b", rate = 64, width = 4, equalization = "none", delay = "100ns", clock_crossing = "3ns", retimers = [{}] }
region.r = { host = "cpu", targets = ["mem"] }
fault.a = { kind = "corrupt_set", from = "traffic", way = "down", count = 1000000 }
fault.b = { kind = "silence", from = "traffic", at = "2000564400000fs", lasts = "20us" }
fault.c = { kind = "link_disable", from = "traffic", at = "4001528ns", lasts = "100ms" }
)",
                                coverage::all_bins());
  EXPECT_THAT(trial.hits, testing::Contains("ltssm/256b/Recovery.RcvrCfg -> Recovery.Speed"));
  EXPECT_EQ(trial.finding.value_or(Finding{}).message, "");
}

// A port hears the last TS2 of a stretch that its partner is just giving up, and counts its own 16 from
// there.
TEST(VerifyRandom, FirstTs2MayBeTheTailOfAnEarlierStretch) {
  const Trial trial = run_trial(R"(
host.cpu = {}
device.mem = {}
link.l = { between = ["cpu", "mem"], delay = "20ns" }
fault.a = { kind = "silence", at = "12067732ns", lasts = "3ms" }
fault.b = { kind = "silence", at = "15067732ns", way = "down", lasts = "30ms" }
fault.c = { kind = "silence", at = "39067732ns", lasts = "60ms" }
)",
                                coverage::all_bins());
  EXPECT_EQ(trial.finding.value_or(Finding{}).message, "");
}

TEST(VerifyRandom, OutcomeIsPredictedFromTheOffers) {
  const auto predicted = [](std::string_view keys) {
    return predict(
        formats::parse_scenario(std::string{kOneLink} + std::string{keys}, "test").value().links.front());
  };
  EXPECT_EQ(predicted("rate = 64\nusp.width = 4\n"),
            (phy::Outcome{
                .mode = phy::Mode::kCxlVh, .rate = phy::Rate::k32, .width = 4, .sync_header_bypass = true}));
  EXPECT_EQ(predicted("usp.cxl = false\n").value().mode, phy::Mode::kPcie);
  EXPECT_EQ(predicted("usp.cxl = false\ndsp.pcie = false\n"), std::nullopt);
}

}  // namespace
}  // namespace flitlab::stimulus
