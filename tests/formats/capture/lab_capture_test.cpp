// Others' captures: hex from behind the channel, with no rates, and perhaps no times and no training.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "formats/capture/captured.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class LabCapture : public ::testing::TestWithParam<std::string> {
 protected:
  std::vector<std::string> settings{"link.slot.flit=" + GetParam()};
};

TEST_P(LabCapture, PassesFromAnyLineOn) {
  for (const bool noisy : {false, true}) {
    if (noisy)
      settings.insert(settings.end(),
                      {"link.slot.ber=2e-5", "link.slot.l1_policy=idle", "link.slot.l1_idle=50ns"});
    const std::string capture = capture_run(kBusyLink, settings).text();
    for (const LabView& view :
         {LabView{}, LabView{.sets = true}, LabView{.times = true}, LabView{.only = Direction::kUp}}) {
      const std::vector<std::string> lines = as_hex(capture, view);
      for (std::ptrdiff_t first = 0; first + 50 < std::ssize(lines); first += std::ssize(lines) / 13) {
        const auto verdict = judged(join_lines({lines.begin() + first, lines.end()}));
        EXPECT_THAT(listed(verdict.violations), IsEmpty())
            << noisy << view.sets << view.times << " from " << first;
        EXPECT_TRUE(noisy || verdict.doubts.count == 0) << listed(verdict.doubts)[0];
        EXPECT_GT(verdict.tally.flits, 0);
      }
    }
  }
}

TEST_P(LabCapture, WithItsTrainingIsFollowedFromTheFirstFlit) {
  const std::string capture = capture_run(kBusyLink, settings).text();
  const auto verdict = judged(join_lines(as_hex(capture, {.sets = true})));
  EXPECT_THAT(blind_spots(verdict), ::testing::ElementsAre("no-times", "unknown-probe"));
  EXPECT_EQ(verdict.tally.skipped, 0);
  EXPECT_EQ(verdict.tally.pairs, judged(capture).tally.pairs);
  EXPECT_EQ(phy::name(verdict.outcome.flit.value()), GetParam());
}

TEST_P(LabCapture, FromResetHasItsCreditsCounted) {
  const std::string capture = capture_run(kBusyLink, settings).text();
  const auto verdict = judged(join_lines(as_hex(capture, {})), {.from_reset = true});
  EXPECT_THAT(listed(verdict.violations), IsEmpty());
  EXPECT_THAT(blind_spots(verdict), ::testing::Not(Contains("mid-stream")));
  EXPECT_EQ(verdict.tally.pairs, judged(capture).tally.pairs);
}

TEST_P(LabCapture, OneDirectionAfterTheOtherIsPairedAndBlamesNobody) {
  const std::string capture = capture_run(kBusyLink, settings).text();
  const std::string down = join_lines(as_hex(capture, {.sets = true, .only = Direction::kDown}));
  const std::string up = join_lines(as_hex(capture, {.sets = true, .only = Direction::kUp}));
  for (const std::string& text : {down + up, up + down}) {
    const auto verdict = judged(text);
    EXPECT_THAT(listed(verdict.violations), IsEmpty());
    EXPECT_THAT(listed(verdict.doubts), IsEmpty());
    EXPECT_THAT(blind_spots(verdict), Contains("no-order"));
  }
  const std::string flits = join_lines(as_hex(capture, {.only = Direction::kDown})) +
                            join_lines(as_hex(capture, {.only = Direction::kUp}));
  EXPECT_GT(judged(flits).tally.pairs, 850);
}

INSTANTIATE_TEST_SUITE_P(Each, LabCapture, ::testing::Values("68b", "256b", "256b-lopt"));

TEST(LabCaptures, ABadCrcIsADoubtUntilItIsClearThatNoRetryCame) {
  std::vector<std::string> lines = as_hex(capture_run(kBusyLink).text(), {});
  std::size_t index = lines.size() - 1500;
  while (!lines[index].starts_with("up: 5555")) ++index;
  lines[index].back() = lines[index].back() == '0' ? '1' : '0';
  const std::string at = fmt::format("{} cachemem.crc", index + 1);
  EXPECT_THAT(listed(judged(join_lines(lines)).violations), ::testing::ElementsAre(StartsWith(at)));
  lines.resize(index + 20);
  const auto verdict = judged(join_lines(lines));
  EXPECT_TRUE(verdict.ok());
  EXPECT_THAT(listed(verdict.doubts), Contains(StartsWith(at)));
  EXPECT_EQ(verdict.tally.damaged, 1);
}

TEST(LabCaptures, ATagUsedAgainIsAViolationOnlyWithTimes) {
  const std::string capture = capture_run(kBusyLink, {"traffic.load.writes=0", "traffic.load.outstanding=1",
                                                      "traffic.load.requests=20"})
                                  .text();
  for (const bool times : {true, false}) {
    std::vector<std::string> lines = as_hex(capture, {.times = times});
    const auto request = std::ranges::find_if(lines.rbegin(), lines.rend(), [](const std::string& line) {
      const std::size_t at = line.find("down: 5555");
      return at != std::string::npos && std::stoi(line.substr(at + 10, 2), nullptr, 16) % 2 == 0;
    });
    const auto number = lines.insert(request.base(), *request) - lines.begin() + 1;
    const auto verdict = judged(join_lines(lines));
    EXPECT_THAT(listed(times ? verdict.violations : verdict.doubts),
                ::testing::ElementsAre(StartsWith(fmt::format("{} mem.tag-in-use", number))));
    EXPECT_EQ(verdict.ok(), !times);
  }
}

TEST(LabCaptures, AnAlmpThatNamesNoStateIsAViolationAnywhere) {
  const std::string word = "00088f01";
  EXPECT_THAT(
      listed(judged("down cccc" + word + word + word + word + std::string(100, '0') + "\n").violations),
      ::testing::ElementsAre(StartsWith("1 arbmux.almp-encoding")));
}

}  // namespace
}  // namespace flitlab::testing
