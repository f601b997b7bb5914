#include "fault/schedule.h"

#include <gtest/gtest.h>

namespace flitlab::fault {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart{};

TEST(FaultSchedule, ATimedFaultFiresOnceAtItsTimeAndEndsAfterItsSpan) {
  Schedule schedule{{{.kind = Kind::kSilence, .trigger = {.at = 5ms}, .lasts = 1ms}}};
  EXPECT_EQ(schedule.poll_timeout(kStart), kStart + 5ms);
  EXPECT_FALSE(schedule.poll_fired(kStart + 5ms - Duration{1}));
  EXPECT_TRUE(schedule.poll_fired(kStart + 5ms));
  EXPECT_FALSE(schedule.poll_fired(kStart + 5ms));
  EXPECT_EQ(schedule.poll_timeout(kStart + 5ms), kStart + 6ms);
  EXPECT_TRUE(schedule.entries()[0].active(kStart + 6ms - Duration{1}));
  EXPECT_FALSE(schedule.entries()[0].active(kStart + 6ms));
  EXPECT_EQ(schedule.poll_timeout(kStart + 6ms), kNever);
}

TEST(FaultSchedule, ACountedFaultFiresOnTheNthOfItsSubjectInItsDirection) {
  Schedule schedule{{{.trigger = {.subject = Subject::kTs2, .nth = 3}, .way = Direction::kUp}}};
  EXPECT_EQ(schedule.allowance(Subject::kTs2, Direction::kUp, kStart), 2U);
  EXPECT_EQ(schedule.allowance(Subject::kTs2, Direction::kDown, kStart), Schedule::kUnlimited);
  schedule.handle_passed(Subject::kTs1, Direction::kUp, 100, kStart);
  schedule.handle_passed(Subject::kTs2, Direction::kUp, 2, kStart);
  EXPECT_FALSE(schedule.poll_fired(kStart));
  schedule.handle_passed(Subject::kModifiedTs2, Direction::kUp, 1, kStart);
  EXPECT_TRUE(schedule.poll_fired(kStart));
  EXPECT_EQ(schedule.allowance(Subject::kTs2, Direction::kUp, kStart), Schedule::kUnlimited);
}

TEST(FaultSchedule, CountingBeginsAtTheTriggersTime) {
  Schedule schedule{{{.trigger = {.at = 1ms, .subject = Subject::kFlit, .nth = 2}}}};
  schedule.handle_passed(Subject::kFlit, Direction::kUp, 50, kStart + 1ms - Duration{1});
  EXPECT_EQ(schedule.allowance(Subject::kFlit, Direction::kUp, kStart + 1ms), 1U);
}

}  // namespace
}  // namespace flitlab::fault
