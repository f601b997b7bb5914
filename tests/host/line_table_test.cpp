#include "host/line_table.h"

#include <gmock/gmock.h>

#include <set>
#include <utility>
#include <vector>

namespace flitlab::host {
namespace {

using Granted = std::vector<std::pair<int, unsigned>>;  // Tag and version.

struct Table {
  Granted begin(std::uint16_t tag, bool write) {
    lines.begin(tag, {kLine, write}, granted);
    return take();
  }
  Granted end() {
    lines.end(kLine, granted);
    return take();
  }
  Granted take() {
    Granted all;
    for (const auto [tag, version] : std::exchange(granted, {})) all.emplace_back(tag, version);
    return all;
  }

  static constexpr Hpa kLine{0x1000};
  LineTable lines{8};
  std::vector<LineTable::Grant> granted;
};

TEST(LineTable, ReadsShareALineAndAWriteHasItAlone) {
  Table table;
  EXPECT_EQ(table.begin(0, false), (Granted{{0, 0}}));
  EXPECT_EQ(table.begin(1, false), (Granted{{1, 0}}));
  EXPECT_EQ(table.begin(2, true), Granted{});
  EXPECT_EQ(table.begin(3, false), Granted{}) << "a read does not pass a write that waits";
  EXPECT_EQ(table.begin(4, false), Granted{});
  EXPECT_EQ(table.end(), Granted{});
  EXPECT_EQ(table.end(), (Granted{{2, 1}}));
  EXPECT_EQ(table.end(), (Granted{{3, 1}, {4, 1}}));
}

TEST(LineTable, RemembersOnlyLinesThatWereWritten) {
  Table table;
  table.begin(0, false);
  table.end();
  EXPECT_EQ(table.lines.size(), 0);
  table.begin(0, true);
  table.end();
  EXPECT_EQ(table.lines.size(), 1);
}

TEST(Contents, AreZeroUntilWrittenAndThenDifferEachTime) {
  EXPECT_EQ(contents(Hpa{64}, 0), Line{});
  std::set<Line> seen{Line{}};
  for (std::uint64_t line = 0; line < 30; ++line) {
    for (std::uint32_t version = 1; version < 30; ++version)
      EXPECT_TRUE(seen.insert(contents(Hpa{64 * line}, version)).second);
  }
}

}  // namespace
}  // namespace flitlab::host
