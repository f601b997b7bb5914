#include "wire/crc16.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "support/vectors.h"

namespace flitlab::wire {
namespace {

TEST(Crc16, KnownAnswers) {
  Flit68 flit;
  EXPECT_EQ(crc16(flit.payload), 0);
  flit.payload[0] = 1;  // x^16 modulo 1F053h.
  EXPECT_EQ(crc16(flit.payload), 0xF053);
  flit.payload.fill(0xFF);
  seal(flit);
  EXPECT_EQ(testing::to_hex(flit.crc), "5678");
}

TEST(Crc16, SharedVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["crc16_68b"].empty());
  for (const auto& vector : file["vectors"]["crc16_68b"]) {
    Flit68 flit;
    std::ranges::copy(testing::from_hex(vector["payload"].get<std::string>()), flit.payload.begin());
    seal(flit);
    EXPECT_EQ("5555" + testing::to_hex(flit.payload) + testing::to_hex(flit.crc),
              vector["wire_cachemem"].get<std::string>());
  }
}

TEST(Crc16, CarrylessMultiplicationAgreesWithLongDivision) {
  if (!crc16_is_accelerated()) GTEST_SKIP() << "this processor has no carry-less multiplication";
  Random random{1};
  for (int i = 0; i < 5000; ++i) {
    Payload payload;
    std::ranges::generate(payload, [&] { return static_cast<std::uint8_t>(random.next()); });
    ASSERT_EQ(crc16(payload), crc16_plain(payload)) << testing::to_hex(payload);
  }
}

TEST(Crc16, EverySingleBitErrorIsCaught) {
  Flit68 good;
  good.payload.fill(0xA5);
  seal(good);
  ASSERT_TRUE(crc_holds(good));
  for (unsigned bit = 0; bit < 8 * (kPayloadBytes + 2); ++bit) {
    Flit68 bad = good;
    const unsigned byte = bit / 8;
    (byte < kPayloadBytes ? bad.payload[byte] : bad.crc[byte - kPayloadBytes]) ^=
        static_cast<std::uint8_t>(1U << (bit % 8));
    EXPECT_FALSE(crc_holds(bad)) << "bit " << bit;
  }
}

}  // namespace
}  // namespace flitlab::wire
