#include "serve/pacer.h"

#include <gtest/gtest.h>

#include "mgmt/component.h"

namespace flitlab::serve {
namespace {

namespace cci = wire::cci;
using std::chrono::milliseconds;

class Pacing : public ::testing::Test {
 public:
  void submit(const cci::Command& command, Bytes input = {}) {
    component.cci().submit({.opcode = command.opcode, .payload = std::move(input)},
                           {.notify = [](const cci::Message&) {}}, [](const cci::Message&) {});
    while (scheduler.step()) {
    }
  }

  sim::Scheduler scheduler;
  events::Stream events;
  mgmt::Component component{{scheduler, events, "sw", Random{1}}, {}, cci::by::kSwitch, {}};
  Pacer pacer;
};

TEST_F(Pacing, ABackgroundCommandRunsForItsTimeAndNoLess) {
  component.cci().serve_in_background(cci::kPopulateLog,
                                      [](auto, const mgmt::Origin&, const mgmt::Cci::Finish& finish) {
                                        finish({});
                                        return mgmt::Verdict{};
                                      });
  pacer.pace(component.cci(), milliseconds{100});
  for (const WallTime start : {WallTime{}, WallTime{milliseconds{500}}}) {
    submit(cci::kPopulateLog);
    EXPECT_FALSE(pacer.advance(start));
    EXPECT_EQ(pacer.next(), start + milliseconds{100});
    EXPECT_FALSE(pacer.advance(start + milliseconds{99}));
    EXPECT_TRUE(component.cci().background().running());
    EXPECT_TRUE(pacer.advance(start + milliseconds{100}));
    EXPECT_FALSE(component.cci().background().running());
    EXPECT_EQ(pacer.next(), std::nullopt);
  }
}

TEST_F(Pacing, ANotificationIsRepeatedByTheWallClockAndThenNoMore) {
  pacer.pace(component.notifier());
  submit(cci::kSetMctpPolicy, {1, 0});
  component.log_event(cci::Severity::kInformational, {}, {});
  EXPECT_EQ(scheduler.next(), kNever);
  WallTime now;
  for (pacer.advance(now); pacer.next(); pacer.advance(now)) {
    now = *pacer.next();
    ASSERT_TRUE(pacer.advance(now));
  }
  EXPECT_EQ(component.notifier().sent(), 11U);
  EXPECT_EQ(now, WallTime{10 * Pacer::kNotificationRepeat});
}

}  // namespace
}  // namespace flitlab::serve
