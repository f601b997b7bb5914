#include <gtest/gtest.h>

#include "base/bytes.h"
#include "base/random.h"
#include "fuzz/checks.h"

namespace flitlab::fuzz {
namespace {

/// Mostly the small numbers and the flags that lead past the first checks.
Bytes biased_noise(Random& random, const Bytes& likely) {
  Bytes bytes(random.below(400));
  for (std::uint8_t& byte : bytes)
    byte =
        random.below(4) == 0 ? static_cast<std::uint8_t>(random.next()) : likely[random.below(likely.size())];
  return bytes;
}

TEST(Fuzz, MctpHoldsOnSeededInput) {
  Random random{1};
  std::size_t answers = 0;
  for (int round = 0; round < 300; ++round) {
    Bytes input{9, 0x01, 0x08, 0x09, 0xC8, 0x00, 0x80};  // The start of a control request.
    const Bytes noise = biased_noise(random, {0, 0, 1, 1, 7, 8, 0x7D, 0x7E, 0x80, 0xC8});
    input.insert(input.end(), noise.begin(), noise.end());
    answers += check_mctp(input);
  }
  EXPECT_GE(answers, 300U);
}

TEST(Fuzz, CciHoldsOnSeededInput) {
  Random random{2};
  std::size_t successes = 0;
  for (int round = 0; round < 300; ++round)
    successes += check_cci(biased_noise(random, {0, 0, 0, 1, 2, 7, 13, 18, 25, 0x2F}));
  EXPECT_GT(successes, 300U);
}

}  // namespace
}  // namespace flitlab::fuzz
