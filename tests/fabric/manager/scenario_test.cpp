// Managers in scenarios, in band on the whole model.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "fabric/simulation.h"
#include "formats/results.h"
#include "formats/scenario.h"

namespace flitlab::fabric {
namespace {

using Json = nlohmann::json;
using Settings = std::vector<std::string>;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Expected<Description> load(const std::string& example, const Settings& settings = {}) {
  return formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/" + example + ".toml", settings);
}

Json run(const Expected<Description>& description) {
  if (!description) ADD_FAILURE() << description.error().where << ": " << description.error().cause;
  return Json::parse(formats::to_json(Simulation{description.value()}.run()));
}

Json run_example(const std::string& name, const Settings& settings = {}) {
  return run(load("management/" + name, settings));
}

Settings managed_by_a(const std::string& steps) {
  return {"manager.fm.host=a", fmt::format("manager.fm.steps=[{}]", steps)};
}

const Json& step(const Json& results, std::size_t index) {
  return results.at("managers").at("fm").at("steps").at(index);
}
const Json& answer(const Json& results, std::size_t index, std::size_t sw = 0) {
  return step(results, index).at("switches").at(sw);
}
std::vector<std::string> problems(const Json& results) { return results.at("problems"); }

void expect_clean_moves(unsigned rounds, const Settings& settings) {
  const Json results = run_example("move", settings);
  EXPECT_EQ(results["ok"], true) << results["problems"];
  for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(step(results, i)["count"], rounds);
  EXPECT_EQ(results["hosts"]["b"]["hot_plug"]["managed_removals"], rounds);
  EXPECT_LT(results["traffic"]["c"]["read_latency_ns"]["max"], 1000);
}

TEST(Manager, MovesALogicalDeviceUnderTraffic) {
  expect_clean_moves(10, {"manager.fm.repeat=10", "traffic.a.requests=1500", "traffic.b.requests=1500",
                          "traffic.c.requests=4000"});
}

TEST(Manager, DISABLED_MovesALogicalDeviceAThousandTimesLongSoak) { expect_clean_moves(500, {}); }

TEST(Manager, AThousandRemapsUnderTrafficTearNothing) {
  const Json results = run_example("remap", {"traffic.load.requests=50000", "traffic.load.offered=1GB/s"});
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(step(results, 0)["count"], 500);
  EXPECT_EQ(step(results, 1)["count"], 500);
}

TEST(Manager, ASwapInTwoStepsIsSeenToTear) {
  const Json results =
      run_example("remap", {"manager.fm.repeat=10", "traffic.load.requests=5000",
                            R"(manager.fm.steps.0.mrds=[{ offset = 0, target = "mem1", target_base = 0 }])"});
  EXPECT_GT(results["traffic"]["load"]["data_errors"], 0);
}

TEST(Manager, AGracefulResetLosesNoRequestAndKeepsTheMrds) {
  const Json results = run_example("graceful-reset");
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(answer(results, 1)["saved_mrds"], 2);
  EXPECT_THAT(step(results, 1)["recovery_ns"].get<double>(), AllOf(::testing::Gt(1e4), ::testing::Lt(1e8)));
  EXPECT_EQ(answer(results, 2)["mrds"][0]["target_base"], 0x100000);
}

TEST(Manager, AResetThatKeepsTheLinksHasNoRecovery) {
  const Json results = run_example("graceful-reset", {"manager.fm.steps.1.keep_links=true"});
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_TRUE(step(results, 1)["recovery_ns"].is_null());
  EXPECT_LT(results["traffic"]["load"]["read_latency_ns"]["max"], 10'000);
}

TEST(Manager, AFirmwareSpeedEngineMissesItsDeadlines) {
  const Json results = run_example("firmware-speed");
  EXPECT_THAT(problems(results),
              ElementsAre(HasSubstr("step 0 (health) missed its deadline of 10 us"),
                          HasSubstr("step 1 (set_mrds) missed its deadline of 500 ns in 50 of 50")));
  EXPECT_EQ(step(results, 0)["outcome"], "late");
  EXPECT_LT(step(results, 0)["latency_ns"]["min"], 10'000);
  EXPECT_EQ(run_example("firmware-speed",
                        {"switch.sw.management_latency=100ns", "switch.sw.management_jitter=0"})["ok"],
            true);
}

TEST(Manager, TimesOutOnAPreDecoderThatDropsProbes) {
  const Json results = run_example("dropped-probe");
  EXPECT_THAT(problems(results),
              ElementsAre("manager fm: EID 8 did not answer the probe, an empty Get Device ID, within 1 ms"));
  EXPECT_EQ(step(results, 0)["outcome"], "not_run");
  EXPECT_EQ(results["traffic"]["load"]["failed"], 0);
}

TEST(Manager, CompactMessagesSetAndPageMrds) {
  const Json results = run_example("dropped-probe", {"switch.sw.drop_probes=false"});
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_TRUE(answer(results, 0).contains("revision"));
  ASSERT_EQ(answer(results, 2)["mrds"].size(), 16);
  EXPECT_EQ(answer(results, 2)["mrds"][15]["target_base"], 0x100000);
  EXPECT_THAT(results["deviations"].dump(), HasSubstr("manager fm: compact_management"));
}

TEST(Manager, HealthComesWithin10usWhileTheDataPathIsSaturated) {
  const Json results =
      run(load("pooling", {"traffic.load.requests=30000", "traffic.load.outstanding=4096",
                           "manager.fm.host=cpu", "manager.fm.deadline=10us", "manager.fm.at=5us",
                           R"(manager.fm.steps=[{ operation = "health", repeat = 15 }])"}));
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_GT(results["traffic"]["load"]["read_latency_ns"]["p50"], 2000);  // Its requests queue.
  EXPECT_EQ(step(results, 0)["count"], 15);
  EXPECT_EQ(answer(results, 0)["links"].size(), 5);
}

constexpr std::string_view kCascade = R"(
host.a = {}
switch = { lower = {}, upper = {} }
device = { near = {}, far = {} }
link.up.between = ["a", "upper"]
link.across.between = ["upper", "lower"]
link.to_near.between = ["upper", "near"]
link.to_far.between = ["lower", "far"]
region.near = { host = "a", targets = ["near"], map = "mrd", size = "16KiB", mrd_size = "4KiB" }
region.far = { host = "a", targets = ["far"], map = "mrd", size = "16KiB", mrd_size = "4KiB" }
traffic.far = { region = "far", requests = 2000, writes = 1, offered = "2GB/s" }
)";

Expected<Description> cascade(const std::string& steps) {
  return formats::parse_scenario(kCascade, "cascade.toml", managed_by_a(steps));
}

TEST(Manager, AGroupOfTwoSwitchesTakesEffectOnAllOrNone) {
  const auto change = [](std::string_view size, std::string_view more) {
    return fmt::format(
        R"({{ operation = "set_mrds", mrds = [{{ region = "far", offset = 0, target_base = "1MiB" }},)"
        R"({{ region = "near", offset = 0, target_base = "1MiB", size = "{}" }}]{} }},)"
        R"({{ operation = "list_mrds" }},)",
        size, more);
  };
  // The first overlaps its neighbour in the switch that is asked last.
  const Json results =
      run(cascade(change("8KiB", R"(, expect_refusal = "Invalid Input")") + change("4KiB", "")));
  EXPECT_EQ(results["ok"], true) << results["problems"];
  for (const std::size_t sw : {0U, 1U}) {
    EXPECT_EQ(answer(results, 1, sw)["mrds"][0]["target_base"], 0);
    EXPECT_EQ(answer(results, 3, sw)["mrds"][0]["target_base"], 0x100000);
  }
  const Json& refusal = results["managers"]["fm"]["refusals"].at(0);
  EXPECT_EQ(refusal["component"], "upper");
  EXPECT_THAT(refusal["reason"].get<std::string>(), HasSubstr("overlap"));
}

TEST(Manager, ResetsACascadeUnderTraffic) {
  const Json results = run(cascade(R"({ operation = "reset", at = "20us" }, { operation = "health" })"));
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(step(results, 1)["switches"].size(), 2);
  EXPECT_THAT(cascade(R"({ operation = "reset", switch = "lower" })").error().cause,
              HasSubstr("together with"));
}

TEST(Manager, ResetsOnlyTheLowerSwitchIfTheLinksAreKept) {
  const Json results =
      run(cascade(R"({ operation = "reset", at = "20us", switch = "lower", keep_links = true })"));
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(step(results, 0)["switches"].size(), 1);
  EXPECT_EQ(answer(results, 0)["saved_mrds"], 4);
}

TEST(Manager, EveryOtherOperationWorksInBand) {
  const Json results = run_example(
      "served",
      managed_by_a(R"({ operation = "identify" }, { operation = "ports" },)"
                   R"({ operation = "set_ld", device = "pool.2", sizes = ["512MiB", "1536MiB"] },)"
                   R"({ operation = "set_qos", device = "pool.1", limits = [64], severe_percent = 40 },)"
                   R"({ operation = "bind", device = "pool.3", host = "b" }, { operation = "vcs" },)"
                   R"({ operation = "registers", accesses = [{ offset = 8 }] },)"
                   R"({ operation = "raw", device = "pool.2", opcode = "4000h" },)"
                   R"({ operation = "events", clear = true },)"
                   R"({ operation = "remove_mrds", region = "mapped", mrds = [{ offset = 0 }] },)"
                   R"({ operation = "list_mrds" })"));
  ASSERT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(answer(results, 0)["vcss"], 2);
  EXPECT_EQ(answer(results, 1)["ports"][2]["device"], "mld");
  EXPECT_EQ(answer(results, 2)["lds"][3]["range1"], 1536U << 20U);
  EXPECT_EQ(answer(results, 3)["lds"][1]["limit"], 64);
  EXPECT_EQ(answer(results, 3)["severe_percent"], 40);
  EXPECT_EQ(answer(results, 5)["vppbs"][5],
            Json::parse(R"({"vcs": 1, "usp": 1, "vppb": 1, "state": "bound", "port": 2, "ld": 3})"));
  EXPECT_EQ(answer(results, 6)["registers"][0]["value"].get<unsigned>() >> 16U, 0x0604);
  EXPECT_EQ(answer(results, 7)["payload"].get<std::string>().size(), 2 * 0x45);
  EXPECT_THAT(answer(results, 8).dump(), HasSubstr("VCS 1, vPPB 1: bound to port 2, LD 3"));
  EXPECT_EQ(answer(results, 10)["mrds"].size(), 1);
}

TEST(Manager, HoldsAnUnboundPortInReset) {
  const Json results = run_example(
      "served",
      managed_by_a(
          R"({ operation = "reset_port", device = "mem", expect_refusal = "Invalid Input" },)"
          R"({ operation = "unbind", device = "mem", host = "a" },)"
          R"({ operation = "assert_perst", device = "mem" }, { operation = "ports", after = "1ms" },)"
          R"({ operation = "deassert_perst", device = "mem" }, { operation = "ports", after = "100ms" })"));
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(answer(results, 3)["ports"][3]["perst"], true);
  EXPECT_EQ(answer(results, 5)["ports"][3]["ltssm"], "l0");
}

TEST(Manager, TwoOnOneHostEachGetTheirOwnAnswersAndOutlastAFullQueue) {
  Settings settings = managed_by_a(R"({ operation = "health", repeat = 20 })");
  settings.insert(settings.end(),
                  {"switch.sw.management_queue=1", "switch.sw.management_latency=2us", "manager.other.host=a",
                   R"(manager.other.steps=[{ operation = "vcs", repeat = 20 }])"});
  const Json results = run_example("served", settings);
  EXPECT_EQ(results["ok"], true) << results["problems"];
  EXPECT_EQ(step(results, 0)["count"], 20);
  EXPECT_EQ(results["managers"]["other"]["steps"][0]["switches"][0]["vppbs"].size(), 7);
}

TEST(Manager, AnUnexpectedRefusalStopsItWithTheReason) {
  const Json results = run_example(
      "served",
      managed_by_a(R"({ operation = "bind", device = "pool.0", host = "b" }, { operation = "health" })"));
  EXPECT_THAT(problems(results),
              ElementsAre(AllOf(HasSubstr("refused Bind vPPB (5201h)"), HasSubstr("sw logged: "))));
  EXPECT_EQ(step(results, 0)["outcome"], "refused");
  EXPECT_EQ(step(results, 1)["outcome"], "not_run");
}

TEST(Manager, AnExpectedRefusalThatDoesNotComeFailsTheRun) {
  const Json results =
      run_example("served", managed_by_a(R"({ operation = "health", expect_refusal = "Busy" })"));
  EXPECT_THAT(problems(results), ElementsAre(HasSubstr("it was not refused with Busy")));
}

TEST(Manager, AStepThatCannotBeMeantIsRefusedBeforeTheRun) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("health", clear = true)", "has no use for this"},
      {R"("bind", device = "pool.2")", "needs the key 'host'"},
      {R"("bind", device = "pool", host = "a")", "one logical device at a time"},
      {R"("show_qos", device = "mem")", "is for an MLD"},
      {R"("set_qos", device = "pool")", "nothing to set"},
      {R"("reset_port", device = "pool.1")", "a whole port"},
      {R"("ports", switch = "mem")", "is a device, not a switch"},
      {R"("raw", opcode = 1, payload = "abc")", "in hex"},
      {R"("raw", opcode = "5100")", "write 5100h or 0x5100"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0 }, { offset = 0, size = "4KiB" }])",
       "mrds.1: it has the same base as manager.fm.steps.0.mrds.0"},
      {R"("remove_mrds", region = "mapped", mrds = [{ offset = 0 }, { offset = 0 }])", "the same base"},
      {R"("set_mrds", mrds = [{ offset = 0 }])", "'region' is missing"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0, size = 6000 }])", "a power of two"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0, size = "2KiB" }])", "a power of two"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0, size = "4.0001KiB" }])", "a power of two"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0, size = "1GiB" }])", "past the region's"},
      {R"("set_mrds", region = "mapped", mrds = [{ offset = 0, target = "pool.0" }])", "region's targets"},
      {R"("remove_mrds", region = "mapped", mrds = [{ offset = 0, secure = true }])", "has no use for this"},
  };
  for (const auto& [rest, cause] : cases) {
    const auto description = load("management/served", managed_by_a("{ operation = " + rest + " }"));
    ASSERT_FALSE(description) << rest;
    EXPECT_THAT(description.error().cause, HasSubstr(cause));
  }
  EXPECT_THAT(load("management/move", {"manager.fm.steps.1.host=c"}).error().cause,
              HasSubstr("no vPPB left"));
}

}  // namespace
}  // namespace flitlab::fabric
