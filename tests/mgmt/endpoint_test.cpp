#include "mgmt/bench.h"

namespace flitlab::mgmt {
namespace {

class MctpEndpoint : public ComponentBench {
 public:
  /// The body of what comes back, in hex.
  std::string exchange(std::string_view body, mctp::Eid to = 8, bool tag_owner = true, unsigned port = 0) {
    sent.clear();
    const Endpoint::Path path{port, port, [this](const mctp::Packet& packet) { sent.push_back(packet); }};
    for (const mctp::Packet& packet : packetise(mctp::Message{to, 20, tag_owner, 5, from_hex(body)}))
      endpoint.handle_packet(path, packet);
    settle();
    std::string answer;
    for (const mctp::Packet& packet : sent) answer += to_hex(packet.body);
    return answer;
  }

  Endpoint endpoint{component, 8};
  std::vector<mctp::Packet> sent;
};

TEST_F(MctpEndpoint, AResponseKeepsTheTagAndTheInstance) {
  exchange("00 93 02", mctp::kNullEid);
  EXPECT_EQ(sent,
            (std::vector<mctp::Packet>{{20, 8, true, true, 0, false, 5, from_hex("00 13 02 00 08 02 00")}}));
}

TEST_F(MctpEndpoint, ItTakesTheEidThatItIsGiven) {
  for (const char* bad : {"00 80 01 00 00", "00 80 01 00 07", "00 80 01 00 ff"})
    EXPECT_EQ(exchange(bad), "00000102");
  EXPECT_EQ(exchange("00 80 01 00 0a", mctp::kBroadcastEid), "");
  EXPECT_EQ(exchange("00 80 01 00 0a"), "00000100000a00");
  EXPECT_EQ(exchange("00 80 02"), "");
  EXPECT_EQ(exchange("00 80 02", 10), "000002000a0300");
  EXPECT_EQ(exchange("00 80 01 02 00", 10), "00000100000800");
}

TEST_F(MctpEndpoint, ItSaysWhatItSupports) {
  EXPECT_EQ(exchange("00 82 05"), "00020500020708");
  EXPECT_EQ(exchange("00 80 04 07"), "0000040001f1f0f000");
  EXPECT_TRUE(exchange("00 80 04 ff").ends_with("f1f3f100"));
  EXPECT_EQ(exchange("00 80 04 01"), "00000480");
  EXPECT_EQ(exchange("00 80 06 00"), "00000602");
  EXPECT_EQ(exchange("00 80 03").size(), 2 * (4 + 16U));
  EXPECT_EQ(exchange("00 80 0a 00"), "00000a05");
  EXPECT_EQ(exchange("00 80 01 00"), "00000103");
}

TEST_F(MctpEndpoint, EachPortDiscoversItUntilItSetsTheEid) {
  EXPECT_EQ(exchange("00 80 0c", mctp::kBroadcastEid), "00000c00");
  exchange("00 80 01 03 00");
  EXPECT_EQ(exchange("00 80 0c", mctp::kBroadcastEid), "");
  EXPECT_EQ(exchange("00 80 0c", mctp::kBroadcastEid, true, 1), "00000c00");
  EXPECT_EQ(exchange("00 80 0b", mctp::kBroadcastEid), "00000b00");
  EXPECT_EQ(exchange("00 80 0c", mctp::kBroadcastEid), "00000c00");
}

TEST_F(MctpEndpoint, WhatBreaksARuleIsCountedAndNotAnswered) {
  constexpr std::string_view kIdentify = "08 00 00 00 0100 000000 0000 0000";
  EXPECT_EQ(exchange("01 80 02") + exchange("80 80 02"), "");
  EXPECT_EQ(endpoint.errors().invalid_type, 2U);
  EXPECT_EQ(exchange("00 80") + exchange("00 80 02", 8, false) + exchange("08 00") +
                exchange(kIdentify, 8, false) + exchange(kIdentify, mctp::kBroadcastEid),
            "");
  EXPECT_EQ(endpoint.errors().malformed, 5U);
  EXPECT_NE(exchange(kIdentify), "");
}

TEST_F(MctpEndpoint, ADatagramAndANotificationGetNoResponse) {
  EXPECT_EQ(exchange("00 c0 02"), "");
  EXPECT_EQ(exchange("08 00 00 00 0601 020000 0000 0000 0000"), "");
}

TEST_F(MctpEndpoint, AnOversizedOrMisstatedPayloadGetsItsReturnCode) {
  const std::string refused = to_hex(from_hex("08 01 00 00 0100 000000 1600 0000"));
  EXPECT_EQ(exchange("08 00 00 00 0100 001000 0000 0000" + std::string(2 * 4096UL, '0')), refused);
  EXPECT_EQ(exchange("08 00 00 00 0100 010000 0000 0000"), refused);
}

TEST_F(MctpEndpoint, ANotificationIsARequestOfItsOwn) {
  exchange("08 00 00 00 0501 020000 0000 0000 0100");
  component.log_event(cci::Severity::kInformational, {}, {});
  EXPECT_TRUE(sent.back().tag_owner);
  EXPECT_EQ(sent.back().destination, 20);
  EXPECT_EQ(sent.back().body, from_hex("08 00 01 00 0601 020000 0000 0000 0100"));
  EXPECT_EQ(exchange("08 01 01 00 0601 000000 0000 0000", 8, false), "");
  EXPECT_EQ(component.notifier().sent(), 1U);
}

}  // namespace
}  // namespace flitlab::mgmt
