#include "device/dram_channel.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/random.h"

namespace flitlab::device {
namespace {

using namespace std::chrono_literals;

/// A job's id, and when it started in nanoseconds.
using Starts = std::vector<std::pair<std::size_t, double>>;

constexpr DramConfig kNoRefresh{.channels = 1, .refresh = 0ns};

Starts starts_of(const DramConfig& config, const std::vector<DramChannel::Job>& jobs, Instant now = {}) {
  DramChannel channel{config, 4ns, 0ns};
  for (const DramChannel::Job& job : jobs) channel.push(job, now);
  Starts starts;
  while (channel.queued() > 0) {
    const DramChannel::Choice choice = channel.choose(now);
    now = choice.start;
    starts.emplace_back(channel.start(choice).id, nanoseconds(now.time_since_epoch()));
  }
  return starts;
}

TEST(DramChannel, OtherBanksGoAheadOfOneThatIsBusy) {
  EXPECT_EQ(starts_of(kNoRefresh, {{0, 0}, {1, 0}, {2, 1}}), (Starts{{0, 0}, {2, 4}, {1, 45}}));
}

TEST(DramChannel, ReadsAndWritesFormRunsUnlessNoneMayOvertake) {
  const std::vector<DramChannel::Job> jobs{{0, 0, false}, {1, 1, true}, {2, 2, false}, {3, 3, true}};
  EXPECT_EQ(starts_of(kNoRefresh, jobs), (Starts{{0, 0}, {2, 4}, {1, 18}, {3, 22}}));
  DramConfig in_order = kNoRefresh;
  in_order.reorder = 0;
  EXPECT_EQ(starts_of(in_order, jobs), (Starts{{0, 0}, {1, 14}, {2, 28}, {3, 42}}));
}

TEST(DramChannel, AWriteAmongReadsIsOvertakenOnlySoOften) {
  DramConfig config = kNoRefresh;
  config.reorder = 2;
  EXPECT_EQ(starts_of(config, {{0, 0, true}, {1, 1}, {2, 2}, {3, 3}}),
            (Starts{{1, 0}, {2, 4}, {0, 18}, {3, 32}}));
}

TEST(DramChannel, NothingStartsDuringARefresh) {
  EXPECT_EQ(starts_of({}, {{0, 0}, {1, 1}}, Instant{7799ns}), (Starts{{0, 7799}, {1, 8150}}));
}

TEST(DramChannel, IsBusyWhileItHasWork) {
  DramChannel channel{kNoRefresh, 4ns, 0ns};
  channel.push({}, Instant{100ns});
  channel.push({}, Instant{100ns});
  channel.start(channel.choose(Instant{100ns}));
  EXPECT_EQ(channel.busy(Instant{120ns}), 20ns);
  channel.start(channel.choose(Instant{120ns}));
  EXPECT_EQ(channel.busy(Instant{1us}), 49ns);
}

/// Sanitize waits for that long.
TEST(DramChannel, WhatIsQueuedStartsInTheTimeThatItPromises) {
  constexpr std::size_t kFirst = 40;
  Random random{1};
  for (const unsigned banks : {1U, 2U, 16U}) {
    DramChannel channel{{.banks = banks, .refresh_interval = 700ns}, 4ns, 0ns};
    Instant now;
    const auto push = [&](std::size_t id) {
      channel.push({id, static_cast<unsigned>(random.below(banks)), random.below(8) == 0}, now);
    };
    for (std::size_t id = 0; id < kFirst; ++id) push(id);
    const Instant promised = now + channel.time_to_start_all();
    for (std::size_t left = kFirst; left > 0; push(kFirst)) {
      const DramChannel::Choice choice = channel.choose(now);
      now = choice.start;
      ASSERT_LE(now, promised) << banks;
      if (channel.start(choice).id < kFirst) --left;
    }
  }
}

}  // namespace
}  // namespace flitlab::device
