#include "sim/scheduler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/random.h"
#include "sim/delay_line.h"

namespace flitlab::sim {
namespace {

using ::testing::ElementsAre;
using Log = std::vector<std::pair<Instant, std::size_t>>;

Instant at(std::uint64_t femtoseconds) { return Instant{Duration{femtoseconds}}; }

struct Alarm {
  Alarm(Scheduler& scheduler, Log& shared, std::size_t number)
      : log{shared}, id{number}, timer{scheduler, this, calls<&Alarm::ring>} {}
  void ring() { log.emplace_back(timer.now(), id); }

  Log& log;
  std::size_t id;
  Timer timer;
};

TEST(Scheduler, FiresByTimeThenByOrderOfMaking) {
  Scheduler scheduler;
  Random random{1};
  Log log;
  Log expected;
  std::vector<std::unique_ptr<Alarm>> alarms;
  for (std::size_t id = 0; id < 100; ++id) {
    alarms.push_back(std::make_unique<Alarm>(scheduler, log, id));
    alarms.back()->timer.set(at(random.below(20)));
    expected.emplace_back(at(random.below(20)), id);
    alarms.back()->timer.set(expected.back().first);
  }
  while (scheduler.step()) {
  }
  std::ranges::sort(expected);
  EXPECT_EQ(log, expected);
}

TEST(Scheduler, KeepsThatOrderForDeadlinesFromFemtosecondsToMinutesAhead) {
  Scheduler scheduler;
  Random random{2};
  Log log;
  std::vector<std::unique_ptr<Alarm>> alarms;
  for (std::size_t id = 0; id < 3000; ++id) {
    alarms.push_back(std::make_unique<Alarm>(scheduler, log, id));
    alarms.back()->timer.set(scheduler.now() + Duration{random.below(4) << random.below(56)});
    if (id % 50 != 0) continue;
    for (int fired = 0; fired < 50; ++fired) {
      Log::value_type first{kNever, 0};
      for (const auto& alarm : alarms) first = std::min(first, {alarm->timer.deadline(), alarm->id});
      ASSERT_EQ(scheduler.next(), first.first);
      if (!scheduler.step()) break;
      ASSERT_EQ(log.back(), first);
    }
  }
  EXPECT_GT(scheduler.now(), Instant{std::chrono::minutes{10}});
}

TEST(Scheduler, ADeadlineCanBeBroughtForwardOrCancelled) {
  Scheduler scheduler;
  Log log;
  Alarm early{scheduler, log, 0};
  Alarm cancelled{scheduler, log, 1};
  early.timer.set(at(10));
  early.timer.set_no_later_than(at(5));
  early.timer.set_no_later_than(at(7));
  cancelled.timer.set(at(6));
  cancelled.timer.cancel();
  scheduler.run_until(at(4));
  EXPECT_TRUE(log.empty());
  scheduler.run_until(at(100));
  EXPECT_EQ(log, (Log{{at(5), 0}}));
  EXPECT_EQ(scheduler.next(), kNever);
}

TEST(Scheduler, RunsUpToAnInstantACountOrACondition) {
  Scheduler scheduler;
  Log log;
  std::vector<std::unique_ptr<Alarm>> alarms;
  const auto second = [](std::size_t number) { return Instant{std::chrono::seconds{number}}; };
  for (std::size_t id = 0; id < 12; ++id) {
    alarms.push_back(std::make_unique<Alarm>(scheduler, log, id));
    alarms.back()->timer.set(second(id / 2) + Duration{id % 2});
  }
  const auto always = [] { return true; };
  EXPECT_EQ(scheduler.run_before(second(1) + Duration{1}, 100, always), 3);
  EXPECT_EQ(scheduler.run_before(second(3), 100, always), 3);
  EXPECT_EQ(scheduler.run_before(kNever, 1, always), 1);
  EXPECT_EQ(scheduler.run_before(kNever, 100, [&] { return log.size() < 9; }), 2);
  EXPECT_EQ(scheduler.run_before(kNever, 100, always), 3);
  EXPECT_TRUE(std::ranges::is_sorted(log));
  EXPECT_EQ(scheduler.now(), second(5) + Duration{1});
}

struct Belt {
  explicit Belt(Scheduler& scheduler) : line{scheduler, this, calls<&Belt::unload>} {}
  void unload() {
    line.drain([this](std::size_t item) { log.emplace_back(line.now(), item); });
  }

  DelayLine<std::size_t> line;
  Log log;
};

TEST(DelayLine, EachItemComesOutAtItsOwnTime) {
  Scheduler scheduler;
  Belt belt{scheduler};
  belt.line.push(at(3)) = 1;
  belt.line.push(at(3)) = 2;
  belt.line.push(at(8)) = 3;
  scheduler.run_until(at(100));
  EXPECT_THAT(belt.log, ElementsAre(std::pair{at(3), 1U}, std::pair{at(3), 2U}, std::pair{at(8), 3U}));
}

}  // namespace
}  // namespace flitlab::sim
