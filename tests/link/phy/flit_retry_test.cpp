#include "link/phy/flit_retry.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using wire::Header256;
using wire::Protocol;
using wire::ReplayCommand;
using Source = FlitRetry::Source;
using Verdict = Acknowledger::Verdict;

constexpr Duration kWindow = 100ns;

/// One port, whose partner the test plays.
struct RetryEnd {
  explicit RetryEnd(wire::Rate rate = wire::Rate::k64) {
    retry.handle_l0(rate, kWindow);
    hear(ReplayCommand::kExplicit, 1023);
    while (retry.handshaking()) send();
  }

  FlitRetry::Received hear(ReplayCommand command, std::uint16_t number) {
    return retry.handle_flit({.command = command, .sequence = number}, now);
  }

  /// "P" for payload or "N" for NOP, and the explicit number if there is one. Payload is told by its byte 2.
  std::string send(bool has_payload = false) {
    wire::Flit256 flit;
    Header256 header;
    const Source source = retry.poll_source(true, true, counters);
    if (source == Source::kRollover || source == Source::kHandshakeTimeout) return "Recovery";
    if (source == Source::kReplay) {
      header = retry.send_replay(flit, now);
    } else if (source == Source::kClient && has_payload) {
      flit.bytes[2] = ++payloads;
      header = retry.send_payload(flit, Protocol::kCacheMem, false, true, now);
    } else {
      header = retry.send_nop(flit, false);
    }
    std::string text = header.is_payload() ? "P" + std::to_string(flit.bytes[2]) : "N";
    if (header.command == ReplayCommand::kExplicit) text += "#" + std::to_string(header.sequence);
    if (header.command == ReplayCommand::kNak) text += " nak " + std::to_string(header.sequence);
    return text;
  }

  std::vector<std::string> send_many(int flits, bool has_payload = false) {
    std::vector<std::string> texts(static_cast<std::size_t>(flits));
    for (std::string& text : texts) text = send(has_payload);
    return texts;
  }

  FlitRetry retry{wire::Layout256::kStandard, 256};
  Counters counters;
  Instant now = Instant{} + 1us;
  std::uint8_t payloads = 0;
};

TEST(FlitRetry, NumbersWrapFrom1023To1) {
  EXPECT_EQ(sequence::next(1023), 1);
  EXPECT_EQ(sequence::previous(1), 1023);
  EXPECT_EQ(sequence::distance(1022, 2), 3U);
}

TEST(FlitRetry, AStandardNakReplaysAllThatFollowsItWithThreeExplicitNumbersToAnAck) {
  RetryEnd port;
  port.send_many(6, true);
  port.hear(ReplayCommand::kNak, 1);
  EXPECT_THAT(port.send_many(6, true), ElementsAre("P2#2", "P3#3", "P4#4", "P5", "P6#6", "P7#7"));
}

TEST(FlitRetry, ASelectiveNakReplaysOneFlit) {
  RetryEnd port;
  port.send_many(4, true);
  port.hear(ReplayCommand::kSelectiveNak, 1);
  EXPECT_THAT(port.send_many(2, true), ElementsAre("P2#2", "P5#5"));
}

TEST(FlitRetry, AStandardNakWidensASelectiveReplayThatHasNotBegun) {
  RetryEnd port;
  port.send_many(3, true);
  port.hear(ReplayCommand::kSelectiveNak, 1);
  port.hear(ReplayCommand::kNak, 1);
  EXPECT_THAT(port.send_many(3), ElementsAre("P2#2", "P3#3", "N#3"));
}

TEST(FlitRetry, AnAckDoesNotCutAReplayShort) {
  RetryEnd port;
  port.send_many(3, true);
  port.hear(ReplayCommand::kNak, 1023);
  EXPECT_EQ(port.send(), "P1#1");
  port.hear(ReplayCommand::kAck, 3);
  EXPECT_THAT(port.send_many(3), ElementsAre("P2#2", "P3#3", "N"));
}

TEST(FlitRetry, TheSameNakIsIgnoredUntilItsWindowHasPassed) {
  RetryEnd port;
  port.send(true);
  port.hear(ReplayCommand::kNak, 1023);
  port.send_many(4);
  port.now += kWindow - Duration{1};
  port.hear(ReplayCommand::kNak, 1023);
  EXPECT_THAT(port.send_many(4), ElementsAre("N#1", "N#1", "N#1", "N"));
  port.now += Duration{1};
  port.hear(ReplayCommand::kNak, 1023);
  EXPECT_EQ(port.send(), "P1#1");
}

TEST(FlitRetry, AFlitThatIsNotAcknowledgedIsReplayedAfter1500Flits) {
  RetryEnd port;
  port.send(true);
  EXPECT_THAT(port.send_many(1499), ::testing::Each("N"));
  EXPECT_EQ(port.send(), "P1#1");
  EXPECT_EQ(port.counters.replay_timeouts, 1U);
}

TEST(FlitRetry, TheEighthReplayWithoutProgressIsARecoveryAndBelow64TheFourth) {
  for (const auto& [rate, replays] : {std::pair{wire::Rate::k64, 7U}, std::pair{wire::Rate::k32, 3U}}) {
    RetryEnd port{rate};
    port.send(true);
    int flits = 0;
    while (flits < 20'000 && port.send() != "Recovery") ++flits;
    EXPECT_EQ(port.counters.replays, replays);
    EXPECT_EQ(port.counters.replay_rollovers, 1U);
    port.retry.handle_l0(rate, kWindow);
    EXPECT_EQ(port.send(), "P1#1");
  }
}

TEST(FlitRetry, AHandshakeWithNoAnswerIsARecoveryAfter512FlitsAndBelow64After256) {
  for (const auto& [rate, flits] : {std::pair{wire::Rate::k64, 512}, std::pair{wire::Rate::k32, 256}}) {
    RetryEnd port{rate};
    port.retry.handle_l0(rate, kWindow);
    EXPECT_NE(port.send_many(flits).back(), "Recovery");
    EXPECT_EQ(port.send(), "Recovery");
  }
}

TEST(FlitRetry, AnAckOfAFlitThatWasNeverSentIsReportedAndIgnored) {
  RetryEnd port;
  port.send_many(2, true);
  EXPECT_TRUE(port.hear(ReplayCommand::kAck, 3).bad_acknowledgement);
  EXPECT_FALSE(port.hear(ReplayCommand::kNak, 0).bad_acknowledgement);
  EXPECT_EQ(port.retry.unacknowledged(), 2U);
  EXPECT_EQ(port.hear(ReplayCommand::kExplicit, 0).verdict, Verdict::kZeroNumber);
}

TEST(FlitRetry, TwoLostNopFlitsCauseANakThatAnExplicitNumberEnds) {
  RetryEnd port;
  port.retry.handle_invalid_flit();
  EXPECT_EQ(port.send(), "N");
  port.retry.handle_invalid_flit();
  EXPECT_EQ(port.send(), "N nak 1023");
  const RetryEnd before = port;
  port.hear(ReplayCommand::kExplicit, 1023);
  EXPECT_EQ(port.send(), "N");
  EXPECT_EQ(RetryEnd{before}.send(), "N nak 1023");  // A copy goes its own way.
}

TEST(FlitRetry, APayloadFlitAfterALostOneWaitsForAnExplicitNumber) {
  RetryEnd port;
  const auto hear = [&](ReplayCommand command, std::uint16_t number, bool prior) {
    return port.retry.handle_flit({Protocol::kCacheMem, prior, false, command, number}, port.now).verdict;
  };
  port.retry.handle_invalid_flit();
  EXPECT_EQ(hear(ReplayCommand::kAck, 1023, false), Verdict::kAccept);  // What was lost was a NOP flit.
  port.retry.handle_invalid_flit();
  EXPECT_EQ(hear(ReplayCommand::kAck, 1023, true), Verdict::kDllpOnly);
  EXPECT_EQ(port.send(), "N nak 1");
  EXPECT_EQ(hear(ReplayCommand::kExplicit, 1, true), Verdict::kDllpOnly);
  EXPECT_EQ(hear(ReplayCommand::kAck, 1023, true), Verdict::kDllpOnly);
  EXPECT_EQ(hear(ReplayCommand::kExplicit, 2, true), Verdict::kAccept);
  EXPECT_EQ(hear(ReplayCommand::kAck, 1023, true), Verdict::kAccept);
}

}  // namespace
}  // namespace flitlab::phy
