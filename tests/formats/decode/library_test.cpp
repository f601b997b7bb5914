#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/random.h"
#include "formats/decode/decode.h"
#include "support/hex.h"
#include "wire/crc16.h"
#include "wire/seal256.h"

namespace flitlab::formats::decode {
namespace {

using nlohmann::json;

TEST(DecodeLibrary, BytesGiveTheDocumentThatTheirHexGives) {
  const Expected<std::string> document = bytes_to_json("dllp", testing::from_hex("100000057d70"));
  ASSERT_TRUE(document);
  EXPECT_EQ(json::parse(*document)["records"][0]["kind"], "Nak");
  EXPECT_EQ(json::parse(*document)["records"][0]["sequence"], 5);
  EXPECT_EQ(*document, text_to_json("dllp", "10 00 00 05 7D 70\r\n").value());
}

TEST(DecodeLibrary, RefusesAnUnknownKindOrSettingAndNoInput) {
  const Bytes byte{0};
  EXPECT_THAT(bytes_to_json("flit", byte).error().cause, ::testing::HasSubstr("flit68"));
  EXPECT_FALSE(bytes_to_json("flit68", byte, {.direction = "left"}));
  EXPECT_FALSE(bytes_to_json("flit256", byte, {.layout = "pbr"}));
  EXPECT_FALSE(bytes_to_json("tlp", {}));
}

/// Mostly zeros, so that lengths are small and lists go on.
Bytes sparse_bytes(Random& random, std::size_t size) {
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes)
    byte = random.next() % 3 == 0 ? static_cast<std::uint8_t>(random.next()) : 0;
  return bytes;
}

void expect_records(std::string_view kind, const Bytes& bytes, const Settings& settings,
                    std::size_t records) {
  const Expected<std::string> document = bytes_to_json(kind, bytes, settings);
  ASSERT_TRUE(document) << document.error().cause;
  EXPECT_EQ(json::parse(*document)["records"].size(), records) << kind << ' ' << testing::to_hex(bytes);
}

TEST(DecodeLibrary, AnyBytesGiveOneRecord) {
  Random random{1};
  for (const std::string_view kind : {"ts", "almp", "tlp", "dllp", "mctp", "cci", "config"}) {
    for (unsigned trial = 0; trial < 300; ++trial)
      expect_records(kind, sparse_bytes(random, 1 + trial % 70), {.flit_mode = trial % 4 == 3}, 1);
  }
}

TEST(DecodeLibrary, AnyFlitsWithGoodCodesGiveARecordEach) {
  constexpr std::size_t kFlits = 200;
  Random random{2};
  Bytes flits68;
  Bytes flits256;
  for (std::size_t i = 0; i < kFlits; ++i) {
    wire::Flit68 small;
    std::ranges::copy(sparse_bytes(random, small.payload.size()), small.payload.begin());
    seal(small);
    flits68.insert(flits68.end(), 2, i % 4 == 0 ? 0xFF : 0x55);
    flits68.insert(flits68.end(), small.payload.begin(), small.payload.end());
    flits68.insert(flits68.end(), small.crc.begin(), small.crc.end());
    wire::Flit256 large;
    std::ranges::copy(sparse_bytes(random, large.bytes.size()), large.bytes.begin());
    large.bytes[0] = static_cast<std::uint8_t>(random.next());
    seal(large, i < kFlits / 2 ? wire::Layout256::kStandard : wire::Layout256::kLatencyOptimized);
    flits256.insert(flits256.end(), large.bytes.begin(), large.bytes.end());
  }
  for (const char* direction : {"down", "up"}) {
    expect_records("flit68", flits68, {.direction = direction}, kFlits);
    expect_records("flit256", flits256, {.direction = direction}, kFlits);
  }
}

}  // namespace
}  // namespace flitlab::formats::decode
