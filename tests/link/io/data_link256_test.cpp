#include "link/io/data_link256.h"

#include <gmock/gmock.h>

#include <set>

#include "base/ids.h"
#include "base/random.h"
#include "base/rules/io.h"
#include "link/io/link_pair.h"
#include "link/io/link_pair256.h"
#include "support/hex.h"

namespace flitlab::io {
namespace {

using ::testing::ElementsAre;
using testing::from_hex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using wire::Dllp;
using wire::FcType;
using wire::Flit256;
using wire::FlitStatus;
using wire::Part256;
using wire::Tlp;
using Amount = wire::FlowControlDllp::Amount;
using enum wire::Layout256;

constexpr std::array kLayouts{kStandard, kLatencyOptimized, kPcie};
/// One block of each kind of header.
constexpr Config kOneBlock{.buffers = {{{.headers = 4, .data = 64}, {.headers = 4, .data = 4}, {}}}};

Tlp write64(std::uint32_t mark, std::size_t dwords = 1) {
  return wire::memory_write({}, 0x1'0000'0000, std::vector(dwords, mark));
}

LinkPair256 active_pair256(wire::Layout256 layout = kStandard, const Config& config = {}) {
  LinkPair256 pair{layout, config};
  EXPECT_TRUE(pair.settle() && pair.ends[0].active() && pair.ends[1].active());
  return pair;
}

std::string hex(const Flit256& flit, std::size_t at, std::size_t count) {
  return testing::to_hex(std::span{flit.bytes}.subspan(at, count));
}

Flit256 next_flit(DataLink256& end) {
  Flit256 flit;
  flit.bytes.fill(0xEE);
  end.poll_flit({}, flit);
  return flit;
}

/// A standard flit.
void inject(DataLink256& end, const wire::FlitDllp& dllp, std::string_view tlps = {}) {
  Flit256 flit;
  std::ranges::copy(from_hex(tlps), &flit.bytes[2]);
  const wire::DllpPayload payload = encode_flit_dllp(dllp);
  set_dllp_payload(flit, kStandard, payload.bits);
  set_dllp_type(flit, kStandard, payload.type);
  end.handle_flit({}, flit, Part256::kWhole);
}

const Rule* broken_rule(DataLink256& end) {
  return end.poll_violation().value_or(DataLink256::Violation{}).rule;
}

/// Active, with a partner that advertised these shared credits: headers and data for each FcType.
DataLink256 facing(const std::array<std::pair<Amount, Amount>, 3>& credits) {
  DataLink256 end{{}, kStandard};
  end.handle_link_up({});
  for (const auto type : {Dllp::Type::kInitFc1, Dllp::Type::kInitFc2}) {
    for (const FcType fc_type : wire::kFcTypes) {
      const auto [headers, data] = credits[raw(fc_type)];
      inject(end, wire::FlowControlDllp{type, fc_type, true, 0, {1, 0}, {1, 0}});
      inject(end, wire::FlowControlDllp{type, fc_type, false, 0, headers, data});
    }
  }
  while (end.has_flit()) next_flit(end);
  EXPECT_TRUE(end.active());
  return end;
}

/// How many of `tlp` go before the credits run out.
int count_sendable(DataLink256& end, const Tlp& tlp) {
  for (int count = 0; count < 1000; ++count) {
    end.send(tlp);
    if (!end.has_tlp()) return count;
    next_flit(end);
  }
  return -1;
}

TEST(IoInit256, FeaturesComeFirstThenDedicatedAndSharedCredits) {
  LinkPair256 pair{kStandard, {.buffers = {{{30, 64}, {32, 1}, {}}}}};
  std::vector<std::string> dllps;
  pair.channel = [&](std::size_t from, const Flit256& flit) {
    if (from == 0) dllps.push_back(hex(flit, 238, 4));
    return true;
  };
  ASSERT_TRUE(pair.settle());
  dllps.resize(14);
  EXPECT_THAT(dllps, ElementsAre("02000001", "02800001",                                                  //
                                 "48401000", "58401000", "68000000", "40481044", "50481008", "60000000",  //
                                 "c8401000", "d8401000", "e8000000", "c0481044", "d0481008", "e0000000"));
}

TEST(IoInit256, EndsAtRestWhateverDllpsAreLost) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    LinkPair256 pair{kLayouts[seed % 3]};
    Random random{seed};
    pair.channel = [&](auto&&...) { return random.below(2) == 0; };
    ASSERT_TRUE(pair.settle() && pair.ends[0].active() && pair.ends[1].active()) << seed;
    EXPECT_THAT(pair.recoveries, IsEmpty());
  }
}

TEST(IoInit256, LinkDownDiscardsAndDisarmsEverything) {
  LinkPair256 pair = active_pair256();
  pair.ends[0].send(write64(1, 100));
  pair.step();
  pair.ends[0].handle_link_down();
  EXPECT_TRUE(!pair.ends[0].has_flit() && !pair.ends[0].poll_timeout() && pair.ends[0].waiting_for().empty());
}

TEST(IoFlit256, EachLayoutHasItsTlpBytesAndItsDllpInPlace) {
  for (const auto& [layout, first, dllp] :
       {std::tuple{kStandard, 2U, 238U}, {kLatencyOptimized, 2U, 240U}, {kPcie, 0U, 238U}}) {
    LinkPair256 pair = active_pair256(layout);
    pair.ends[0].send(read(7));
    pair.ends[0].send(write64(0x11111111, 100));
    const Flit256 flit = next_flit(pair.ends[0]);
    EXPECT_EQ(hex(flit, first, 16), "03000001000000070000100060000064");
    EXPECT_EQ(std::ranges::count(flit.bytes, 0x11), (layout == kLatencyOptimized ? 232 : 236) - 28);
    EXPECT_EQ(hex(flit, 121, 2), layout == kLatencyOptimized ? "1100" : "1111");
    EXPECT_THAT(hex(flit, dllp, 4), ::testing::AnyOf("80501404", "90501044"));
  }
}

TEST(IoFlit256, TheNinthTlpWaitsForTheNextHalf) {
  for (const auto& [layout, ninth] : {std::pair{kStandard, 130U}, {kLatencyOptimized, 136U}, {kPcie, 128U}}) {
    LinkPair256 pair = active_pair256(layout);
    for (std::uint8_t tag = 0x81; tag <= 0x91; ++tag) pair.ends[0].send(read(tag));
    const Flit256 flit = next_flit(pair.ends[0]);
    EXPECT_EQ(hex(flit, ninth - 4, 12), "000000000300000100000089");
    EXPECT_EQ(std::ranges::count(std::span{flit.bytes}.first(236), 0x10), 16);
    EXPECT_TRUE(pair.ends[0].has_tlp());
  }
}

TEST(IoFlit256, OnlyADllpGoesWhenPayloadIsNotAllowed) {
  LinkPair256 pair = active_pair256();
  pair.ends[0].send(read(1));
  Flit256 flit;
  EXPECT_TRUE(pair.ends[0].poll_flit({}, flit, false).nop);
  EXPECT_EQ(hex(flit, 2, 4), "00000000");
  EXPECT_FALSE(pair.ends[0].poll_flit({}, flit).nop);
}

TEST(IoFlit256, BadPackingIsReported) {
  LinkPair256 pair = active_pair256();
  DataLink256& end = pair.ends[0];
  const std::string tlp = "03000001 00000007 00001000";
  std::string eight;
  for (int i = 0; i < 8; ++i) eight += tlp;
  inject(end, {}, eight);
  inject(end, {}, tlp + "00000000" + tlp);
  EXPECT_EQ(broken_rule(end), nullptr);
  inject(end, {}, eight + tlp);
  EXPECT_EQ(broken_rule(end), &rules::kIoTlpsPerHalf);
  inject(end, {}, "00000000" + tlp);
  EXPECT_EQ(broken_rule(end), &rules::kIoNopAlignment);
  inject(end, wire::FlitMarker{FlitStatus::kReserved}, tlp);
  EXPECT_EQ(broken_rule(end), &rules::kIoFlitMarker);
  inject(end, wire::FlitMarker{FlitStatus::kNullified});
  EXPECT_EQ(broken_rule(end), &rules::kIoFlitMarker);
}

TEST(IoFlit256, TheLastTlpOfAnEvenHalfWaitsForTheOddOne) {
  LinkPair256 pair = active_pair256(kLatencyOptimized);
  pair.ends[0].send(read(1));
  pair.ends[0].send(read(2));
  const Flit256 flit = next_flit(pair.ends[0]);
  pair.ends[1].handle_flit({}, flit, Part256::kEvenHalf);
  EXPECT_EQ(pair.ends[1].receive(), read(1));
  EXPECT_EQ(pair.ends[1].receive(), std::nullopt);
  pair.ends[1].handle_flit({}, flit, Part256::kOddHalf);
  EXPECT_EQ(pair.ends[1].receive(), read(2));
}

TEST(IoMarker256, ANullifiedTlpIsDroppedAndItsCreditsComeBack) {
  for (const auto layout : kLayouts) {
    LinkPair256 pair = active_pair256(layout, kOneBlock);
    for (std::uint32_t i = 0; i < 10; ++i) {
      pair.ends[0].mark(FlitStatus::kNullified);
      pair.ends[0].send(write64(0xBAD, 1 + 20 * i));
      pair.ends[0].send(write64(i));
      ASSERT_TRUE(pair.settle());
      ASSERT_EQ(pair.delivered[1].size(), i + 1);
      EXPECT_EQ(pair.delivered[1].back(), write64(i));
    }
    EXPECT_THAT(pair.recoveries, IsEmpty());
  }
}

TEST(IoMarker256, ATlpUnderWayCanBePoisoned) {
  LinkPair256 pair = active_pair256();
  for (const Tlp& tlp : {write64(1), write64(2, 128), write64(3)}) pair.ends[0].send(tlp);
  pair.step();
  pair.ends[0].mark(FlitStatus::kPoisoned);
  ASSERT_TRUE(pair.settle());
  Tlp poisoned = write64(2, 128);
  poisoned.set(wire::tlp::kPoisoned, 1);
  EXPECT_THAT(pair.delivered[1], ElementsAre(write64(1), poisoned, write64(3)));
}

TEST(IoCredits256, ComeBackInBlocksOfFour) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  DataLink256& end = pair.ends[0];
  for (int i = 1; i <= 4; ++i) {
    inject(end, {}, "03000001 00000007 00001000");
    ASSERT_TRUE(end.receive());
    EXPECT_EQ(end.has_flit(), i == 4);
  }
  EXPECT_EQ(hex(next_flit(end), 238, 4), "90421008");
}

TEST(IoCredits256, OneOptimizedUpdateServesPostedAndNonPostedRequests) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  DataLink256& end = pair.ends[0];
  for (int i = 0; i < 4; ++i)
    inject(end, {}, "03000001 00000007 00001000 40000001 00000000 00001000 aabbccdd");
  while (end.receive()) {
  }
  Flit256 flit;
  EXPECT_TRUE(end.poll_flit({}, flit).dllp_type);
  EXPECT_EQ(hex(flit, 238, 4), "00808048");
  EXPECT_FALSE(end.has_flit());
}

TEST(IoCredits256, APartnersScaleIsHonoured) {
  DataLink256 end = facing({{{{3, 10}, {0, 0}}, {{2, 1}, {1, 0}}, {}}});
  EXPECT_EQ(count_sendable(end, read(0)), 4);
  inject(end, wire::OptimizedUpdateFc{.non_posted_headers = 3, .posted_headers = 11});
  next_flit(end);  // The read that was waiting.
  EXPECT_EQ(count_sendable(end, read(0)), 12 - 5);
  EXPECT_EQ(count_sendable(end, write64(0)), 11 * 16);
  EXPECT_EQ(broken_rule(end), nullptr);
}

TEST(IoCredits256, AMergedPoolIsNeverOverdrawn) {
  DataLink256 end = facing({{{{1, 24}, {1, 400}}, {}, {{Amount::kMerged, 0}, {Amount::kMerged, 0}}}});
  const Tlp answer = wire::completion(read(0), {}, wire::CompletionStatus::kUnsupportedRequest);
  EXPECT_EQ(count_sendable(end, answer), 12);
  inject(end, wire::FlowControlDllp{.fc_type = FcType::kCompletion, .headers = {1, 4}, .data = {1, 0}});
  next_flit(end);
  EXPECT_EQ(count_sendable(end, answer), 3);
  EXPECT_EQ(count_sendable(end, write64(0)), 12);
  EXPECT_EQ(broken_rule(end), nullptr);
}

TEST(IoCredits256, OverrunsAndExcessGrantsAreReported) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  DataLink256& end = pair.ends[0];
  for (int i = 1; i <= 5; ++i) {
    inject(end, {}, "03000001 00000007 00001000");
    EXPECT_EQ(broken_rule(end), i == 5 ? &rules::kIoReceiverOverflow : nullptr);
  }
  inject(end, wire::FlowControlDllp{.headers = {1, 124}, .data = {1, 68}});
  EXPECT_EQ(broken_rule(end), nullptr);
  inject(end, wire::FlowControlDllp{.headers = {1, 128}, .data = {1, 68}});
  EXPECT_EQ(broken_rule(end), &rules::kIoCreditGrant);
}

TEST(IoCredits256, ALostLastUpdateIsMadeGoodThroughRecovery) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  pair.channel = [&](auto&&...) { return !pair.recoveries.empty(); };
  for (std::uint8_t tag = 0; tag < 5; ++tag) pair.ends[0].send(read(tag));
  EXPECT_FALSE(pair.settle(std::chrono::microseconds{199}));
  EXPECT_THAT(pair.ends[0].waiting_for(), HasSubstr("non-posted credit"));
  ASSERT_TRUE(pair.settle());
  EXPECT_EQ(pair.recoveries.size(), 1);
  EXPECT_EQ(pair.delivered[1].size(), 5);
}

TEST(IoCredits256, FullBuffersKeepThePartnerFromTimingOut) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  pair.drain = false;
  for (std::uint8_t tag = 0; tag < 5; ++tag) pair.ends[0].send(read(tag));
  EXPECT_FALSE(pair.settle(std::chrono::milliseconds{1}));
  EXPECT_THAT(pair.recoveries, IsEmpty());
}

TEST(IoTranslation256, AnUntranslatableTlpIsReportedAndALocalOneIsDroppedSilently) {
  LinkPair256 pair = active_pair256(kStandard, kOneBlock);
  DataLink256& end = pair.ends[0];
  for (int i = 0; i < 6; ++i) {
    inject(end, {}, "22000001 01000007 00000000 00001000");  // UIOMRd.
    EXPECT_EQ(broken_rule(end), &rules::kIoTranslation);
  }
  inject(end, {}, "e0000000 11111111 22222222 33333333 03000001 00000007 00001000");
  EXPECT_EQ(end.receive(), read(7));
  EXPECT_EQ(broken_rule(end), nullptr);

  Tlp encrypted = read(0);
  encrypted.prefixes = {0x92000000};
  end.send(encrypted);
  EXPECT_EQ(broken_rule(end), &rules::kIoTranslation);
  EXPECT_FALSE(end.has_tlp());
}

TEST(IoTraffic256, RandomTlpsArriveOnceAndInOrderThoughDllpsAreLost) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    LinkPair256 pair = active_pair256(kLayouts[seed % 3], seed < 3 ? Config{} : kOneBlock);
    Random random{seed};
    pair.channel = [&](auto&&...) { return random.below(10) != 0; };
    std::array<std::array<std::vector<Tlp>, 2>, 2> sent;  // By side, then writes and reads.
    for (std::uint32_t i = 0; i < 1500; ++i) {
      const std::size_t side = random.below(2);
      const std::size_t kind = random.below(2);
      Tlp tlp = kind == 0 ? write64(i, 1 + (random.below(256) >> random.below(9)))
                          : read(static_cast<std::uint8_t>(i));
      if (random.below(4) == 0) tlp.prefixes = {0x8E000000 | i};
      pair.ends[side].send(sent[side][kind].emplace_back(std::move(tlp)));
      if (random.below(16) == 0) pair.step();
    }
    ASSERT_TRUE(pair.settle(std::chrono::seconds{1}));
    for (std::size_t side = 0; side < 2; ++side) {
      std::array<std::vector<Tlp>, 2> got;
      for (const Tlp& tlp : pair.delivered[1 - side]) got[tlp.has_data() ? 0 : 1].push_back(tlp);
      EXPECT_TRUE(got == sent[side]) << seed;
      EXPECT_EQ(broken_rule(pair.ends[side]), nullptr);
    }
  }
}

TEST(IoTraffic256, RandomBytesAreReportedAndDoNoHarm) {
  Random random{1};
  for (const auto layout : kLayouts) {
    LinkPair256 pair = active_pair256(layout);
    DataLink256& end = pair.ends[0];
    std::set<const Rule*> broken;
    for (int i = 0; i < 2000; ++i) {
      Flit256 flit;
      // Short lengths, so that many TLPs end.
      for (std::uint8_t& byte : flit.bytes)
        byte = static_cast<std::uint8_t>(random.below(3) == 0 ? random.next() : 0);
      end.handle_flit({}, flit, Part256::kWhole);
      while (const Rule* rule = broken_rule(end)) broken.insert(rule);
      while (const auto tlp = end.receive()) end.send(*tlp);
      next_flit(end);
    }
    EXPECT_THAT(broken, ::testing::IsSupersetOf({&rules::kIoTranslation, &rules::kIoNopAlignment}));
  }
}

/// 128 GB/s at x16 and 64 GT/s, less the SKP ordered sets that the physical layer adds.
double write_bandwidth(wire::Layout256 layout, std::size_t payload) {
  constexpr std::size_t kFlits = 400;
  LinkPair256 pair = active_pair256(layout, {.buffers = {{{124, 2040}, {4, 4}, {}}}});
  for (std::size_t i = 0; i < (kFlits + 20) * 236 / (16 + payload); ++i)
    pair.ends[0].send(write64(0, payload / 4));
  for (int i = 0; i < 10; ++i) pair.step();
  const std::size_t before = pair.delivered[1].size();
  for (std::size_t i = 0; i < kFlits; ++i) pair.step();
  return static_cast<double>((pair.delivered[1].size() - before) * payload) / (kFlits * 256) * 128 * 0.9967;
}

TEST(IoTraffic256, BulkWritesComeWithinOnePercentOfByteCounting) {
  for (const auto& [payload, expected] : {std::pair{4U, 23.5}, {64U, 94.1}, {256U, 110.7}}) {
    EXPECT_NEAR(write_bandwidth(kStandard, payload), expected, expected / 100);
    EXPECT_NEAR(write_bandwidth(kPcie, payload), expected, expected / 100);
    EXPECT_NEAR(write_bandwidth(kLatencyOptimized, payload), expected * 232 / 236, expected / 100);
  }
}

}  // namespace
}  // namespace flitlab::io
