#include "wire/io_framing.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/bytes.h"
#include "support/vectors.h"

namespace flitlab::wire {
namespace {

using testing::from_hex;
using testing::number;
using ::testing::StartsWith;
using testing::to_hex;
using Check = FramedTlp::Check;

constexpr std::string_view kConfigRead = "040000010000000f01000000";
constexpr Dllp kAck{.type = Dllp::Type::kAck};

Payload payload_of(std::string_view hex) {
  Payload payload{};
  std::ranges::copy(from_hex(hex), payload.begin());
  return payload;
}

Payload framed(bool nullified = false) {
  IoFramer framer;
  framer.begin();
  framer.add(0, from_hex(kConfigRead), nullified);
  return framer.payload();
}

TEST(Dllp, KnownPackets) {
  const Dllp init{.type = Dllp::Type::kInitFc1, .header_credits = 32, .data_credits = 0x3F0};
  EXPECT_EQ(to_hex(encode(init)), "400803f035bc");
  EXPECT_EQ(decode_dllp(encode(init)), init);
  EXPECT_EQ(to_hex(encode(Dllp{.type = Dllp::Type::kInitFc2, .fc_type = FcType::kCompletion})),
            "e0000000a2ed");
  EXPECT_EQ(to_hex(encode(Dllp{.type = Dllp::Type::kNak, .sequence = 5})), "100000057d70");
}

TEST(Dllp, EveryFlippedBitIsCaught) {
  for (unsigned bit = 0; bit < 48; ++bit) {
    DllpBytes bytes = encode(kAck);
    bytes[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    EXPECT_FALSE(decode_dllp(bytes)) << bit;
  }
}

TEST(DllpVectors, Crc) {
  LOAD_SHARED_VECTORS(vectors, "link.json");
  for (const auto& vector : vectors.at("vectors").at("dllp_crc")) {
    const auto body = from_hex(vector.at("dllp").get<std::string>());
    EXPECT_EQ(dllp_crc(std::span{body}.first<4>()),
              load<std::uint16_t>(from_hex(vector.at("crc").get<std::string>())))
        << vector.at("name");
  }
}

TEST(LcrcVectors, PlainAndNullified) {
  LOAD_SHARED_VECTORS(vectors, "link.json");
  for (const auto& vector : vectors.at("vectors").at("lcrc")) {
    const auto bytes = [&](const char* key) { return from_hex(vector.at(key).get<std::string>()); };
    const std::uint32_t crc = lcrc(static_cast<unsigned>(number(vector.at("sequence"))), bytes("tlp"));
    EXPECT_EQ(crc, load<std::uint32_t>(bytes("lcrc"))) << vector.at("name");
    EXPECT_EQ(~crc, load<std::uint32_t>(bytes("lcrc_nullified"))) << vector.at("name");
  }
}

TEST(IoFraming, StpTokenOfLengthOneIsTheEdsToken) { EXPECT_EQ(to_hex(stp_token(1, 0)), "1f809000"); }

TEST(IoFraming, FrameCrcIsTheRemainderOfTheReversedLength) {
  for (unsigned length = 0; length < 2048; ++length) {
    unsigned remainder = 0;  // L[0] is the highest power. The divisor is x^4 + x + 1.
    for (unsigned bit = 0; bit < 15; ++bit) {
      remainder = remainder << 1U | ((length >> bit) & 1U);
      if (remainder >= 16) remainder ^= 0b10011U;
    }
    const auto token = stp_token(length, 0);
    ASSERT_EQ(token[2] >> 4U, remainder) << length;
    ASSERT_EQ(std::popcount(load<std::uint32_t>(token) >> 4U) % 2, 0) << length;
  }
}

TEST(IoFraming, TlpIsTokenPacketAndLcrcThenIdle) {
  EXPECT_EQ(framed(), payload_of("5f006000 040000010000000f01000000 4fa62aff"));
  EXPECT_EQ(framed(true), payload_of("5f006000 040000010000000f01000000 b059d500 c0c0c0c0"));
}

TEST(IoFraming, ASymbolTimeHoldsOneDllpAtMost) {
  IoFramer framer;
  framer.begin();
  int count = 0;
  for (; framer.fits_dllp(); ++count) framer.add(kAck);
  EXPECT_EQ(count, 4);
  EXPECT_THAT(to_hex(framer.payload()), StartsWith("f0ac00000000b3620000000000000000f0ac"));
  EXPECT_EQ(IoDeframer{}.parse(framer.payload()).size(), 4U);
}

TEST(IoFraming, TlpThatEndsWithItsPayloadNeedsAnotherBeforeItCounts) {
  const std::vector<std::uint8_t> packet(56, 0xAB);
  IoFramer framer;
  IoDeframer deframer;
  framer.begin();
  framer.add(0x123, packet);
  EXPECT_TRUE(deframer.parse(framer.payload()).empty());
  ASSERT_TRUE(framer.owes_payload());

  framer.begin();
  EXPECT_FALSE(framer.owes_payload());
  const auto frames = deframer.parse(framer.payload());
  ASSERT_EQ(frames.size(), 1U);
  const auto& frame = std::get<FramedTlp>(frames[0]);
  EXPECT_EQ(frame.check, Check::kGood);
  EXPECT_EQ(frame.sequence, 0x123U);
  EXPECT_EQ(frame.bytes, packet);
}

TEST(IoFraming, NullifiedNeedsBothTheEdbAndTheInvertedLcrc) {
  const auto check = [](std::string_view tail) {
    const Payload payload = payload_of(fmt::format("5f006000{}{}", kConfigRead, tail));
    return std::get<FramedTlp>(IoDeframer{}.parse(payload).at(0)).check;
  };
  EXPECT_EQ(check("b059d500c0c0c0c0"), Check::kNullified);
  EXPECT_EQ(check("b059d500"), Check::kBadLcrc);
  EXPECT_EQ(check("4fa62affc0c0c0c0"), Check::kBadLcrc);
}

TEST(IoFraming, NoFlippedBitInAFrameLetsItPass) {
  for (unsigned bit = 0; bit < 20 * 8; ++bit) {
    Payload payload = framed();
    payload[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    const auto frames = IoDeframer{}.parse(payload);
    ASSERT_EQ(frames.size(), 1U) << bit;
    const auto* frame = std::get_if<FramedTlp>(frames.data());
    EXPECT_TRUE(frame ? frame->check == Check::kBadLcrc : std::holds_alternative<FramingError>(frames[0]))
        << bit;
  }
}

TEST(IoFraming, StrayTokensAreFramingErrors) {
  for (const std::string_view stray : {"c0c0c0c0", "1f809000", "f0ad0000", "01000000"}) {
    const auto frames = IoDeframer{}.parse(payload_of(fmt::format("{}f0ac00000000b362", stray)));
    ASSERT_EQ(frames.size(), 1U) << stray;
    EXPECT_TRUE(std::holds_alternative<FramingError>(frames[0])) << stray;
  }
}

}  // namespace
}  // namespace flitlab::wire
