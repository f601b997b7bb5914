#include "wire/mctp.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "support/vectors.h"
#include "wire/mctp_serial.h"
#include "wire/mctp_vdm.h"

namespace flitlab::wire::mctp {
namespace {

using testing::from_hex;
using testing::number;
using testing::to_hex;

const Packet kGetEidPacket{.destination = 9, .source = 8, .body = {0x00, 0x80, 0x02}};

std::vector<Packet> deframe_all(Deframer& deframer, std::span<const std::uint8_t> stream) {
  std::vector<Packet> packets;
  for (const std::uint8_t byte : stream) {
    if (auto packet = deframer.add(byte)) packets.push_back(*packet);
  }
  return packets;
}

Message message_of_size(std::size_t size, std::uint8_t tag = 0) {
  Message message{.destination = 9, .source = 8, .tag = tag};
  for (std::size_t i = 0; i < size; ++i) message.body.push_back(static_cast<std::uint8_t>(i + tag));
  return message;
}

TEST(MctpSerial, KnownAnswers) {
  EXPECT_EQ(fcs(from_hex("313233343536373839")), 0x6F91);
  EXPECT_EQ(to_hex(frame(kGetEidPacket)), "7e0107010908c80080020eb27e");
}

TEST(MctpSerial, SharedVectorsAreFramedAndRead) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  ASSERT_FALSE(vectors["mctp_serial"].empty());
  for (const auto& vector : vectors["mctp_serial"]) {
    SCOPED_TRACE(vector["id"].get<std::string>());
    const Message message{vector["dst_eid"], vector["src_eid"], vector["tag_owner"] == 1, vector["tag"],
                          from_hex(vector["message"].get<std::string>())};
    std::vector<std::string> frames;
    for (const Packet& packet : packetise(message)) frames.push_back(to_hex(frame(packet)));
    EXPECT_EQ(frames, vector["frames"].get<std::vector<std::string>>());

    Deframer deframer;
    Reassembler reassembler{1024};
    std::optional<Message> read;
    for (const auto& text : vector["frames"])
      read = reassembler.add(deframe_all(deframer, from_hex(text.get<std::string>())).at(0));
    EXPECT_EQ(read, message);
    EXPECT_EQ(deframer.take_errors().bad_frame, 0U);
  }
}

TEST(MctpSerial, SharedBadFramesAreDroppedAndCounted) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  ASSERT_FALSE(vectors["mctp_serial_bad"].empty());
  for (const auto& vector : vectors["mctp_serial_bad"]) {
    Deframer deframer;
    EXPECT_TRUE(deframe_all(deframer, from_hex(vector["frame"].get<std::string>())).empty());
    EXPECT_EQ(deframer.take_errors().bad_checksum, 1U);
  }
}

TEST(MctpSerial, AGoodFrameSurvivesOneThatIsTruncatedAnywhere) {
  const Bytes victim = frame({.destination = 0x7E, .source = 0x7D, .body = from_hex("087e01027d7e")});
  // Without its last byte alone, a frame is closed by the next one's flag.
  for (std::size_t length = 0; length + 1 < victim.size(); ++length) {
    Deframer deframer;
    EXPECT_TRUE(deframe_all(deframer, std::span{victim}.first(length)).empty());
    EXPECT_EQ(deframe_all(deframer, frame(kGetEidPacket)), std::vector{kGetEidPacket}) << length;
    const Deframer::Errors errors = deframer.take_errors();
    EXPECT_EQ(errors.bad_frame + errors.bad_checksum, length < 2 ? 0U : 1U) << length;
  }
}

TEST(MctpSerial, AGoodFrameSurvivesAnyNoise) {
  Random random{1};
  Deframer deframer;
  const Bytes alphabet = from_hex("7e7e01017d000203");
  for (int round = 0; round < 3000; ++round) {
    for (auto left = random.below(12); left != 0; --left)
      deframer.add(alphabet[random.below(alphabet.size())]);
    ASSERT_EQ(deframe_all(deframer, frame(kGetEidPacket)), std::vector{kGetEidPacket}) << round;
  }
}

TEST(MctpSerial, ACountThatEqualsTheFlagIsData) {
  const Packet packet{.body = Bytes(0x7E - kHeaderBytes, 0x55)};
  Deframer deframer;
  EXPECT_EQ(deframe_all(deframer, frame(packet)), std::vector{packet});
  EXPECT_EQ(deframer.take_errors().bad_frame, 0U);
}

TEST(MctpReassembly, MessagesMayInterleaveByTagAndByPath) {
  const std::vector messages{message_of_size(150, 1), message_of_size(150, 2), message_of_size(140, 1)};
  Reassembler reassembler{1024};
  std::vector<Message> read;
  for (std::size_t packet = 0; packet < 3; ++packet) {
    for (std::size_t i = 0; i < messages.size(); ++i) {
      if (auto message = reassembler.add(packetise(messages[i])[packet], i / 2)) read.push_back(*message);
    }
  }
  EXPECT_EQ(read, messages);
}

TEST(MctpReassembly, AGapDropsTheMessage) {
  const std::vector<Packet> packets = packetise(message_of_size(150));
  Reassembler reassembler{1024};
  EXPECT_FALSE(reassembler.add(packets[0]));
  EXPECT_FALSE(reassembler.add(packets[2]));
  EXPECT_EQ(reassembler.dropped(), 1U);
}

TEST(MctpReassembly, ALongMessageIsCutAtTheLimit) {
  Reassembler reassembler{100};
  std::optional<Message> read;
  for (const Packet& packet : packetise(message_of_size(1000))) read = reassembler.add(packet);
  EXPECT_EQ(read.value().body, message_of_size(100).body);
  EXPECT_TRUE(read->truncated);
}

TEST(MctpReassembly, AFloodOfBeginningsDropsItsOwn) {
  const std::vector<Packet> packets = packetise(message_of_size(100));
  Reassembler reassembler{1024};
  reassembler.add(packets[0], 1);
  Packet flood = packets[0];
  for (flood.source = 0; flood.source < 200; ++flood.source) reassembler.add(flood, 2);
  EXPECT_EQ(reassembler.dropped(), 201 - Reassembler::kMaxPartial);
  EXPECT_EQ(reassembler.add(packets[1], 1), message_of_size(100));
}

TEST(MctpVdm, SharedVectorsAreReadAndWritten) {
  LOAD_SHARED_VECTORS(vectors, "switch.json");
  ASSERT_FALSE(vectors["mctp_vdm"].empty());
  for (const auto& vector : vectors["mctp_vdm"]) {
    SCOPED_TRACE(vector["id"].get<std::string>());
    Reassembler reassembler{1024};
    std::optional<Message> message;
    for (std::size_t i = 0; i < vector["tlps"].size(); ++i) {
      const auto& expect = vector["expect"][i];
      const Bytes bytes = from_hex(vector["tlps"][i].get<std::string>());
      const Vdm vdm = decode_vdm(decode_tlp(bytes).value()).value();
      EXPECT_EQ(raw(vdm.routing), number(expect["routing"]));
      EXPECT_EQ(raw(vdm.requester), number(expect["requester"]));
      EXPECT_EQ(raw(vdm.target), number(expect["target"]));
      EXPECT_EQ(vdm.packet, (Packet{expect["dst_eid"], expect["src_eid"], expect["som"] == 1,
                                    expect["eom"] == 1, expect["seq"], expect["tag_owner"] == 1,
                                    expect["tag"], from_hex(expect["body"].get<std::string>())}));
      EXPECT_EQ(wire::encode(to_tlp(vdm)), bytes);
      message = reassembler.add(vdm.packet);
    }
    EXPECT_EQ(to_hex(message.value().body), vector["message"].get<std::string>());
  }
}

}  // namespace
}  // namespace flitlab::wire::mctp
