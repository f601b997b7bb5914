#include "link/cachemem/link_layer.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/rules/cachemem.h"
#include "link/cachemem/link_pair.h"
#include "link/cachemem/registers.h"

namespace flitlab::cachemem {
namespace {

using regs::PortRegister;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::LinkPair;
using ::testing::Not;
using testing::sealed;
using testing::settings_with;
using wire::Channel;
using Kind = wire::Control68::Kind;

TEST(LinkInit, IdlesUntilACleanFlitThenInitThenCredits) {
  LinkPair pair{settings_with(100)};
  ASSERT_TRUE(pair.settle());
  std::vector<std::string> flits = pair.host.flits;
  flits.erase(std::ranges::unique(flits).begin(), flits.end());
  EXPECT_THAT(flits, ElementsAre("RETRY.Idle", "INIT.Param", "LLCRD"));
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    EXPECT_EQ(pair.host.layer.packer().credits(type), 100);
    EXPECT_EQ(pair.device.layer.packer().credits(type), 100);
  }
}

TEST(LinkInit, ADamagedInitIsReplayedAndNotSentAnew) {
  LinkPair pair;
  bool armed = true;
  pair.host.corrupts = [&] { return pair.host.flits.back() == "INIT.Param" && std::exchange(armed, false); };
  ASSERT_TRUE(pair.settle());
  EXPECT_TRUE(pair.device.layer.initialized());
  EXPECT_EQ(pair.host.layer.counters().replays, 1);
}

TEST(LinkInit, InitComesFirstAndOnlyOnce) {
  LinkLayer early{Direction::kDown, settings_with(1)};
  early.handle_flit(sealed({.kind = Kind::kLlcrd}), {});
  EXPECT_EQ(early.poll_violation(), &rules::kInitFirst);

  LinkLayer twice{Direction::kDown, settings_with(1)};
  twice.handle_flit(sealed({.kind = Kind::kInitParam}), {});
  EXPECT_EQ(twice.poll_violation(), nullptr);
  twice.handle_flit(sealed({.kind = Kind::kInitParam}), {});
  EXPECT_EQ(twice.poll_violation(), &rules::kInitFirst);
}

TEST(ControlFlit, WithAStaticBitSetCountsAsACrcError) {
  LinkPair pair;
  pair.start();
  wire::Flit68 flit = sealed({.kind = Kind::kLlcrd});
  flit.payload[6] = 1;
  seal(flit);
  pair.host.layer.handle_flit(flit, pair.now);
  EXPECT_EQ(pair.host.layer.poll_violation(), &rules::kStaticBits);
  EXPECT_EQ(pair.host.layer.local_retry().state(), LocalRetry::State::kLlrReq);
  pair.host.layer.handle_flit(flit, pair.now);
  EXPECT_EQ(pair.host.layer.poll_violation(), nullptr) << "data may look like this in the shadow of an error";
}

TEST(ControlFlit, OfAReservedRetrySubtypeIsAViolation) {
  LinkPair pair;
  pair.start();
  pair.host.layer.handle_flit(sealed({.kind = Kind{0x71}}), pair.now);
  EXPECT_EQ(pair.host.layer.poll_violation(), &rules::kControlType);
}

TEST(MultiDataHeader, IsAViolationWhileDisabled) {
  LinkPair pair;
  pair.start();
  pair.send(Channel::kS2mDrs);
  pair.send(Channel::kS2mDrs);
  wire::Flit68 flit;
  pair.device.layer.poll_flit(pair.now, flit);
  Ring<wire::Message> messages;
  EXPECT_EQ(wire::Unpacker68(Direction::kUp, false).unpack(flit.payload, messages), &rules::kMdhDisabled);
}

TEST(Credits, ASenderStopsAtTheReceiversBuffersAndGoesOnWhenOneIsFreed) {
  LinkPair pair{settings_with(3)};
  pair.device.releases = false;
  for (int i = 0; i < 5; ++i) pair.send(Channel::kM2sReq);
  ASSERT_TRUE(pair.settle());
  EXPECT_EQ(pair.device.received[wire::kMemReqRsp].size(), 3);
  EXPECT_EQ(pair.host.layer.waiting_for(wire::kMemReqRsp), "credits");
  pair.device.layer.release(Channel::kM2sReq, pair.now);
  ASSERT_TRUE(pair.settle());
  EXPECT_EQ(pair.device.received[wire::kMemReqRsp].size(), 4);
}

TEST(Credits, AMessageWithoutOneIsAViolation) {
  LinkPair pair{settings_with(1)};
  pair.start();
  pair.send(Channel::kM2sReq);
  wire::Flit68 flit;
  pair.host.layer.poll_flit(pair.now, flit);
  pair.device.layer.handle_flit(flit, pair.now);
  EXPECT_EQ(pair.device.layer.poll_violation(), nullptr);
  pair.device.layer.handle_flit(flit, pair.now);
  EXPECT_EQ(pair.device.layer.poll_violation(), &rules::kCreditOverrun);
}

TEST(Acks, MoreThanWereSentIsAViolation) {
  LinkPair pair;
  pair.start();
  pair.host.layer.handle_flit(sealed({.kind = Kind::kLlcrd, .payload = 9}), pair.now);
  EXPECT_EQ(pair.host.layer.poll_violation(), &rules::kAckOverrun);
}

TEST(Llcrd, AnOwedCreditIsFlushedAtTheTimerAndNotBefore) {
  LinkPair pair;
  pair.start();
  pair.host.layer.release(Channel::kS2mNdr, pair.now);
  const Instant due = pair.now + 32 * kLinkLayerClock;
  EXPECT_EQ(pair.host.layer.poll_timeout(), due);
  EXPECT_FALSE(pair.host.layer.has_flit(due - Duration{1}));
  EXPECT_TRUE(pair.host.layer.has_flit(due));
}

TEST(Llcrd, IsForcedAtSixteenAcksAndNotAtFifteen) {
  LinkPair pair;
  pair.start();
  for (unsigned acks = pair.device.layer.retry_buffer().consumed(); acks < 16; ++acks) {
    EXPECT_FALSE(pair.host.layer.has_flit(pair.now)) << acks;
    pair.host.layer.handle_flit(sealed({.kind = Kind::kLlcrd}), pair.now);
  }
  EXPECT_TRUE(pair.host.layer.has_flit(pair.now));
}

TEST(Llcrd, IsNotNeededWhileProtocolFlitsFlow) {
  LinkPair pair{settings_with(32)};
  pair.start();
  for (int i = 0; i < 500; ++i) {
    pair.send(Channel::kM2sRwd);
    pair.send(Channel::kS2mDrs);
  }
  pair.tick(500);
  EXPECT_EQ(pair.host.flits.size(), 500);
  EXPECT_THAT(pair.host.flits, Not(Contains("LLCRD")));
  EXPECT_THAT(pair.device.flits, Not(Contains("LLCRD")));
}

TEST(LinkRegisters, ShowTheExchangeAndTheCredits) {
  LinkPair pair{settings_with(5, 63)};
  const Registers registers{settings_with(5, 63)};
  EXPECT_EQ(registers.read(PortRegister::kCxlLinkControlStatusLow, status_of(pair.host.layer)), 0);
  pair.start();
  EXPECT_EQ(registers.read(PortRegister::kCxlLinkCapabilityLow, status_of(pair.host.layer)), 0x003F'3F22);
  EXPECT_EQ(registers.read(PortRegister::kCxlLinkControlStatusLow, status_of(pair.host.layer)) & 0x1FU, 0x18);
  EXPECT_EQ(registers.read(PortRegister::kTxCreditStatusLow, status_of(pair.host.layer)), 0x4050'1405);
  EXPECT_EQ(registers.read(PortRegister::kTxCreditStatusHigh, status_of(pair.host.layer)), 0x0501);
  EXPECT_EQ(registers.read(PortRegister::kAckTimerControlLow, status_of(pair.host.layer)), 0x2010);
}

TEST(LinkRegisters, SetWhatTheNextLinkLayerStartsWith) {
  Registers registers{settings_with(100)};
  registers.write(PortRegister::kRxCreditControlHigh, 0x0700, 0xFF00);
  registers.write(PortRegister::kDefeatureLow, 1, 0xFF);
  EXPECT_THAT(registers.settings().buffers, ElementsAre(100, 100, 100, 100, 7));
  EXPECT_FALSE(registers.settings().multi_data_header);
}

TEST(LinkRegisters, StallsHoldBackInitAndThenCredits) {
  LinkPair pair;
  pair.host.layer.set_stalls({.init = true, .credits = true});
  ASSERT_TRUE(pair.settle());
  EXPECT_FALSE(pair.device.layer.initialized());
  pair.host.layer.set_stalls({.credits = true});
  ASSERT_TRUE(pair.settle());
  EXPECT_TRUE(pair.device.layer.initialized());
  EXPECT_EQ(pair.device.layer.packer().credits(wire::kMemData), 0);
  pair.host.layer.set_stalls({});
  ASSERT_TRUE(pair.settle());
  EXPECT_EQ(pair.device.layer.packer().credits(wire::kMemData), 16);
}

}  // namespace
}  // namespace flitlab::cachemem
