#include <filesystem>
#include <nlohmann/json.hpp>

#include "fabric/simulation.h"
#include "formats/results.h"
#include "formats/workload/replaying.h"

namespace flitlab::testing {
namespace {

using fabric::Results;
using fabric::Simulation;
using ::testing::HasSubstr;
using Workload = Replaying;

TEST_F(Workload, TheCacheAllocatesOnWritesAndWritesBackTheLeastRecentlyUsed) {
  // Two sets of two ways. 0, 128 and 256 share a set.
  const std::vector<std::string> keys{"trace_cache=256", "trace_cache_ways=2"};
  EXPECT_EQ(requests("ST 0\nST 128\nLD 8\nLD 64\nLD 256\nLD 0\nLD 128\n", keys),
            "R 0, R 80, R 40, R 100, W 80, R 80");
  EXPECT_EQ(figure("trace.cache.hits", keys), 2);
  EXPECT_EQ(figure("trace.cache.misses", keys), 5);
  EXPECT_EQ(figure("trace.cache.left_dirty", keys), 1);
}

TEST_F(Workload, RequestsStopsATraceEarlyAndNeverLoopsIt) {
  EXPECT_EQ(requests("LD 0\nST 64\nnot read\n", {"requests=2"}), "R 0, W 40");
  EXPECT_THAT(requests("LD 0\nST 64\n", {"requests=3"}), HasSubstr("the trace makes only 2 requests"));
}

TEST_F(Workload, AKeyWithoutEffectIsRefused) {
  EXPECT_THAT(requests("LD 0", {"writes=1"}), HasSubstr("the trace decides this"));
  EXPECT_THAT(requests("LD 0", {"trace_cache_ways=4"}), HasSubstr("needs trace_cache"));
  EXPECT_THAT(requests("LD 0", {"trace_cache=1000"}), HasSubstr("a multiple of 1KiB"));
  EXPECT_THAT(requests("LD 0", {"trace_tick=1ns", "offered=1GB/s"}), HasSubstr("set the pace"));
  EXPECT_THAT(requests("LD 0", {"protocol=io", "from=cpu"}), HasSubstr(R"(needs protocol = "mem")"));
  const auto cause = [&](const std::vector<std::string>& keys) {
    const auto description = describe(keys, "");
    return description ? "accepted" : description.error().cause;
  };
  EXPECT_THAT(cause({"trace_tick=1ns"}), HasSubstr("needs the key 'trace'"));
  EXPECT_THAT(cause({"stride=128"}), HasSubstr(R"(needs pattern = "stride")"));
  EXPECT_THAT(cause({"zipf_exponent=1"}), HasSubstr(R"(needs pattern = "zipf")"));
  EXPECT_THAT(cause({"pattern=stride", "stride=100"}), HasSubstr("a multiple of the 64 bytes"));
  EXPECT_THAT(cause({"pattern=pointer_chase", "writes=1"}), HasSubstr("only reads"));
}

TEST_F(Workload, ARequestIsMadeAtItsTime) {
  Simulation simulation{load("0 WRITE 7\n0 READ 1007\n40 READ 5007\n", {"trace_tick=1ns"}).value()};
  std::vector<Instant> made;
  simulation.events().ports.requests.subscribe(
      [&](const events::RequestSent& sent) { made.push_back(sent.made); });
  const Results results = simulation.run();
  ASSERT_EQ(made.size(), 3);
  EXPECT_EQ(made[1] - made[0], std::chrono::microseconds{1});
  EXPECT_EQ(made[2] - made[0], std::chrono::microseconds{5});
  EXPECT_TRUE(results.ok);
  EXPECT_THAT(results.limits.at(0).message, HasSubstr("keeps to the times of its trace"));
}

TEST_F(Workload, AFileThatShrinksFailsTheRunAndSaysSo) {
  Simulation simulation{load("LD 0\nLD 64\nLD 128\n").value()};
  std::ignore = folder().write("t", "LD 0\n");
  const Results results = simulation.run();
  EXPECT_FALSE(results.ok);
  EXPECT_EQ(results.traffic.at(0).reads, 1);
  EXPECT_EQ(results.traffic.at(0).failed, 2);
  EXPECT_THAT(results.problems, ::testing::Contains(HasSubstr("has become shorter")));
}

TEST_F(Workload, ARelativeNameKeepsItsFileWhenTheFolderChanges) {
  std::ignore = folder().write("t", "LD 0\nST 64\nLD 128\n");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder().path());
  const auto description = describe({"trace=t"});
  std::filesystem::current_path(before);
  const Results results = Simulation{description.value()}.run();
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(results.traffic.at(0).reads, 2);
}

TEST_F(Workload, APointerChaseWaitsForEachAnswer) {
  const Results results = Simulation{describe({"pattern=pointer_chase", "requests=200"}, "").value()}.run();
  const Results::Traffic& chase = results.traffic.at(0);
  EXPECT_NEAR(chase.read_gb_per_s * chase.read_latency.mean, 64, 0.1);
}

Results run_example(const char* name, const std::vector<std::string>& settings = {}) {
  return Simulation{
      formats::load_scenario(fmt::format("{}/examples/workloads/{}", FLITLAB_SOURCE_DIR, name), settings)
          .value()}
      .run();
}

TEST(WorkloadExample, TheLoopReadsThreeArraysAndWritesBackWhatLeavesTheCache) {
  const auto app = nlohmann::json::parse(formats::to_json(run_example("replay.toml")))["traffic"]["app"];
  EXPECT_EQ(app["reads"], 3 * 256);
  EXPECT_EQ(app["trace"]["cache"]["hits"], 3 * (2048 - 256));
  // Each of the 16 sets ends with 6 lines of c among its last 16.
  EXPECT_EQ(app["writes"], 256 - 16 * 6);
  EXPECT_EQ(app["data_errors"], 0);
}

TEST(WorkloadExample, AStrideOfTheWholeInterleaveMeetsOneDevice) {
  const Results results =
      run_example("patterns.toml",
                  {"traffic.chase.pattern=stride", "traffic.chase.stride=1KiB", "traffic.load.requests=1"});
  EXPECT_TRUE(results.ok);
  EXPECT_GE(results.devices.at(0).reads, 500);
}

}  // namespace
}  // namespace flitlab::testing
