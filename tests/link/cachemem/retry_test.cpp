#include "link/cachemem/retry.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/rules/cachemem.h"
#include "link/cachemem/link_pair.h"

namespace flitlab::cachemem {
namespace {

using ::testing::ElementsAre;
using testing::LinkPair;
using testing::sealed;
using wire::Channel;
using Kind = wire::Control68::Kind;
using State = LocalRetry::State;

LocalRetry awaiting_ack() {
  LocalRetry retry{{}};
  retry.handle_error();
  retry.handle_request_sent();
  return retry;
}

TEST(LocalRetry, AnUnansweredRequestIsRepeatedAtTheTimeoutAndNotBefore) {
  LocalRetry retry = awaiting_ack();
  for (int flit = 1; flit < 4096; ++flit) retry.handle_flit_sent();
  EXPECT_EQ(retry.state(), State::kLocalIdle);
  retry.handle_flit_sent();
  EXPECT_EQ(retry.state(), State::kLlrReq);
}

TEST(LocalRetry, AnAckMustEchoNumRetry) {
  LocalRetry retry = awaiting_ack();
  retry.handle_ack(1, false);
  EXPECT_EQ(retry.state(), State::kLocalIdle);
  retry.handle_ack(0, false);
  EXPECT_EQ(retry.state(), State::kNormal);
}

TEST(LocalRetry, OnlyAnEmptyAckOrAGoodFlitClearsNumRetry) {
  LocalRetry retry = awaiting_ack();
  retry.handle_ack(0, false);
  EXPECT_EQ(retry.num_retry(), 1);
  retry.handle_retryable_flit();
  EXPECT_EQ(retry.num_retry(), 0);
  retry = awaiting_ack();
  retry.handle_ack(0, true);
  EXPECT_EQ(retry.num_retry(), 0);
}

TEST(Retry, FramesRequestFramesAckThenTheFlitAgain) {
  LinkPair pair;
  pair.start();
  pair.host.corrupts = [&] { return pair.host.flits.size() == 1; };
  pair.send(Channel::kM2sReq);
  pair.tick(25);
  constexpr const char* kFrame = "RETRY.Frame";
  EXPECT_THAT(pair.host.flits,
              ElementsAre("protocol", kFrame, kFrame, kFrame, kFrame, kFrame, "RETRY.Ack", "protocol"));
  pair.device.flits.resize(7);
  EXPECT_THAT(pair.device.flits,
              ElementsAre(kFrame, kFrame, kFrame, kFrame, kFrame, "RETRY.Req", "RETRY.Idle"));
  ASSERT_TRUE(pair.settle());
  EXPECT_TRUE(pair.all_arrived());
  EXPECT_EQ(pair.device.layer.counters().crc_errors, 1);
  EXPECT_EQ(pair.host.layer.counters().replays, 1);
}

const Rule* after_frames(LinkPair& pair, int frames, const wire::Control68& control) {
  for (int i = 0; i < frames; ++i) pair.host.layer.handle_flit(sealed({.kind = Kind::kRetryFrame}), pair.now);
  pair.host.layer.handle_flit(sealed(control), pair.now);
  return pair.host.layer.poll_violation();
}

TEST(Retry, ARequestNeedsFiveFramesAndFourWillNotDo) {
  LinkPair pair;
  pair.start();
  const wire::Control68 request{.kind = Kind::kRetryReq, .payload = pair.host.layer.retry_buffer().wr_ptr()};
  after_frames(pair, 4, request);
  EXPECT_FALSE(pair.host.layer.has_flit(pair.now));
  after_frames(pair, 5, request);
  EXPECT_TRUE(pair.host.layer.has_flit(pair.now));
}

TEST(Retry, AnAckOutOfTheBlueAndARequestForALostFlitAreViolations) {
  LinkPair pair;
  pair.start();
  EXPECT_EQ(after_frames(pair, 5, {.kind = Kind::kRetryAck}), &rules::kUnexpectedRetryAck);
  EXPECT_EQ(after_frames(pair, 5, {.kind = Kind::kRetryReq, .payload = 100}), &rules::kRetrySequence);
  EXPECT_EQ(after_frames(pair, 0, {.kind = Kind{0x02}}), &rules::kControlType);
}

TEST(Retry, DataThatLooksLikeARetrySequenceStaysData) {
  LinkPair pair;
  pair.start();
  // In the shadow of an error, each of these all-data flits reads as RETRY.Frame, and the last as RETRY.Ack.
  for (int i = 0; i < 8; ++i) {
    wire::Message message{.header = 1, .channel = Channel::kH2dData};
    for (std::size_t chunk = 0; chunk < wire::kSlots; ++chunk) {
      wire::store_slot(
          message.data, chunk,
          wire::load_slot(wire::encode({.kind = i < 7 ? Kind::kRetryFrame : Kind::kRetryAck}), 0));
    }
    pair.host.sent[wire::kCacheData].push_back(message);
    pair.host.layer.send(message);
  }
  pair.host.corrupts = [&] { return pair.host.flits.size() == 1; };
  ASSERT_TRUE(pair.settle());
  EXPECT_TRUE(pair.all_arrived());
}

TEST(Retry, TenRetriesLeadToRetrainingAndTenRetrainingsToAbort) {
  Settings settings = testing::settings_with(16);
  settings.retry.timeout = 50;
  LinkPair pair{settings};
  pair.start();
  pair.host.corrupts = [&] { return pair.host.flits.back() == "protocol"; };
  pair.send(Channel::kM2sReq);
  while (pair.retrainings == 0) pair.tick();
  EXPECT_EQ(std::ranges::count(pair.device.flits, "RETRY.Req"), 10);
  ASSERT_TRUE(pair.settle());
  EXPECT_EQ(pair.retrainings, 10);
  EXPECT_EQ(pair.device.layer.local_retry().state(), State::kAbort);
  EXPECT_TRUE(pair.device.received[wire::kMemReqRsp].empty());
}

TEST(Retry, ErrorsAndRecoveriesLoseAndDuplicateNothing) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    Settings settings =
        testing::settings_with(1 + static_cast<unsigned>(random.below(40)), seed % 2 == 0 ? 22 : 254);
    settings.retry.timeout = 60;
    LinkPair pair{settings};
    pair.host.corrupts = pair.device.corrupts = [&] { return random.below(40) == 0; };
    for (int i = 0; i < 1500; ++i) {
      pair.send(static_cast<Channel>(random.below(10)), /*whole_lines=*/false);
      pair.tick(static_cast<int>(random.below(3)));
      if (random.below(300) == 0) pair.retrain();
    }
    ASSERT_TRUE(pair.settle());
    EXPECT_TRUE(pair.all_arrived());
    EXPECT_GT(pair.host.layer.counters().replays, 10);
    EXPECT_EQ(pair.host.layer.packer().credits(wire::kMemData), settings.buffers[wire::kMemData]);
  }
}

}  // namespace
}  // namespace flitlab::cachemem
