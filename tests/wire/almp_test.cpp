#include "wire/almp.h"

#include <gtest/gtest.h>

#include "base/bytes.h"
#include "support/vectors.h"

namespace flitlab::wire {
namespace {

constexpr Almp kIoRequestActive{VlsmId::kIo, Almp::Kind::kRequest, VlsmState::kActive};

TEST(Almp, FourCopiesThenZeros) {
  const Flit68 flit = almp_flit68(encode(kIoRequestActive));
  EXPECT_EQ(testing::to_hex(flit.payload), "00088101000881010008810100088101" + std::string(96, '0'));
  EXPECT_EQ(testing::to_hex(flit.crc), "0000");
  EXPECT_EQ(to_string(kIoRequestActive), "io Request{Active}");
}

TEST(Almp, AnErrorInAnyCopyIsSeen) {
  for (unsigned bit = 0; bit < 128; ++bit) {
    Flit68 flit = almp_flit68(encode(kIoRequestActive));
    flit.payload[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
    EXPECT_FALSE(almp_word(flit)) << "bit " << bit;
  }
}

TEST(Almp, ReservedEncodingsAreRefused) {
  EXPECT_EQ(decode_almp(0x01810800), kIoRequestActive);
  EXPECT_FALSE(decode_almp(0x01810900)) << "message";
  EXPECT_FALSE(decode_almp(0x01890800)) << "state";
  EXPECT_FALSE(decode_almp(0x03810800)) << "vLSM";
}

TEST(Almp, SomeStatesAreOnlyAskedForAndSomeOnlyReported) {
  EXPECT_FALSE(decode_almp(0x01800800)) << "Request{Reset}";
  EXPECT_FALSE(decode_almp(0x01030800)) << "Status{DAPM}";
}

TEST(Almp, L0pWidthsAndNak) {
  EXPECT_EQ(encode(L0pAlmp{.request = true, .priority = true, .width = 4}), 0x24C00100);
  EXPECT_EQ(describe_almp(0x84000100), "L0p NAK");
  EXPECT_FALSE(decode_l0p_almp(0x84800100)) << "a request cannot be a NAK";
}

TEST(Almp, SharedL0pVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["almp_l0p"].empty());
  for (const auto& vector : file["vectors"]["almp_l0p"]) {
    const auto word = load<std::uint32_t>(testing::from_hex(vector["almp"].get<std::string>()));
    const L0pAlmp almp = decode_l0p_almp(word).value();
    EXPECT_EQ(almp.request, vector["kind"] == "request");
    EXPECT_EQ(almp.priority, vector["priority"] == 1);
    EXPECT_EQ(almp.width == L0pAlmp::kNak ? "NAK" : "x" + std::to_string(almp.width),
              vector["width"].get<std::string>());
    EXPECT_EQ(encode(almp), word);
  }
}

TEST(Almp, SharedVectors) {
  LOAD_SHARED_VECTORS(file, "link.json");
  ASSERT_FALSE(file["vectors"]["almp_vlsm"].empty());
  for (const auto& vector : file["vectors"]["almp_vlsm"]) {
    const auto almp = decode_almp(load<std::uint32_t>(testing::from_hex(vector["almp"].get<std::string>())));
    ASSERT_TRUE(almp) << vector["name"];
    EXPECT_EQ(name(almp->vlsm), vector["vlsm"].get<std::string>());
    EXPECT_EQ(almp->kind == Almp::Kind::kRequest ? "request" : "status", vector["kind"]);
    EXPECT_EQ(name(almp->state), vector["state"].get<std::string>());
    if (!vector.contains("wire_68b")) continue;  // Active.PMNAK exists in 256B flit mode only.
    const Flit68 flit = almp_flit68(encode(*almp));
    EXPECT_EQ("cccc" + testing::to_hex(flit.payload) + testing::to_hex(flit.crc),
              vector["wire_68b"].get<std::string>());
  }
}

}  // namespace
}  // namespace flitlab::wire
