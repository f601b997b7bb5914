#include "base/ring.h"

#include <gtest/gtest.h>

#include <deque>
#include <utility>

#include "base/random.h"

namespace flitlab {
namespace {

std::deque<int> items_of(const Ring<int>& ring) {
  std::deque<int> items;
  for (std::size_t i = 0; i < ring.size(); ++i) items.push_back(ring[i]);
  return items;
}

TEST(Ring, AgreesWithADequeThroughGrowthWrappingAndCopies) {
  Random random{1};
  Ring<int> ring;
  std::deque<int> expected;
  for (int step = 0; step < 20'000; ++step) {
    const auto draw = random.below(100);
    if (draw < 50) {
      ring.push(step);
      expected.push_back(step);
      ASSERT_EQ(ring.back(), step);
    } else if (draw < 95 && !expected.empty()) {
      ASSERT_EQ(ring.front(), expected.front());
      ring.pop();
      expected.pop_front();
    } else if (draw < 97) {
      ring.rewind_if_empty();
    } else if (draw < 99) {
      Ring<int> copy = ring;
      ring = std::move(copy);
    } else {
      step % 2 == 0 ? ring.clear() : ring.rewind();
      expected.clear();
    }
    ASSERT_EQ(items_of(ring), expected);
  }
}

TEST(Ring, WhatIsWrittenToTheSpareItemOutlastsAClear) {
  Ring<int> ring;
  ring.push(1);
  ring.spare() = 2;
  EXPECT_EQ(ring.size(), 1);
  ring.clear();
  ring.push_spare();
  EXPECT_EQ(items_of(ring), std::deque{2});
}

}  // namespace
}  // namespace flitlab
