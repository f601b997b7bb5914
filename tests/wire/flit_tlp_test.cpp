// The known bytes were worked out from PCIe 6.2 Figures 2-6 to 2-12, 2-45 to 2-50 and 2-82.

#include "wire/flit_tlp.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "support/hex.h"
#include "wire/flit_dllp.h"

namespace flitlab::wire {
namespace {

using testing::from_hex;
using ::testing::HasSubstr;
using testing::to_hex;

std::vector<std::uint8_t> in_flit_mode(const Tlp& packet) {
  std::vector<std::uint8_t> bytes;
  encode_flit_tlp(packet, bytes);
  return bytes;
}

void expect_translation(std::string_view non_flit, std::string_view flit) {
  const Tlp packet = decode_tlp(from_hex(non_flit)).value();
  EXPECT_TRUE(check_translatable(packet));
  EXPECT_EQ(to_hex(in_flit_mode(packet)), to_hex(from_hex(flit)));
  EXPECT_EQ(to_hex(encode(decode_flit_tlp(from_hex(flit)).value())), to_hex(from_hex(non_flit)));
}

std::string refusal(std::string_view flit) { return decode_flit_tlp(from_hex(flit)).error().cause; }

TEST(FlitTlp, AShortReadChangesItsTypeAndImpliesItsByteEnables) {
  expect_translation("00000001 0100070f 12345678", "03000001 01000007 12345678");
}

TEST(FlitTlp, TagAttributesPoisonAndAddressTypeMove) {
  expect_translation("60dc6802 010007ff 00000001 00000010 aabbccdd 11223344",
                     "60a01802 01008307 00000001 00000012 aabbccdd 11223344");
}

TEST(FlitTlp, PartialByteEnablesAndAPasidTakeOhcA1) {
  expect_translation("40000001 01000003 00001000 aabbccdd", "40010001 01000000 00001000 00000003 aabbccdd");
  expect_translation("91c12345 00000402 010007ff 00001001", "03010002 01000007 00001001 f12345ff");
}

TEST(FlitTlp, ConfigurationAndIoRequestsAlwaysHaveOhcA) {
  expect_translation("05000001 0000090f 03080110", "05010001 00000009 03080110 0000000f");
  expect_translation("42000001 00000901 00000cf8 aabbccdd", "42010001 00000009 00000cf8 00000001 aabbccdd");
  EXPECT_THAT(refusal("05000001 00000009 03080110"), HasSubstr("lacks its OHC-A"));
}

TEST(FlitTlp, ACompletionHasOhcA5OnlyForAStatusOrAnOddAddress) {
  expect_translation("4a000001 03080004 01000754 aabbccdd", "4a000001 03084007 01005004 aabbccdd");
  expect_translation("4a000001 03080001 01000757 aabbccdd", "4a010001 03084007 01005001 00000018 aabbccdd");
  expect_translation("0a000000 03082004 01000700", "0a010000 03080007 01000004 00000001");
}

TEST(FlitTlp, AMessageKeepsItsBytesAndPutsAPasidWhereItsRoutingSays) {
  expect_translation("72000001 0100357f 03081ab4 010809c8 aabbccdd",
                     "72000001 0100357f 03081ab4 010809c8 aabbccdd");
  expect_translation("91012345 32000000 01000001 03080000 00000000",
                     "32010000 01000001 03080000 00000000 00234145");
  expect_translation("91012345 30000000 01000004 00000000 00000000",
                     "30010000 01000004 00000000 00000000 41234500");
}

TEST(FlitTlp, HintsTakeOhcB) {
  expect_translation("40010001 0100550f 00001002 aabbccdd", "40020001 01000000 00001000 00005590 aabbccdd");
  expect_translation("9066b000 00010001 01000755 00001003", "03020001 01000007 00001000 006655fb");
}

TEST(FlitTlp, LocalPrefixesStayInFrontAndVendorOnesGoToTheSmallestOhcE) {
  expect_translation("8e000500 9e010203 00000001 0100070f 00001000",
                     "8e000500 03080001 01000007 00001000 1e010203");
  expect_translation("9e000001 9f000002 9e000003 00000001 0100070f 00001000",
                     "03180001 01000007 00001000 1e000001 1f000002 1e000003 00000000");
}

TEST(FlitTlp, AnEcrcIsComputedAnewAndStaysWrongIfItWas) {
  Tlp packet = decode_tlp(from_hex("40000001 0100000f 00001000 aabbccdd")).value();
  packet.set(tlp::kDigestPresent, 1);
  packet.digest = ecrc(packet);
  EXPECT_EQ(to_hex(in_flit_mode(packet)), "400020010100000000001000aabbccdd2d14d976");
  EXPECT_EQ(decode_flit_tlp(in_flit_mode(packet)).value(), packet);

  std::vector<std::uint8_t> damaged = in_flit_mode(packet);
  damaged[12] ^= 1U;
  const Tlp translated = decode_flit_tlp(damaged).value();
  EXPECT_NE(translated.digest, ecrc(translated));
  EXPECT_EQ(in_flit_mode(translated), damaged);
}

TEST(FlitTlp, WhatOneModeCannotExpressIsRefusedWithItsCause) {
  EXPECT_THAT(refusal("22000001 01000007 00000000 00001000"), HasSubstr("Type 0x22"));
  EXPECT_THAT(refusal("03000001 01000400 00001000"), HasSubstr("more than 10 bits"));
  EXPECT_THAT(refusal("03040001 01000007 00001000 00000000"), HasSubstr("IDE"));
  EXPECT_THAT(refusal("03004001 01000007 00001000 00000000"), HasSubstr("TS 010b"));
  EXPECT_THAT(refusal("03010001 01000007 00001000"), HasSubstr("calls for 16 bytes"));
  EXPECT_TRUE(decode_flit_tlp(from_hex("03040001 01000007 00001000 05000078")));  // Only a segment.

  Tlp packet = config_read({}, {}, 0);
  for (const std::uint32_t prefix : {0x90000000U, 0x91000000U, 0x92000000U}) {
    packet.prefixes = {prefix};
    EXPECT_FALSE(check_translatable(packet));
  }
  packet.prefixes.assign(5, 0x9E000000);
  EXPECT_FALSE(check_translatable(packet));
}

TEST(FlitTlp, EveryTypeHasAnExtent) {
  EXPECT_EQ(flit_tlp_extent(from_hex("f81fe000")).bytes, 4 * (7 + 7 + 1024 + 5));
  EXPECT_EQ(flit_tlp_extent(from_hex("aa000010")).bytes, 4 * 7);
  EXPECT_EQ(flit_tlp_extent(from_hex("e4000002")).fc_type, std::nullopt);
  EXPECT_TRUE(flit_tlp_extent(from_hex("00ffffff")).nop);

  // Those that Non-Flit Mode has too must agree with its table.
  for (unsigned type = 1; type < 128; ++type) {
    const Tlp packet{.header = {type << 24U | 2U}};
    if (packet.kind() == TlpKind::kReserved) continue;
    const TlpExtent extent = flit_tlp_extent(encode(packet));
    EXPECT_EQ(extent.fc_type, packet.fc_type()) << type;
    EXPECT_EQ(extent.bytes, 4 * packet.header_dwords() + (packet.has_data() ? 8 : 0)) << type;
  }
}

TEST(FlitTlp, AnyBytesThatTranslateSurviveAnotherCrossing) {
  Random random{1};
  int translated = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::vector<std::uint8_t> bytes(128);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.next());
    bytes[0] &= 0x7FU;
    bytes[1] &= 0xE3U;
    bytes[2] &= 0x3CU;
    bytes[3] = 1 + bytes[3] % 4;
    bytes[6] &= 0xC3U;
    bytes.resize(flit_tlp_extent(bytes).bytes);
    const Expected<Tlp> packet = decode_flit_tlp(bytes);
    if (!packet) continue;
    ++translated;
    ASSERT_TRUE(check_translatable(*packet)) << to_hex(bytes);
    const Tlp again = decode_flit_tlp(in_flit_mode(*packet)).value();
    ASSERT_EQ(in_flit_mode(again), in_flit_mode(*packet)) << to_hex(bytes);
    ASSERT_TRUE(again.data == packet->data && again.prefixes == packet->prefixes) << to_hex(bytes);
  }
  EXPECT_GT(translated, 4000);
}

TEST(FlitDllp, HasTheseBytes) {
  const std::vector<std::pair<FlitDllp, DllpPayload>> known{
      {NopDllp{}, {0x00000000, false}},
      {FeatureDllp{.ack = true}, {0x02800001, false}},
      {FlowControlDllp{Dllp::Type::kInitFc1, FcType::kNonPosted, true, 0, {1, 0}, {1, 0}},
       {0x58401000, false}},
      {FlowControlDllp{Dllp::Type::kUpdateFc, FcType::kCompletion, false, 5, {2, 0x81}, {3, 0x9AB}},
       {0xA5A079AB, false}},
      {OptimizedUpdateFc{1, 0x23, 0x45, 0x678}, {0x12345678, true}},
      {FlitMarker{FlitStatus::kNullified}, {0xA0000000, true}},
      {FlitMarker{FlitStatus::kPoisoned}, {0xC0000000, true}}};
  for (const auto& [dllp, payload] : known) {
    EXPECT_EQ(encode_flit_dllp(dllp), payload) << std::hex << payload.bits;
    EXPECT_TRUE(decode_flit_dllp(payload) == dllp) << std::hex << payload.bits;
  }
  EXPECT_TRUE(decode_flit_dllp({0x31000000, false}) == FlitDllp{NopDllp{}});
}

}  // namespace
}  // namespace flitlab::wire
