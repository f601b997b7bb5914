#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "verify/explore/options.h"
#include "verify/explore/report.h"

namespace flitlab::explore {
namespace {

std::string refusal(const Options& options) {
  const auto outcomes = run(options);
  return outcomes ? "" : outcomes.error().where + ": " + outcomes.error().cause;
}

TEST(ExploreOptions, ByDefaultCoverBothFlitModesWithOneVlsmAndTwo) {
  const std::vector<explore::Setup> all = setups({}).value();
  std::vector<std::string> titles(all.size());
  std::ranges::transform(all, titles.begin(), title);
  EXPECT_THAT(titles, ::testing::ElementsAre("68b, 1 vLSM", "68b, 2 vLSMs", "256b, 1 vLSM", "256b, 2 vLSMs"));
}

TEST(ExploreOptions, ChooseSearchesAndReplaceOnlyThePartOfTheBoundThatIsGiven) {
  const auto chosen = setups({.flit = "68B", .vlsms = "2", .requests = "any", .in_flight = "2"}).value();
  ASSERT_EQ(chosen.size(), 1);
  EXPECT_EQ(title(chosen[0]), "68b, 2 vLSMs");
  EXPECT_EQ(chosen[0].bound.requests, std::nullopt);
  EXPECT_EQ(chosen[0].bound.faults, 1);
  EXPECT_EQ(chosen[0].bound.in_flight, 2);
}

TEST(ExploreOptions, AreRefusedPastTheirLimits) {
  EXPECT_EQ(refusal({.requests = "101"}), "--requests 101: expected a whole number from 0 to 100, or any");
  EXPECT_EQ(refusal({.faults = "9"}), "--faults 9: expected a whole number from 0 to 8");
  EXPECT_EQ(refusal({.faults = "1.5"}), "--faults 1.5: expected a whole number from 0 to 8");
  EXPECT_EQ(refusal({.in_flight = "0"}), "--in-flight 0: expected a whole number from 1 to 7");
  EXPECT_EQ(refusal({.vlsms = "nan"}), "--vlsms nan: expected a whole number from 1 to 2");
  EXPECT_EQ(refusal({.flit = "128b"}), "--flit 128b: expected 68b or 256b");
  EXPECT_EQ(refusal({.without = {"dwell", "crc"}}), "--without crc: expected watchdog or dwell");
  EXPECT_EQ(refusal({.faults = "0", .allow = {"drop"}}), "--allow drop: it has no effect with --faults 0");
}

TEST(ExploreOptions, ASearchWithTooManyStatesIsRefusedUnlessItFoundSomething) {
  EXPECT_THAT(refusal({.max_states = "1000"}),
              ::testing::StartsWith("--max-states 1000: too few for the search of 68b, 1 vLSM"));
  const auto outcomes = run({.max_states = "1000", .allow = {"insert"}}).value();
  ASSERT_EQ(outcomes.size(), 1);
  EXPECT_LT(outcomes[0].states, 1100);
  EXPECT_THAT(to_text(outcomes), ::testing::HasSubstr("68b, 1 vLSM (cut short)"));
}

TEST(ExploreReport, OfACleanRunAddsUpTheStates) {
  const auto json = nlohmann::json::parse(
      to_json(run({.flit = "256b", .requests = "0", .faults = "0", .in_flight = "1"}).value()));
  EXPECT_EQ(json["format"], 1);
  EXPECT_EQ(json["ok"], true);
  EXPECT_EQ(json["counterexamples"], nlohmann::json::array());
  EXPECT_EQ(json["searches"][0], R"({"flit": "256b", "vlsms": 1, "requests": 0, "faults": 0, "in_flight": 1,
                                     "states": 9, "complete": true, "resolution_rows": []})"_json);
  EXPECT_EQ(json["states"], 9 + json["searches"][1]["states"].get<int>());
}

TEST(ExploreReport, OfAFailureHasTheLadder) {
  const auto outcomes = run({.flit = "68b",
                             .vlsms = "1",
                             .requests = "0",
                             .faults = "1",
                             .allow = {"drop"},
                             .without = {"watchdog"}})
                            .value();
  EXPECT_THAT(to_text(outcomes),
              ::testing::StartsWith(
                  "68b, 1 vLSM: deadlock: a port waits, and nothing more will happen\n"
                  "Step  Downstream Port                  |   Upstream Port\n"
                  "1     ALMP io Request{Active}         -->\n"
                  "2                                      |   *** io Request{Active} is dropped\n"));
  const auto json = nlohmann::json::parse(to_json(outcomes));
  EXPECT_EQ(json["ok"], false);
  EXPECT_EQ(json["counterexamples"][0]["check"], "deadlock");
  EXPECT_EQ(json["counterexamples"][0]["steps"], 2);
  EXPECT_EQ(json["counterexamples"][0]["ladder"][0],
            R"({"step": 1, "side": "dsp", "text": "ALMP io Request{Active}"})"_json);
}

}  // namespace
}  // namespace flitlab::explore
