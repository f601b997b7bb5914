#include "link/phy/negotiation.h"

#include <gtest/gtest.h>

namespace flitlab::phy {
namespace {

namespace flex = wire::flex;

// An Offer names one flit format, so only a partner from outside offers two.
TEST(Negotiation, PbrWinsOverLatencyOptimizedWhenBothEndsOfferBoth) {
  constexpr std::uint32_t kCommon = flex::kIo | flex::kVh | flex::kLatencyOptimized;
  const auto enables = [](std::uint32_t answer) {
    Negotiation host{
        {.role = Role::kRootPort, .flex = kCommon | flex::kPbr}, /*flit_mode=*/true, /*retimers=*/0};
    Negotiation device{{.flex = answer}, /*flit_mode=*/true, /*retimers=*/0};
    device.handle_phase1(host.phase1());
    host.handle_phase1(device.phase1());
    host.decide();
    return host.phase2().flex;
  };
  EXPECT_EQ(enables(kCommon | flex::kPbr), flex::kIo | flex::kPbr);
  EXPECT_EQ(enables(kCommon), flex::kIo | flex::kLatencyOptimized);
}

}  // namespace
}  // namespace flitlab::phy
