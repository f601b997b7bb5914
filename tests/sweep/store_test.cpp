#include "sweep/store.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "support/scratch.h"
#include "sweep/chart.h"
#include "sweep/report.h"
#include "sweep/slurm.h"

namespace flitlab::sweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Record result(std::size_t point, double rate, double latency) {
  return {point, "ok", "",
          fmt::format(R"({{"traffic": {{"t": {{"read_gb_per_s": {}, "write_gb_per_s": 1, )"
                      R"("read_latency_ns": {{"mean": {}}}}}}}}})",
                      rate, latency)};
}

class SweepStore : public ::testing::Test {
 public:
  testing::Scratch scratch;
  Plan plan{.axes = {{{"traffic.t.offered"}, {"2GB/s", "4GB/s"}}, {{"seed"}, {"1", "2"}}}, .scenario = "a"};
  std::string path = scratch.path("s.sqlite");
};

TEST_F(SweepStore, KeepsTheFirstRecordOfAPoint) {
  Store store = Store::open_for(plan, path).value();
  ASSERT_TRUE(store.add(std::array{result(2, 1, 10), result(0, 1, 20), result(2, 1, 30)}));
  const Store again = Store::open(path).value();
  EXPECT_THAT(again.pending().value(), ElementsAre(1, 3));
  EXPECT_EQ(read_sheet(again, {"traffic.*.mean"}, true).value().rows.at(1).cells.at(0).number, 10);
}

TEST_F(SweepStore, LeavesAnyOtherFileAsItIs) {
  ASSERT_TRUE(Store::open_for(plan, path));
  const std::string before = scratch.read("s.sqlite");
  plan.scenario = "b";
  EXPECT_THAT(Store::open_for(plan, path).error().cause, HasSubstr("another scenario"));
  EXPECT_EQ(scratch.read("s.sqlite"), before);
  EXPECT_FALSE(Store::open_for(plan, scratch.write("notes", "Some notes of mine, which are no database.")));
  EXPECT_THAT(scratch.read("notes"), HasSubstr("Some notes"));
  EXPECT_FALSE(Store::open(scratch.path("absent")));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("absent")));
}

TEST_F(SweepStore, TakesInThePartsOfItsOwnArrayOnly) {
  Store store = Store::open_for(plan, path).value();
  std::filesystem::create_directory(parts_folder(store));
  const std::string cut = to_line(result(1, 1, 1));
  std::ignore = scratch.write("s.sqlite.parts/0.points",
                              cut.substr(0, 20) + '\n' + to_line(result(3, 1, 1)) + '\n' + cut);
  EXPECT_FALSE(merge_parts(store));
  std::ignore = scratch.write("s.sqlite.parts/orders", to_json(plan) + '\n');
  ASSERT_TRUE(merge_parts(store));
  EXPECT_THAT(store.pending().value(), ElementsAre(0, 1, 2));
}

TEST_F(SweepStore, ChartsLatencyAgainstLoadAndAveragesSeeds) {
  Store store = Store::open_for(plan, path).value();
  ASSERT_TRUE(store.add(std::array{result(0, 1, 100), result(1, 2, 110), result(2, 3, 200)}));
  const Chart chart = chart_of(store, "", "").value();
  EXPECT_EQ(chart.x_name, "traffic.t.gb_per_s");
  EXPECT_THAT(chart.lines.at(0).points,
              ElementsAre(::testing::FieldsAre(2.5, 105), ::testing::FieldsAre(4, 200)));
  EXPECT_THAT(chart_of(store, "seed", "").value().lines, ::testing::SizeIs(2));
  EXPECT_THAT(chart_of(store, "", "traffic.t.latency").error().cause, HasSubstr("no point has"));
}

TEST_F(SweepStore, ChartsEachLoadedSourceAgainstItsOwnBandwidth) {
  plan.axes = {{{"traffic.a.outstanding", "traffic.b.outstanding"}, {"1"}}};
  Store store = Store::open_for(plan, path).value();
  ASSERT_TRUE(store.add(std::array{Record{0, "ok", "", R"({"traffic": {
      "a": {"read_gb_per_s": 2, "read_latency_ns": {"mean": 100}},
      "b": {"read_gb_per_s": 3, "read_latency_ns": {"mean": 200}}}})"}}));
  const Chart chart = chart_of(store, "", "").value();
  EXPECT_THAT(chart.lines.at(0).points, ElementsAre(::testing::FieldsAre(2, 100)));
  EXPECT_THAT(chart.lines.at(1).points, ElementsAre(::testing::FieldsAre(3, 200)));
  EXPECT_FALSE(chart.logarithmic);
  EXPECT_THAT(chart_of(store, "traffic", "").error().cause, HasSubstr("the one figure"));
}

TEST_F(SweepStore, ASaturatedPointDoesNotFlattenTheKnee) {
  plan.axes = {{{"traffic.t.offered"}, {"a", "b", "c", "no reads"}}};
  Store store = Store::open_for(plan, path).value();
  ASSERT_TRUE(
      store.add(std::array{result(0, 1, 100), result(1, 2, 1000), result(2, 3, 10'000), result(3, 0, 0)}));
  const Chart chart = chart_of(store, "", "").value();
  EXPECT_EQ(chart.lines.at(0).points.size(), 3);
  EXPECT_THAT(to_svg(chart), ::testing::AllOf(HasSubstr("(log scale)"), HasSubstr("cy='430.0'"),
                                              HasSubstr("cy='240.0'"), HasSubstr("cy='50.0'")));
}

TEST_F(SweepStore, IsNotMixedWithTheResultsOfAnotherRelease) {
  plan.release = "1.0";
  ASSERT_TRUE(Store::open_for(plan, path));
  plan.release = "1.1";
  EXPECT_THAT(Store::open_for(plan, path).error().cause, HasSubstr("flitlab 1.0"));
}

class SweepOfTraces : public SweepStore {
 public:
  /// A point for each of the traces "a" and "b", which are named from their folder.
  Plan planned() {
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(scratch.path());
    const auto made = plan_runs(FLITLAB_SOURCE_DIR "/examples/workloads/replay.toml", {},
                                {"traffic.app.trace=a,b", "traffic.app.outstanding=1,2"}, "", false);
    std::filesystem::current_path(before);
    return made.value();
  }

  std::string a = scratch.write("a", " L 40,8\n");
  std::string b = scratch.write("b", " L 40,8\n L 80,8\n");
};

TEST_F(SweepOfTraces, IsRefusedIfOneHasOtherContentsButNotIfItIsOnlyNewer) {
  ASSERT_TRUE(Store::open_for(planned(), path));
  std::vector<Input> kept = Store::open(path).value().plan().inputs;
  const auto write_b = [&](const char* text, int hours) {
    std::ignore = scratch.write("b", text);
    std::filesystem::last_write_time(b, std::filesystem::last_write_time(a) + std::chrono::hours{hours});
  };
  write_b(" L 40,8\n L 80,8\n", 1);
  EXPECT_TRUE(Store::open_for(planned(), path));
  EXPECT_TRUE(check_inputs(kept));
  write_b(" L 40,8\n S 80,8\n", 2);
  EXPECT_THAT(Store::open_for(planned(), path).error().cause, HasSubstr("/b; remove it"));
  EXPECT_THAT(check_inputs(kept).error().cause, HasSubstr("has changed"));
}

TEST_F(SweepOfTraces, RunsFromAnyFolderAndKeepsNoPointOfATraceThatHasChanged) {
  std::vector<Record> records;
  const auto take = [&](const Record& record) {
    records.push_back(record);
    if (records.size() == 3) std::ignore = scratch.write("b", " L 40,8\n");
    return Expected<>{};
  };
  const Expected<> done =
      run_points(planned(), std::array<std::size_t, 4>{0, 1, 2, 3}, 1, take, [] { return true; });
  EXPECT_THAT(done.error().cause, HasSubstr("has changed"));
  ASSERT_EQ(records.size(), 3);
  EXPECT_THAT(records[0].result, HasSubstr(R"("app":{"reads":1,)"));
  EXPECT_THAT(records[2].result, HasSubstr(R"("app":{"reads":2,)"));
}

TEST_F(SweepStore, KeepsUsersTextAsText) {
  plan.axes = {{{R"(a"); DROP TABLE sweep; --)"}, {"=1+1", "</text>&", "-2"}}};
  Store store = Store::open_for(plan, path).value();
  ASSERT_TRUE(store.add(std::array{result(0, 1, 1), Record{1, "error", "@x, \"y\""}, result(2, 1, 1)}));
  EXPECT_EQ(to_csv(plan, read_sheet(store, {"traffic.t.gb_per_s"}, true).value()),
            "\"a\"\"); DROP TABLE sweep; --\",status,message,traffic.t.gb_per_s\r\n"
            "'=1+1,ok,,2.0\r\n"
            "</text>&,error,\"'@x, \"\"y\"\"\",\r\n"
            "-2,ok,,2.0\r\n");
  EXPECT_THAT(to_svg(chart_of(store, "", "").value()), HasSubstr(">&lt;/text&gt;&amp;<"));
}

}  // namespace
}  // namespace flitlab::sweep
