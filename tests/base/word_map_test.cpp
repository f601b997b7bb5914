#include "base/word_map.h"

#include <gtest/gtest.h>

#include <map>

#include "base/random.h"

namespace flitlab {
namespace {

TEST(WordMap, AgreesWithAnOrderedMapThroughRandomChanges) {
  Random random{7};
  WordMap<std::uint64_t> map;
  std::map<std::uint64_t, std::uint64_t> oracle;
  for (int step = 0; step < 50'000; ++step) {
    const std::uint64_t key = mix(random.below(300));
    if (random.below(2) == 0) {
      ASSERT_EQ(map[key]++, oracle[key]++);
    } else {
      ASSERT_EQ(map.find(key) != nullptr, oracle.erase(key) == 1);
      map.erase(key);
    }
    ASSERT_EQ(map.size(), oracle.size());
  }
  std::map<std::uint64_t, std::uint64_t> listed;
  map.for_each([&](std::uint64_t key, std::uint64_t value) { listed[key] = value; });
  EXPECT_EQ(listed, oracle);
}

}  // namespace
}  // namespace flitlab
