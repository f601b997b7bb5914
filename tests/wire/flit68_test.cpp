#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/rules/cachemem.h"
#include "support/vectors.h"
#include "wire/control68.h"
#include "wire/crc16.h"
#include "wire/header68.h"
#include "wire/mem.h"
#include "wire/unpack68.h"

namespace flitlab::wire {
namespace {

using nlohmann::json;
using testing::number;

Flit68 from_wire(const std::string& hex) {
  const std::vector<std::uint8_t> bytes = testing::from_hex(hex);
  Flit68 flit;
  std::copy_n(bytes.begin() + 2, kPayloadBytes, flit.payload.begin());
  flit.crc = {bytes.at(66), bytes.at(67)};
  return flit;
}

void expect_message(const Message& message, const json& expected) {
  EXPECT_EQ(name(message.channel), expected["channel"].get<std::string>());
  EXPECT_EQ(opcode_name(message), expected.value("opcode", ""));
  for (const Field& field : layout(message.channel)) {
    if (field.name == "opcode") continue;
    const unsigned shift = field.name == "address" ? kAddressBits - field.width : 0;
    EXPECT_EQ(message.get(field) << shift, number(expected.at(std::string{field.name}))) << field.name;
  }
  if (!carries_data(message.channel)) return;
  EXPECT_EQ(testing::to_hex(std::span{message.data}.first(message.data_chunks() * kChunkBytes)),
            expected["data"].get<std::string>());
  ASSERT_EQ(message.has_byte_enable, expected.contains("byte_enable"));
  EXPECT_EQ(message.byte_enable, number(expected.value("byte_enable", json(0))));
}

void expect_control(const Payload& payload, const json& expected) {
  const Control68 control = decode_control68(payload);
  EXPECT_EQ(name(control.kind), expected["opcode"].get<std::string>());
  for (const Field& field : layout(control.kind)) {
    EXPECT_EQ(field.get(control.payload), number(expected.at(std::string{field.name}))) << field.name;
  }
  EXPECT_EQ(encode(control), payload);
}

void expect_header(std::uint32_t header, Direction way, const json& expected) {
  for (const Field& field : {header68::kAk, header68::kBe, header68::kSz}) {
    EXPECT_EQ(field.get(header), number(expected.value(std::string{field.name}, json(0)))) << field.name;
  }
  for (std::size_t slot = 0; expected.contains("slots") && slot < kSlots; ++slot) {
    EXPECT_EQ(slot_formats(way, slot)[header68::kSlot[slot].get(header)].name(),
              expected["slots"][slot].get<std::string>());
  }
  json credits = json::object();
  for (const header68::CreditField& each : header68::credit_fields(opposite(way))) {
    const std::uint64_t bits = each.field.get(header);
    const CreditClass type = header68::kCreditIsMem.get(bits) != 0 ? each.mem : each.cache;
    if (header68::credits_in(bits) > 0)
      credits[std::string{name(channel_of(opposite(way), type))}] = header68::credits_in(bits);
  }
  EXPECT_EQ(credits, expected.value("credits", json::object()));
}

void expect_case(const json& vector) {
  const Direction way = vector["direction"] == "down" ? Direction::kDown : Direction::kUp;
  Unpacker68 unpacker{way};
  std::size_t ended = 0;
  const auto next_expected = [&] {
    return vector["messages"].at(vector["completion_order"].at(ended++).get<std::size_t>());
  };
  for (std::size_t i = 0; i < vector["flits"].size(); ++i) {
    const Flit68 flit = from_wire(vector["flits"][i]);
    EXPECT_TRUE(crc_holds(flit));
    const json& header = vector["headers"][i];
    ASSERT_EQ(unpacker.expects_all_data(), header["kind"] == "all_data");
    if (header["kind"] != "all_data") {
      ASSERT_EQ(header68::kType.get(flit.payload) != 0, header["kind"] == "control");
      expect_header(header68::of(flit.payload), way, header);
    }
    if (header["kind"] == "control") {
      expect_control(flit.payload, next_expected());
      continue;
    }
    Ring<Message> messages;
    EXPECT_EQ(unpacker.unpack(flit.payload, messages), nullptr);
    for (; !messages.empty(); messages.pop()) expect_message(messages.front(), next_expected());
  }
  EXPECT_EQ(ended, vector["messages"].size());
}

TEST(Flit68, SharedVectors) {
  LOAD_SHARED_VECTORS(file, "flit68.json");
  ASSERT_FALSE(file["cases"].empty());
  for (const json& vector : file["cases"]) {
    SCOPED_TRACE(vector["name"].get<std::string>());
    expect_case(vector);
  }
}

/// Slot 0 in hex, and zeros after it.
Payload starting_with(std::string_view hex) {
  Payload payload{};
  std::ranges::copy(testing::from_hex(hex), payload.begin());
  return payload;
}

TEST(Flit68, MemRdInH5) {
  // Slots H5, G1, G1, G1. Valid, MemRd, MetaField No-Op, tag 1234h, and address 1_0000_0040h from bit 5 up.
  Ring<Message> messages;
  ASSERT_EQ(Unpacker68{Direction::kDown}.unpack(starting_with("a0490000 03432321 00008000"), messages),
            nullptr);
  ASSERT_EQ(messages.size(), 1);
  EXPECT_EQ(messages.front(), mem_rd(Hpa{0x1'0000'0040}, 0x1234));
}

TEST(Flit68, AHeaderThatFollowsAnM2sHeaderStartsAtByteEleven) {
  for (const unsigned format : {4U, 5U})
    EXPECT_EQ(slot_formats(Direction::kDown, 1)[format].places()[1].lsb, 88);
}

TEST(Flit68, TheFirstOfTwoNdrsHasItsDevLoadAfterTheSecond) {
  // Slots H4, G1, G1, G1. Tags 0001h and 0002h. Bits 58 to 59 of the pair hold 2, and bits 56 to 57 hold 1.
  Ring<Message> messages;
  ASSERT_EQ(Unpacker68{Direction::kUp}.unpack(starting_with("80490000 01010010 20000009"), messages),
            nullptr);
  ASSERT_EQ(messages.size(), 2);
  EXPECT_EQ(messages[0].get(s2m::kTag), 1);
  EXPECT_EQ(messages[0].get(s2m_ndr::kDevLoad), 2);
  EXPECT_EQ(messages[1].get(s2m::kTag), 2);
  EXPECT_EQ(messages[1].get(s2m_ndr::kDevLoad), 1);
}

TEST(Flit68, LlcrdCarriesBitThreeOfItsAcksInTheHeader) {
  const Control68 llcrd{.kind = Control68::Kind::kLlcrd, .payload = 0x1B, .credits = 0x0F00'0000};
  const Payload payload = starting_with("0500000f 10000000 13");
  EXPECT_EQ(encode(llcrd), payload);
  EXPECT_EQ(decode_control68(payload), llcrd);
}

/// A flit of these slot formats, in which the first `valid[n]` places of slot n hold a header.
const Rule* broken_by(Direction way, std::array<unsigned, kSlots> formats, std::array<unsigned, kSlots> valid,
                      std::uint32_t header = header68::kSz.of(1)) {
  Payload payload{};
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    Uint128 bits = 0;
    for (const Place& place : slot_formats(way, slot)[formats[slot]].places().first(valid[slot]))
      bits |= place.insert(1);
    store_slot(payload, slot, bits);
    header |= header68::kSlot[slot].of(formats[slot]);
  }
  store(payload, header);
  Ring<Message> messages;
  return Unpacker68{way}.unpack(payload, messages);
}

TEST(Flit68, EachBrokenPackingRuleIsNamed) {
  using enum Direction;
  EXPECT_EQ(broken_by(kDown, {4, 0, 0, 0}, {1, 0, 0, 0}), nullptr);
  EXPECT_EQ(broken_by(kDown, {7, 1, 1, 1}, {}), &rules::kSlotFormat);
  EXPECT_EQ(broken_by(kDown, {4, 0, 0, 1}, {1, 0, 0, 0}), &rules::kDataSlot);
  EXPECT_EQ(broken_by(kDown, {5, 0, 1, 1}, {1, 0, 0, 0}), &rules::kDataSlot);
  EXPECT_EQ(broken_by(kDown, {5, 4, 4, 1}, {1, 1, 1, 0}), &rules::kMessagesPerFlit);
  EXPECT_EQ(broken_by(kDown, {4, 0, 0, 1}, {1, 0, 0, 0}, 0), &rules::kTransferSize);
  EXPECT_EQ(broken_by(kUp, {5, 0, 0, 0}, {1, 0, 0, 0}), &rules::kDataHeaders);
  EXPECT_EQ(broken_by(kUp, {3, 0, 0, 4}, {1, 0, 0, 1}, 0), &rules::kDataHeaders);
}

}  // namespace
}  // namespace flitlab::wire
