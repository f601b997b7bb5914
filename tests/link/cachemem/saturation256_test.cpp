// Lines per flit at saturation, against the slot counts that docs/link-layers-256b.md works out.

#include <gtest/gtest.h>

#include "link/cachemem/link_pair256.h"
#include "wire/mem.h"

namespace flitlab::testing {
namespace {

using wire::Channel;
using wire::Message;

constexpr int kWarmUp = 300;
constexpr int kFlits = 3000;
constexpr int kOutstanding = 256;

Message bare(Channel channel) { return {.header = wire::kValid.of(1), .channel = channel}; }

/// A closed loop, in which each answer lets the next request go.
double lines_per_flit(wire::Layout256 layout, const std::vector<Channel>& pattern) {
  LinkPair256 pair{layout, with_buffers(128)};
  EXPECT_TRUE(pair.settle());
  std::size_t issued = 0;
  const auto issue = [&] {
    const Channel channel = pattern[issued++ % pattern.size()];
    pair.sender(channel).layer.send(bare(channel));
  };
  pair.host.on_message = pair.device.on_message = [&](const Message& message) {
    switch (message.channel) {
      case Channel::kM2sReq: pair.device.layer.send(bare(Channel::kS2mDrs)); break;
      case Channel::kM2sRwd: pair.device.layer.send(bare(Channel::kS2mNdr)); break;
      case Channel::kD2hReq: pair.host.layer.send(bare(Channel::kH2dData)); break;
      default: issue();
    }
  };
  for (int i = 0; i < kOutstanding; ++i) issue();
  pair.tick(kWarmUp);
  const std::size_t before = issued;
  pair.tick(kFlits);
  return static_cast<double>(issued - before) / kFlits;
}

void expect_within_one_percent(const std::vector<Channel>& pattern, double standard,
                               double latency_optimized) {
  for (const auto& [layout, bound] :
       {std::pair{kStandard, standard}, {kLatencyOptimized, latency_optimized}}) {
    const double measured = lines_per_flit(layout, pattern);
    ::testing::Test::RecordProperty(layout == kStandard ? "standard" : "latency_optimized",
                                    std::to_string(measured));
    EXPECT_GT(measured, 0.99 * bound);
    EXPECT_LT(measured, 1.002 * bound);
  }
}

constexpr Channel kRead = Channel::kM2sReq;
constexpr Channel kWrite = Channel::kM2sRwd;

TEST(Saturation256, MemReads) { expect_within_one_percent({kRead}, 44.0 / 13, 13.0 / 4); }

TEST(Saturation256, MemWrites) { expect_within_one_percent({kWrite}, 15.0 / 5, 15.0 / 5); }

TEST(Saturation256, OneReadToOneWrite) {
  expect_within_one_percent({kRead, kWrite}, 2 * 15.0 / 6, 2 * 15.0 / 6);
}

TEST(Saturation256, TwoReadsToOneWrite) {
  expect_within_one_percent({kRead, kRead, kWrite}, 3 * 44.0 / 27, 3 * 43.0 / 27);
}

TEST(Saturation256, CacheDeviceReads) { expect_within_one_percent({Channel::kD2hReq}, 59.0 / 17, 13.0 / 4); }

}  // namespace
}  // namespace flitlab::testing
