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
