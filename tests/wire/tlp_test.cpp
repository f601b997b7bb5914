#include "wire/tlp.h"

#include <gmock/gmock.h>

#include <array>
#include <map>

#include "base/bytes.h"
#include "base/ids.h"
#include "support/vectors.h"

namespace flitlab::wire {
namespace {

using testing::from_hex;
using ::testing::HasSubstr;
using testing::number;
using testing::to_hex;

constexpr TransactionId kAsker{.requester = make_bdf(0, 4, 0), .tag = 10};

Tlp parsed(std::string_view hex) { return decode_tlp(from_hex(hex)).value(); }

TEST(Tlp, ConfigWriteHasABigEndianHeaderAndLittleEndianData) {
  EXPECT_EQ(to_hex(encode(to_type0(config_write({}, make_bdf(1, 0, 0), 4, 0x0010'0000)))),
            "440000010000000f0100000400001000");
  EXPECT_EQ(to_hex(encode(config_read(kAsker, make_bdf(5, 0, 1), 0x104))), "0500000100200a0f05010104");
}

TEST(Tlp, OnlyAnAddressAbove4GiBTakesTheLongHeader) {
  EXPECT_EQ(to_hex(encode(memory_read(kAsker, 0xFFFF'FFFC))), "0000000100200a0ffffffffc");
  EXPECT_EQ(to_hex(encode(memory_read(kAsker, 0x1'0000'0000, 2))), "2000000200200aff0000000100000000");
  EXPECT_EQ(memory_read(kAsker, 0x12'3456'7890).address(), 0x12'3456'7890U);
}

TEST(Tlp, LengthZeroMeans1024Dwords) {
  const std::vector<std::uint32_t> page(1024, 7);
  const Tlp write = memory_write(kAsker, 0x1000, page);
  EXPECT_EQ(write.get(tlp::kLength), 0U);
  EXPECT_EQ(decode_tlp(encode(write)).value().data.size(), 4096U);
}

TEST(Tlp, CompletionEchoesTheRequestAndCountsOnlyEnabledBytes) {
  Tlp read = memory_read(kAsker, 0x1044, 2);
  read.set(tlp::kFirstBe, 0b1100);
  read.set(tlp::kLastBe, 0b0001);
  read.set(tlp::kTrafficClass, 3);
  const Tlp answer = completion(read, make_bdf(2, 0, 0), CompletionStatus::kSuccess, std::array{1U, 2U});
  EXPECT_EQ(to_hex(encode(answer)), "4a3000020200000300200a460100000002000000");
  EXPECT_EQ(answer.requester(), kAsker.requester);
  EXPECT_EQ(answer.tag(), kAsker.tag);
}

TEST(Tlp, PrefixesAndDigestSurviveAndOnlyEndToEndPrefixesEnterTheEcrc) {
  const std::string_view bytes = "8e000003040080010000000f01000000295b5eb6";
  Tlp packet = parsed(bytes);
  EXPECT_EQ(packet.prefixes, std::vector{0x8E00'0003U});
  EXPECT_EQ(to_hex(encode(packet)), bytes);
  EXPECT_EQ(ecrc(packet), packet.digest);
  packet.prefixes.push_back(0x9100'0001);
  EXPECT_NE(ecrc(packet), packet.digest);
}

TEST(Tlp, MalformedBytesAreRefusedWithTheCause) {
  const auto cause = [](std::string_view hex) { return decode_tlp(from_hex(hex)).error().cause; };
  EXPECT_THAT(cause("0400000100000000"), HasSubstr("too few"));
  EXPECT_THAT(cause("8e0000008e0000008e000000"), HasSubstr("too few"));
  EXPECT_THAT(cause("030000010000000f01000000"), HasSubstr("Type 00011b is reserved"));
  EXPECT_THAT(cause("240000010000000f0100000000000000"), HasSubstr("reserved"));
  EXPECT_THAT(cause("400000020000000f0100000012345678"), HasSubstr("calls for 20 bytes, but there are 16"));
}

TEST(TlpVectors, Headers) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  for (const auto& vector : vectors.at("tlp_header")) {
    SCOPED_TRACE(vector.at("id").get<std::string>());
    const std::vector<std::uint8_t> log = from_hex(vector.at("log").get<std::string>());
    Tlp packet;
    for (std::size_t i = 0; i < 4; ++i) {
      packet.header[i] = __builtin_bswap32(load<std::uint32_t>(std::span{log}.subspan(4 * i)));
    }
    const std::map<std::string, std::uint64_t> numbers{{"fmt", packet.get(tlp::kFmt)},
                                                       {"type", packet.get(tlp::kType)},
                                                       {"header_dw", packet.header_dwords()},
                                                       {"tc", packet.get(tlp::kTrafficClass)},
                                                       {"td", packet.get(tlp::kDigestPresent)},
                                                       {"ep", packet.get(tlp::kPoisoned)},
                                                       {"attr", packet.get(tlp::kAttr)},
                                                       {"length", packet.get(tlp::kLength)},
                                                       {"tag", packet.tag()},
                                                       {"last_be", packet.get(tlp::kLastBe)},
                                                       {"first_be", packet.get(tlp::kFirstBe)},
                                                       {"register", packet.config_offset()},
                                                       {"address", packet.address()},
                                                       {"status", raw(packet.status())},
                                                       {"byte_count", packet.get(tlp::kByteCount)},
                                                       {"lower_address", packet.get(tlp::kLowerAddress)},
                                                       {"routing", packet.get(tlp::kRouting)},
                                                       {"message_code", packet.get(tlp::kMessageCode)}};
    const std::map<std::string, std::string> texts{
        {"kind", std::string{name(packet.kind())}},
        {"requester", to_string(packet.requester())},
        {"target", to_string(packet.target())},
        {"completer", to_string(static_cast<Bdf>(packet.get(tlp::kCompleter)))}};
    for (const auto& [key, value] : vector.at("expect").items()) {
      if (texts.contains(key)) {
        EXPECT_EQ(texts.at(key), value.get<std::string>()) << key;
      } else if (key != "message") {  // The name of the code.
        EXPECT_EQ(numbers.at(key), number(value)) << key;
      }
    }
  }
}

TEST(TlpVectors, Ecrc) {
  LOAD_SHARED_VECTORS(vectors, "link.json");
  for (const auto& vector : vectors.at("vectors").at("ecrc")) {
    const Tlp packet = parsed(vector.at("tlp").get<std::string>() + vector.at("ecrc").get<std::string>());
    EXPECT_EQ(ecrc(packet), packet.digest) << vector.at("name");
  }
}

}  // namespace
}  // namespace flitlab::wire
