#include "fabric/ladder.h"

#include <gmock/gmock.h>

#include "fabric/builder.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;

/// A step for each letter goes in, and a repeat comes out as its count.
std::string folded(std::string_view letters) {
  std::vector<Ladder::Step> steps;
  for (const char letter : letters)
    steps.push_back({.at = Instant{} + std::ssize(steps) * 1ns, .name = {letter}});
  std::string text;
  for (const Ladder::Step& step : fold_repeats(steps)) {
    text += step.kind == Ladder::Kind::kRepeat ? std::to_string(step.count) : step.name;
  }
  return text;
}

TEST(Ladder, FoldsWholeRepeatsAndKeepsWhatDiffers) {
  EXPECT_EQ(folded("xabcabcabcaby"), "xabc2aby");
  EXPECT_EQ(folded("abcdabcd"), "abcd1");
  EXPECT_EQ(folded("abcabc"), "abcabc");
  EXPECT_EQ(folded("abcdabce"), "abcdabce");
  EXPECT_EQ(folded(""), "");
}

TEST(Ladder, CountsARunWhenTheNextBeginsAndDropsOneThatNeverBegan) {
  LadderRecorder recorder{testing::direct({})};
  recorder.begin_run(PortId{1}, {.name = "a"}, 10ns);
  recorder.begin_run(PortId{1}, {.at = Instant{70ns}, .name = "b"}, 10ns);
  recorder.begin_run(PortId{1}, {.at = Instant{70ns}, .name = "c"}, 10ns);
  recorder.add(PortId{0}, {.at = Instant{65ns}, .name = "d"});
  const std::vector<Ladder::Step> steps = recorder.ladders().at(0).steps;
  std::string text;
  for (const Ladder::Step& step : steps)
    text += fmt::format("{}{}{} ", raw(step.side), step.name, step.count);
  EXPECT_EQ(text, "1a7 0d0 1c0 ");
}

TEST(Ladder, SaysHowManyStepsCameAfterItsLimit) {
  LadderRecorder recorder{testing::direct({})};
  for (std::size_t i = 0; i < LadderRecorder::kMaxSteps + 3; ++i) recorder.begin_run(PortId{0}, {}, 1ns);
  EXPECT_EQ(recorder.ladders().at(0).left_out, 3);
}

}  // namespace
}  // namespace flitlab::fabric
