#include <gmock/gmock.h>

#include <filesystem>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::vector<std::string> sweep_of(const std::string& file, std::vector<std::string> more) {
  more.insert(more.begin(), {"sweep", "run", "examples/direct.toml", "--out", file, "--json", "--set",
                             "traffic.load.requests=200"});
  return more;
}

TEST(Sweep, EachPointIsWhatRunGivesAndAFailedOneStopsNoOther) {
  const Scratch scratch;
  const Finished sweep = run_program(sweep_of(
      scratch.path("s"), {"--vary", "link.slot.width=3,8", "--vary", "link.slot.channel_max_rate=5,32",
                          "--csv", scratch.path("s.csv"), "--plot", scratch.path("s.svg")}));
  const nlohmann::json results = sweep.json().at("results");
  EXPECT_EQ(sweep.status, 1) << sweep.err;
  EXPECT_EQ(results.at(0).at("status"), "error");
  EXPECT_THAT(results.at(0).at("message").get<std::string>(), HasSubstr("link.slot.width=3"));
  EXPECT_EQ(results.at(2).at("status"), "failed");
  const Finished run = run_program({"run", "examples/direct.toml", "--json", "--set",
                                    "traffic.load.requests=200", "--set", "link.slot.width=8"});
  EXPECT_EQ(results.at(3).at("figures").at("traffic.load.read_latency_ns.p99"),
            run.json().at("traffic").at("load").at("read_latency_ns").at("p99"));
  EXPECT_THAT(scratch.read("s.csv"),
              StartsWith("link.slot.width,link.slot.channel_max_rate,status,message,"));
  EXPECT_THAT(scratch.read("s.svg"), HasSubstr("<circle"));
}

TEST(Sweep, GoesOnWhereItWasStopped) {
  const Scratch scratch;
  const std::vector<std::string> more{"--seeds", "1..20", "--jobs",
                                      "1",       "--set", "traffic.load.requests=5000"};
  Program first{sweep_of(scratch.path("s"), more)};
  ASSERT_TRUE(first.await_error("2 of 20 points"));
  first.interrupt();
  const Finished stopped = first.finish();
  const int ended = stopped.json().at("ended");
  EXPECT_EQ(stopped.status, 130);

  const Finished resumed = run_program({"sweep", "resume", scratch.path("s"), "--json"});
  EXPECT_THAT(resumed.err, StartsWith(std::to_string(ended) + " of 20 points"));
  EXPECT_EQ(resumed.status, 0);
  EXPECT_EQ(resumed.out, run_program(sweep_of(scratch.path("whole"), more)).out);
}

TEST(Sweep, IsNotTakenUpOnceItsTraceHasChanged) {
  const Scratch scratch;
  const std::vector<std::string> sweep{
      "sweep",           "run",   "examples/workloads/replay.toml",
      "--seeds",         "1",     "--out",
      scratch.path("s"), "--set", "traffic.app.trace=" + scratch.write("t", " L 40,8\n")};
  ASSERT_EQ(run_program(sweep).status, 0);
  std::ignore = scratch.write("t", " L 400,8\n");
  for (const Finished& again : {run_program(sweep), run_program({"sweep", "resume", scratch.path("s")}),
                                run_program({"sweep", "resume", scratch.path("s"), "--slurm"})}) {
    EXPECT_EQ(again.status, 2);
    EXPECT_THAT(again.err, HasSubstr(scratch.path("t")));
  }
  EXPECT_EQ(run_program({"sweep", "show", scratch.path("s")}).status, 0);
}

TEST(Sweep, AViewThatCannotBeGivenIsRefusedBeforeAnyPointRuns) {
  const Scratch scratch;
  for (const auto& [option, cause] :
       {std::pair{"--x=seed", "need --plot"}, {"--plot=a.png", "is SVG"}, {"--csv=-", "name of a file"}})
    EXPECT_THAT(run_program(sweep_of(scratch.path("s"), {"--seeds", "1", option})).err, HasSubstr(cause));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("s")));
}

TEST(Sweep, OfRandomSeedsCoversWhatVerifyRandomDoes) {
  const Scratch scratch;
  const Finished sweep = run_program(
      {"sweep", "random", "--seeds", "5..9", "--topology", "direct", "--out", scratch.path("s"), "--json"});
  const Finished verify =
      run_program({"verify", "random", "--seed", "5", "--runs", "5", "--topology", "direct", "--json"});
  EXPECT_EQ(sweep.status, 0) << sweep.err;
  EXPECT_EQ(sweep.json().at("coverage").at("holes"), verify.json().at("coverage").at("holes"));
  EXPECT_EQ(sweep.json().at("coverage").at("hit"), verify.json().at("coverage").at("hit"));
}

}  // namespace
}  // namespace flitlab::testing
