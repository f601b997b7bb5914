#include <gtest/gtest.h>

#include "base/ids.h"
#include "support/vectors.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/generic.h"

namespace flitlab::wire::cci {
namespace {

using testing::from_hex;
using testing::number;
using testing::to_hex;

void expect_cci_fields(const Bytes& bytes, const nlohmann::json& expect) {
  const Message message = decode_message(bytes).value();
  EXPECT_EQ(raw(message.category), number(expect["category"]));
  EXPECT_EQ(message.tag, number(expect["tag"]));
  EXPECT_EQ(message.opcode, number(expect["opcode"]));
  EXPECT_EQ(message.payload.size(), number(expect["payload_length"]));
  EXPECT_FALSE(message.claimed_length);
  EXPECT_EQ(message.background, number(expect["background"]) == 1);
  EXPECT_EQ(raw(message.code), number(expect["return_code"]));
  EXPECT_EQ(message.vendor_status, number(expect["vendor_status"]));
  EXPECT_EQ(encode(message), bytes);
  if (!expect.contains("tunnel")) {
    EXPECT_EQ(to_hex(message.payload), expect["payload"].get<std::string>());
    return;
  }
  const auto& tunnel = expect["tunnel"];
  const Tunnel request = unpack<Tunnel>(message.payload).value();
  EXPECT_EQ(request.id, number(tunnel["port_or_ld"]));
  EXPECT_EQ(raw(request.target), number(tunnel["target_type"]));
  EXPECT_EQ(request.request.size(), number(tunnel["command_size"]));
  expect_cci_fields(request.request, tunnel["inner"]);
}

TEST(CciMessage, SharedVectorsAreReadAndWritten) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  ASSERT_FALSE(vectors["cci"].empty());
  for (const auto& vector : vectors["cci"]) {
    SCOPED_TRACE(vector["id"].get<std::string>());
    expect_cci_fields(from_hex(vector["bytes"].get<std::string>()), vector["expect"]);
    EXPECT_EQ(raw(message_type(static_cast<std::uint16_t>(number(vector["expect"]["opcode"])))),
              number(vector["mctp_type"]));
  }
}

TEST(CciMessage, KnownAnswer) {
  const Message started{Category::kResponse, 6, 0x5201, true, Code::kBackgroundStarted};
  EXPECT_EQ(to_hex(encode(started)), "010600015200008001000000");
}

TEST(CciMessage, AShortHeaderOrAReservedCategoryIsNoMessage) {
  EXPECT_FALSE(decode_message(from_hex("00 00 00 0100 000000 0000 00")));
  EXPECT_FALSE(decode_message(from_hex("02 00 00 0100 000000 0000 0000")));
}

TEST(CciMessage, AWrongLengthIsKept) {
  EXPECT_EQ(decode_message(from_hex("00 00 00 0100 ffff1f 0000 0000 aa")).value().claimed_length, 0x1FFFFFU);
}

TEST(CciPayloads, HaveTheStandardsSizes) {
  EXPECT_EQ(pack(Identity{}).size(), 0x12U);
  EXPECT_EQ(pack(EventRecord{}).size(), EventRecord::kBytes);
  EXPECT_EQ(pack(EventRecords{}).size(), EventRecords::kHeaderBytes);
  EXPECT_EQ(pack(FwInfo{}).size(), 0x50U);
  EXPECT_EQ(pack(TransferFw{}).size(), 0x80U);
  EXPECT_EQ(pack(StateDump{}).size(), 0x40U);
  EXPECT_EQ(pack(SupportedFeature{}).size(), SupportedFeature::kBytes);
  EXPECT_EQ(pack(SetFeature{}).size(), 0x20U);
}

TEST(CciPayloads, AListThatIsCutShortIsRefused) {
  EXPECT_FALSE(unpack<ClearEventRecords>(from_hex("00 00 02 000000 0100 02")));
  EXPECT_EQ(unpack<ClearEventRecords>(from_hex("00 00 02 000000 0100 0200")).value().handles.at(1), 2);
}

}  // namespace
}  // namespace flitlab::wire::cci
