#include "device/store.h"

#include <gtest/gtest.h>

namespace flitlab::device {
namespace {

TEST(Store, APartialWriteChangesOnlyTheEnabledBytes) {
  Store store;
  store.write(Dpa{64}, {.data = {1, 2, 3}});
  store.write(Dpa{64}, {.data = {7, 8, 9}}, 0b010);
  EXPECT_EQ(store.read(Dpa{64}).data, (Line{1, 8, 3}));
  EXPECT_EQ(store.read(Dpa{0}).data, Line{});
}

TEST(Store, OnlyAWholeWriteClearsPoison) {
  Store store;
  store.write(Dpa{0}, {.poison = true});
  store.write(Dpa{0}, {}, 1);
  EXPECT_TRUE(store.read(Dpa{0}).poison);
  store.write(Dpa{0}, {});
  EXPECT_FALSE(store.read(Dpa{0}).poison);
}

}  // namespace
}  // namespace flitlab::device
