#include "link/io/data_link.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "base/rules/io.h"
#include "link/io/link_pair.h"
#include "support/hex.h"

namespace flitlab::io {
namespace {

using std::chrono::microseconds;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using wire::Dllp;
using wire::Payload;
using wire::Tlp;

/// Room for one posted and one non-posted request.
constexpr Config kTight{.buffers = {{{.headers = 1, .data = 64}, {.headers = 1, .data = 1}, {}}}};

Tlp write(std::uint32_t mark, std::size_t dwords = 1) {
  return wire::memory_write({}, 0x1000, std::vector(dwords, mark));
}

LinkPair active_pair(const Config& config = {}) {
  LinkPair pair{config};
  EXPECT_TRUE(pair.settle() && pair.ends[0].active() && pair.ends[1].active());
  return pair;
}

/// Loses the next `count` payloads from `side`.
void lose(LinkPair& pair, std::size_t side, int count) {
  pair.channel = [=](std::size_t from, Payload&) mutable { return from != side || count-- <= 0; };
}

template <typename... Packet>
void inject(DataLink& end, const Packet&... packet) {
  wire::IoFramer framer;
  framer.begin();
  framer.add(packet...);
  end.handle_payload({}, framer.payload());
}

TEST(IoInit, OpensWithInitFc1ForEachTypeInOrder) {
  DataLink end{{.buffers = {{{32, 0x3F0}, {32, 1}, {}}}}};
  EXPECT_FALSE(end.has_payload());
  end.handle_link_up({});
  Payload payload{};
  end.poll_payload({}, payload);
  EXPECT_THAT(testing::to_hex(payload), StartsWith("f0ac400803f035bc0000000000000000"
                                                   "f0ac50080001b1f60000000000000000"
                                                   "f0ac60000000d892"));
  EXPECT_THAT(end.waiting_for(), HasSubstr("InitFC1"));
}

TEST(IoInit, EndsActiveAndAtRestWhicheverPayloadsAreLost) {
  for (unsigned lost = 0; lost < 256; ++lost) {
    LinkPair pair;
    pair.channel = [pattern = lost](std::size_t, Payload&) mutable {
      return (std::exchange(pattern, pattern >> 1U) & 1U) == 0;
    };
    ASSERT_TRUE(pair.settle()) << lost;
    for (const DataLink& end : pair.ends) {
      ASSERT_TRUE(end.active()) << lost;
      ASSERT_EQ(end.waiting_for(), "") << lost;
    }
  }
}

TEST(IoRetry, BadLcrcIsReplayedAfterANakWithoutWaitingForTheTimer) {
  LinkPair pair = active_pair();
  pair.channel = [first = true](std::size_t, Payload& payload) mutable {
    if (std::exchange(first, false)) payload[10] ^= 1U;
    return true;
  };
  pair.ends[0].send(write(1));
  pair.ends[0].send(write(2));
  EXPECT_TRUE(pair.settle(microseconds{1}));
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1), write(2)));
  EXPECT_EQ(pair.ends[1].counters().crc_errors, 1U);
  EXPECT_EQ(pair.ends[0].counters().replays, 1U);
}

TEST(IoRetry, UnacknowledgedTlpIsReplayedAtTheTimeoutAndNotBefore) {
  LinkPair pair = active_pair({.round_trip = microseconds{5}});
  DataLink& end = pair.ends[0];
  const Instant due = pair.now + microseconds{30};
  Payload first{};
  Payload again{};
  end.send(write(1));
  end.poll_payload(pair.now, first);
  EXPECT_EQ(end.waiting_for(), "the Ack of TLP 0");
  EXPECT_EQ(end.poll_timeout(), due);
  end.handle_timeout(due - Duration{1});
  EXPECT_FALSE(end.has_payload());
  end.handle_timeout(due);
  end.poll_payload(due, again);
  EXPECT_EQ(again, first);
}

TEST(IoRetry, DuplicateAfterALostAckIsAcknowledgedButNotDelivered) {
  LinkPair pair = active_pair();
  lose(pair, 1, 1);
  pair.ends[0].send(write(1));
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1)));
  EXPECT_EQ(pair.ends[0].counters().replays, 1U);
}

TEST(IoRetry, OnlyTheFourthReplayWithoutProgressAsksForRecovery) {
  LinkPair pair = active_pair();
  lose(pair, 0, 3);
  pair.ends[0].send(write(1));
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.recoveries, IsEmpty());

  lose(pair, 0, 4);
  pair.ends[0].send(write(2));
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.recoveries, ElementsAre(HasSubstr("REPLAY_NUM")));
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1), write(2)));
}

TEST(IoRetry, NullifiedTlpIsDroppedInSilence) {
  LinkPair pair = active_pair();
  inject(pair.ends[1], 0U, encode(write(1)), true);
  EXPECT_FALSE(pair.ends[1].receive());
  EXPECT_FALSE(pair.ends[1].has_payload());
  EXPECT_EQ(pair.ends[1].counters().crc_errors, 0U);
}

TEST(IoRecovery, PartialTlpIsSentAgainInFullWithoutAReplay) {
  LinkPair pair = active_pair();
  pair.ends[0].send(write(1, 128));
  for (int slot = 0; slot < 6; ++slot) pair.step();
  pair.recover("asked by the test");
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1, 128)));
  EXPECT_EQ(pair.ends[0].counters().replays, 0U);
}

TEST(IoRecovery, ReplayTimerHoldsMeanwhile) {
  LinkPair pair = active_pair();
  DataLink& end = pair.ends[0];
  end.send(write(1));
  pair.step();
  const Instant due = end.poll_timeout().value();
  end.handle_retrain(pair.now);
  EXPECT_FALSE(end.poll_timeout());
  end.handle_resume(pair.now + microseconds{100});
  EXPECT_EQ(end.poll_timeout(), due + microseconds{100});
}

TEST(IoRecovery, FramingErrorAsksForOneAndStopsReception) {
  LinkPair pair = active_pair();
  pair.ends[1].handle_payload(pair.now, Payload{0x42});
  EXPECT_THAT(pair.ends[1].poll_retrain_request().value(), HasSubstr("framing error"));
  inject(pair.ends[1], 0U, encode(write(1)));
  EXPECT_FALSE(pair.ends[1].receive());
}

TEST(IoLinkDown, ForgetsTlpsAndSequenceNumbers) {
  LinkPair pair = active_pair();
  pair.ends[0].send(write(1));
  EXPECT_TRUE(pair.settle());
  pair.ends[0].send(write(2));
  pair.ends[0].handle_link_down();
  EXPECT_FALSE(pair.ends[0].active() || pair.ends[0].has_payload() || pair.ends[0].poll_timeout());
  for (DataLink& end : pair.ends) end.handle_link_up(pair.now);
  pair.ends[0].send(write(3));
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1), write(3)));
}

TEST(IoFlowControl, FullReceiverHoldsTheSenderBackWithoutARecovery) {
  LinkPair pair = active_pair(kTight);
  pair.drain = false;
  pair.ends[0].send(write(1));
  pair.ends[0].send(write(2));
  EXPECT_FALSE(pair.settle(microseconds{1000}));
  EXPECT_THAT(pair.ends[0].waiting_for(), StartsWith("posted credit for MWr"));
  pair.drain = true;
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1), write(2)));
  EXPECT_THAT(pair.recoveries, IsEmpty());
}

TEST(IoFlowControl, PostedRequestPassesAStarvedReadButIsNeverPassed) {
  LinkPair pair = active_pair(kTight);
  const Tlp answer = completion(read(9), {}, wire::CompletionStatus::kUnsupportedRequest);
  for (const Tlp& tlp : {read(1), read(2), write(3), write(4), answer}) pair.ends[0].send(tlp);
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.delivered[1], ElementsAre(read(1), write(3), read(2), write(4), answer));
}

TEST(IoFlowControl, SenderStarvedByALostUpdateGetsItThroughARecovery) {
  LinkPair pair = active_pair(kTight);
  lose(pair, 1, 1);
  pair.ends[0].send(write(1));
  pair.ends[0].send(write(2));
  EXPECT_TRUE(pair.settle());
  EXPECT_THAT(pair.recoveries, ElementsAre(HasSubstr("UpdateFC")));
  EXPECT_THAT(pair.delivered[1], ElementsAre(write(1), write(2)));
}

TEST(IoRules, EachBreachIsNamed) {
  LinkPair pair = active_pair(kTight);
  DataLink& end = pair.ends[1];
  inject(end, Dllp{.type = Dllp::Type::kAck, .sequence = 4095});
  inject(end, Dllp{.type = Dllp::Type::kUpdateFc, .header_credits = 127, .data_credits = 2047});
  inject(end, 0U, encode(write(1)));
  EXPECT_FALSE(end.poll_violation());

  inject(end, Dllp{.type = Dllp::Type::kAck, .sequence = 0});
  EXPECT_EQ(end.poll_violation().value().rule, &rules::kIoAckSequence);
  inject(end, Dllp{.type = Dllp::Type::kUpdateFc, .header_credits = 128, .data_credits = 2047});
  EXPECT_EQ(end.poll_violation().value().rule, &rules::kIoCreditGrant);
  inject(end, 1U, encode(write(2)));
  EXPECT_EQ(end.poll_violation().value().rule, &rules::kIoReceiverOverflow);
  inject(end, 2U, testing::from_hex("400000020000000f0100000012345678"));
  EXPECT_EQ(end.poll_violation().value().rule, &rules::kIoMalformedTlp);
}

/// Both ends send `count` writes over a channel that spoils one payload in `rarity`, from the very start.
void expect_exactly_once(std::uint64_t seed, const Config& config, std::uint32_t count,
                         std::uint64_t rarity) {
  SCOPED_TRACE(seed);
  Random random{seed};
  LinkPair pair{config};
  pair.channel = [&](std::size_t, Payload& payload) {
    if (random.below(rarity) != 0) return true;
    payload[random.below(64)] ^= static_cast<std::uint8_t>(1U << random.below(8));
    return random.below(4) != 0;
  };
  std::vector<Tlp> sent;
  sent.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) sent.push_back(write(i, 1 + random.below(24)));
  for (DataLink& end : pair.ends) {
    for (const Tlp& tlp : sent) end.send(tlp);
  }
  ASSERT_TRUE(pair.settle(std::chrono::seconds{1}));
  for (std::size_t side = 0; side < 2; ++side) {
    EXPECT_TRUE(pair.delivered[side] == sent);
    EXPECT_FALSE(pair.ends[side].poll_violation());
    EXPECT_EQ(pair.ends[side].waiting_for(), "");
  }
  EXPECT_GT(pair.ends[0].counters().replays, 0U);
}

TEST(IoNoise, EveryTlpArrivesOnceAndInOrderAndTheLinkComesToRest) {
  for (std::uint64_t seed = 0; seed < 40; ++seed)
    expect_exactly_once(seed, seed % 2 == 0 ? kTight : Config{}, 100, 8);
}

TEST(IoNoise, SequenceNumbersAndCreditCountersWrap) { expect_exactly_once(1, {}, 4500, 200); }

/// End 0 begins a write of 1 KiB with 128 bytes in hand, and has another TLP behind it.
struct CutThrough : ::testing::TestWithParam<bool> {
  LinkPair link;
  const wire::Tlp whole = wire::memory_write({}, 0x1000, std::vector<std::uint32_t>(256, 0xA5A5'A5A5));
  const wire::Tlp behind = wire::memory_write({}, 0x2000, std::array{1U});
  std::shared_ptr<Flow> flow = std::make_shared<Flow>(Flow{.tlp = whole, .ready = 128});

  void run_dry_and_end(Flow::End end) {
    link.settle();
    link.ends[0].set_continuous(GetParam());
    std::ranges::fill(std::span{flow->tlp.data}.subspan(flow->ready), 0);
    link.ends[0].send(flow);
    link.ends[0].send(behind);
    link.settle();
    EXPECT_TRUE(link.delivered[1].empty());
    EXPECT_EQ(link.ends[1].arriving().bytes.size(), GetParam() ? 0U : 124U) << "nullified, or paused";
    *flow = {.tlp = whole, .end = end};
    link.ends[0].handle_flow(link.now);
    EXPECT_TRUE(link.settle());
    EXPECT_EQ(link.ends[1].counters().crc_errors + link.ends[0].counters().replays, 0U);
  }
};

TEST_P(CutThrough, TlpThatRunsDryArrivesOnceAndInOrder) {
  run_dry_and_end(Flow::End::kGood);
  EXPECT_EQ(link.delivered[1], (std::vector{whole, behind}));
}

TEST_P(CutThrough, NullifiedTlpTakesNoNumberAndNoCredit) {
  link = LinkPair{{.buffers = {{{.headers = 1, .data = 64}, {}, {}}}}};
  run_dry_and_end(Flow::End::kBad);
  EXPECT_EQ(link.delivered[1], std::vector{behind});
}

INSTANTIATE_TEST_SUITE_P(WhetherItCanPauseOrNot, CutThrough, ::testing::Bool());

}  // namespace
}  // namespace flitlab::io
