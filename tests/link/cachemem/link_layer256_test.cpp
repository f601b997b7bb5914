#include "link/cachemem/link_layer256.h"

#include <gmock/gmock.h>

#include "base/rules/cachemem.h"
#include "link/cachemem/link_pair256.h"
#include "support/hex.h"
#include "wire/mem.h"

namespace flitlab::testing {
namespace {

using cachemem::LinkLayer256;
using std::chrono::nanoseconds;
using ::testing::ElementsAre;
using wire::Channel;
using wire::Flit256;
using wire::Message;
using wire::Part256;

/// A flit from a host, made by hand.
Flit256 flit_of(std::initializer_list<std::pair<std::size_t, Uint128>> slots, std::uint16_t crd = 0,
                wire::Layout256 layout = kStandard) {
  Flit256 flit;
  for (const auto& [slot, bits] : slots) store_slot(flit, wire::flit_bytes(layout).slots[slot], bits);
  wire::crd::set(flit, layout, crd);
  return flit;
}

Flit256 control(wire::Control256::Kind kind, std::uint16_t payload = 0) {
  return flit_of({{0, encode(wire::Control256{kind, payload})}});
}

Flit256 next_flit(LinkLayer256& layer, Instant now = {}) {
  Flit256 flit;
  layer.poll_flit(now, flit);
  return flit;
}

const Rule* feed(LinkLayer256& layer, const Flit256& flit, Part256 part = Part256::kWhole) {
  layer.handle_flit(flit, part, {});
  return layer.poll_violation();
}

/// Initialised, and with all its credits given out.
LinkLayer256 ready(Direction way, wire::Layout256 layout = kStandard, unsigned buffers = 16) {
  LinkLayer256 layer{way, layout, with_buffers(buffers)};
  EXPECT_EQ(feed(layer, control(wire::Control256::Kind::kInitParam)), nullptr);
  for (Instant now; layer.credit_return().any_owed(); now += nanoseconds{32}) next_flit(layer, now);
  return layer;
}

std::string hex(const Flit256& flit, std::size_t at, std::size_t count) {
  return to_hex(std::span{flit.bytes}.subspan(at, count));
}

constexpr Uint128 kReq = 0x14;  // Format 4 with a valid header.
constexpr Uint128 kRwd = 0x1E;
constexpr Uint128 kThreeH2dHeaders = 0x1C | Uint128{1} << 32U | Uint128{1} << 60U;

TEST(Init256, InitParamGoesFirstAndCreditsFollowThePartners) {
  cachemem::Settings settings;
  settings.buffers = {0, 0, 0, 29, 8};
  LinkLayer256 device{Direction::kUp, kStandard, settings};
  ASSERT_TRUE(device.has_flit({}));
  EXPECT_EQ(hex(next_flit(device), 2, 4), "c8080000");
  EXPECT_FALSE(device.has_flit(kEndOfTime));

  EXPECT_EQ(feed(device, control(wire::Control256::Kind::kInitParam)), nullptr);
  EXPECT_EQ(wire::crd::of(next_flit(device), kStandard), 0x18 | 0x16 << 5);  // 16 M2S Req, 8 M2S RwD.
  EXPECT_EQ(wire::crd::of(next_flit(device), kStandard), 0x17);              // 12.
  EXPECT_EQ(wire::crd::of(next_flit(device, device.poll_timeout()), kStandard), 0x14);
  EXPECT_EQ(device.poll_timeout(), kNever);
}

TEST(Init256, NothingComesBeforeInitParamAndItComesOnce) {
  for (const Flit256& early :
       {flit_of({}, 0x09), control(wire::Control256::Kind::kViral), flit_of({{0, kRwd}})}) {
    LinkLayer256 device{Direction::kUp, kStandard, with_buffers(4)};
    EXPECT_EQ(feed(device, early), &rules::kInitFirst256);
  }
  LinkLayer256 device = ready(Direction::kUp);
  EXPECT_EQ(feed(device, control(wire::Control256::Kind::kInitParam)), &rules::kInitFirst256);
}

TEST(Init256, StallsHoldBackInitParamAndThenCredits) {
  LinkLayer256 device{Direction::kUp, kStandard, with_buffers(4)};
  device.set_stalls({.init = true, .credits = true});
  feed(device, control(wire::Control256::Kind::kInitParam));
  EXPECT_FALSE(device.has_flit({}));
  device.set_stalls({.credits = true});
  next_flit(device);
  EXPECT_TRUE(device.initialized() && !device.has_flit(kEndOfTime));
  device.set_stalls({});
  EXPECT_TRUE(device.has_flit({}));
}

TEST(Credits256, CodesAreThoseOfTable4_19) {
  LinkLayer256 device = ready(Direction::kUp);
  EXPECT_EQ(feed(device, flit_of({}, 0x09 | 0x1D << 5 | 0x1A << 10)), nullptr);
  EXPECT_EQ(feed(device, flit_of({}, 0x1B | 0x0C << 5 | 0x0B << 10)), nullptr);
  std::vector<unsigned> credits(wire::kClasses256);
  for (std::size_t type = 0; type < credits.size(); ++type) credits[type] = device.packer().credits(type);
  EXPECT_THAT(credits, ElementsAre(1, 8, 12, 4, 16, 8));  // D2H Req, Rsp and Data, NDR, DRS, BISnp.

  for (const unsigned reserved : {0x02U, 0x08U, 0x0EU, 0x18U, 0x1EU, 0x01U << 5U}) {
    EXPECT_EQ(feed(device, flit_of({}, static_cast<std::uint16_t>(reserved))), &rules::kCreditCode);
  }
}

TEST(Credits256, OneIsForcedAtTheFlushTimeAndNotBefore) {
  LinkLayer256 device = ready(Direction::kUp);
  device.release(Channel::kM2sReq, {});
  const Instant due{nanoseconds{32}};
  EXPECT_EQ(device.poll_timeout(), due);
  EXPECT_FALSE(device.has_flit(due - Duration{1}));
  EXPECT_TRUE(device.has_flit(due));
}

TEST(Credits256, AMessageWaitsForOneAndMayNotComeWithout) {
  LinkLayer256 host = ready(Direction::kDown);
  host.send(wire::mem_rd(Hpa{0}, 0));
  EXPECT_FALSE(host.has_flit({}));
  EXPECT_EQ(host.waiting_for(wire::kMemReqRsp), "credits");

  LinkLayer256 device = ready(Direction::kUp, kStandard, 1);
  EXPECT_EQ(feed(device, flit_of({{0, kReq}})), nullptr);
  EXPECT_EQ(feed(device, flit_of({{0, kReq}})), &rules::kCreditOverrun);
  EXPECT_EQ(feed(device, flit_of({{0, 0x15}})), &rules::kCreditOverrun);  // A BIRsp.
}

TEST(Slots256, AMemRdHasTheseBytes) {
  LinkLayer256 host = ready(Direction::kDown);
  feed(host, flit_of({}, 0x14));
  Message read = wire::mem_rd(Hpa{0x1234'5660}, 0xABCD);  // Address[5] is set, and is not sent.
  read.set(wire::m2s::kLdId, 9);
  read.set(wire::kCkid, 0x1001);
  host.send(read);
  EXPECT_EQ(hex(next_flit(host), 2, 14), "3430cdab59d14800000019000100");
}

TEST(Slots256, FormatsAreNamedAsInTables4_14To4_16) {
  using enum wire::SlotKind;
  EXPECT_EQ(describe_format(kG, 2), "G2: D2H Req + 2 D2H Rsp");
  EXPECT_EQ(describe_format(kG, 6), "G6: S2M BISnp + S2M NDR");
  EXPECT_EQ(describe_format(kH, 5), "H5: 2 M2S BIRsp");
  EXPECT_EQ(describe_format(kHs, 8), "HS8: LLCTRL");
  EXPECT_EQ(describe_format(kG, 8), "G8: reserved");
}

TEST(Slots256, AnHsSlotTakesAnM2sReqOnlyIfItsTopBitsAreZero) {
  for (const auto& [ckid, format] : {std::pair{0x0FFFU, 4U}, {0x1000U, 0U}}) {
    LinkLayer256 host = ready(Direction::kDown, kLatencyOptimized);
    feed(host, flit_of({}, 0x16, kLatencyOptimized));
    Message read = wire::mem_rd(Hpa{0}, 0);
    read.set(wire::kCkid, ckid);
    for (int i = 0; i < 5; ++i) host.send(read);  // Four fill group AB.
    EXPECT_EQ(next_flit(host).bytes[134] % 16U, format);
    EXPECT_FALSE(host.has_flit({}));
  }
}

TEST(Rules256, AFormatBelongsToItsDirection) {
  LinkLayer256 device = ready(Direction::kUp);
  for (const unsigned format : {2U, 8U, 9U, 15U})
    EXPECT_EQ(feed(device, flit_of({{1, format}})), &rules::kSlotFormat256);
}

TEST(Rules256, FourRequestsFitA128BGroupAndFiveDoNot) {
  LinkLayer256 device = ready(Direction::kUp);
  EXPECT_EQ(feed(device, flit_of({{0, kReq}, {1, kReq}, {2, kReq}, {3, kReq}, {8, kReq}})), nullptr);
  EXPECT_EQ(feed(device, flit_of({{0, kReq}, {1, kReq}, {2, kReq}, {3, kReq}, {7, kReq}})),
            &rules::kMessageRate);
}

TEST(Rules256, Slot7CountsInGroupCdOnlyInALatencyOptimizedFlit) {
  for (const auto layout : {kStandard, kLatencyOptimized}) {
    LinkLayer256 device = ready(Direction::kUp, layout);
    EXPECT_EQ(feed(device, flit_of({{7, kReq}, {8, kReq}, {12, kReq}, {13, kReq}, {14, kReq}}, 0, layout)),
              layout == kStandard ? nullptr : &rules::kMessageRate);
  }
}

TEST(Rules256, MessagesAreTightlyPackedWithinAGroupOfFourSlots) {
  LinkLayer256 device = ready(Direction::kUp);
  EXPECT_EQ(feed(device, flit_of({{3, 0x04}, {4, kReq}})), nullptr);
  EXPECT_EQ(feed(device, flit_of({{2, 0x04}, {3, kReq}})), &rules::kTightlyPacked);
  EXPECT_EQ(feed(device, flit_of({{0, 0x01 | Uint128{1} << 44U}})), &rules::kTightlyPacked);
  EXPECT_EQ(feed(device, flit_of({{0, 0x0C}})), &rules::kFirstDataHeader);
}

TEST(Rules256, DataHeadersEnterAnHSlotAtARolloverOf16AndNotOf17) {
  constexpr Uint128 kFour = 0x1D | Uint128{1} << 28U | Uint128{1} << 52U | Uint128{1} << 76U;
  constexpr Uint128 kBep = Uint128{1} << 19U;
  for (const Uint128 trailer : {Uint128{0}, kBep}) {
    LinkLayer256 host = ready(Direction::kDown);
    EXPECT_EQ(feed(host, flit_of({{14, kFour | trailer}})), nullptr);
    EXPECT_EQ(feed(host, flit_of({{0, 0x1F}})), trailer == 0 ? nullptr : &rules::kRollover);
  }
}

TEST(Rules256, ADrsTrailerIsRefusedAndSkipped) {
  LinkLayer256 host = ready(Direction::kDown);
  constexpr Uint128 kSecondHasTrailer = 0x1F | Uint128{1} << 44U | Uint128{1} << 75U;
  EXPECT_EQ(feed(host, flit_of({{0, kSecondHasTrailer}, {1, 0xAA}, {5, 0xEE}, {6, 0xBB}})), &rules::kTrailer);
  ASSERT_EQ(host.received().size(), 2);
  EXPECT_EQ(host.received()[0].data[0], 0xAA);
  EXPECT_EQ(host.received()[1].data[0], 0xBB);
}

TEST(Rules256, RandomBytesAreReportedAndDoNoHarm) {
  Random random{1};
  for (const auto way : {Direction::kDown, Direction::kUp}) {
    LinkLayer256 layer = ready(way, way == Direction::kUp ? kStandard : kLatencyOptimized);
    int reported = 0;
    for (int i = 0; i < 2000; ++i) {
      Flit256 flit;
      for (std::uint8_t& byte : flit.bytes) byte = static_cast<std::uint8_t>(random.next());
      reported += feed(layer, flit) ? 1 : 0;
      layer.received().clear();
    }
    EXPECT_GT(reported, 1900);
  }
}

TEST(Empty256, IsSentWhenThereIsNothingAndMustHoldNothing) {
  LinkLayer256 host = ready(Direction::kDown);
  LinkLayer256 device = ready(Direction::kUp);
  Flit256 flit;
  EXPECT_TRUE(host.poll_flit({}, flit).empty);
  EXPECT_EQ(hex(flit, 240, 2), "0100");
  EXPECT_EQ(feed(device, flit), nullptr);
  EXPECT_EQ(feed(device, flit_of({{0, kReq}}, 0x01)), &rules::kEmptyFlit);
  EXPECT_EQ(feed(device, flit_of({}, 0x01 | 0x09 << 5)), &rules::kEmptyFlit);
}

TEST(Halves256, SlotsUpTo6ComeWithTheEvenHalfAndTheRestWithTheOdd) {
  LinkLayer256 device = ready(Direction::kUp, kLatencyOptimized);
  const Flit256 flit = flit_of({{0, kRwd}, {6, kReq}, {7, kReq}}, 0x19 << 5, kLatencyOptimized);
  EXPECT_EQ(feed(device, flit, Part256::kEvenHalf), nullptr);
  EXPECT_EQ(device.received().size(), 2);
  EXPECT_EQ(device.packer().credits(wire::kMemData), 0);
  EXPECT_EQ(feed(device, flit, Part256::kOddHalf), nullptr);
  EXPECT_EQ(device.received().size(), 3);
  EXPECT_EQ(device.packer().credits(wire::kMemData), 1);
}

TEST(Control256, ViralInAnHsSlotSuspendsTheData) {
  LinkLayer256 device = ready(Direction::kUp, kLatencyOptimized);
  const Uint128 viral = encode(wire::Control256{wire::Control256::Kind::kViral, 0x8001});
  EXPECT_EQ(feed(device, flit_of({{4, kRwd}, {8, viral}, {9, 0xEE}}, 0, kLatencyOptimized)), nullptr);
  EXPECT_EQ(device.poll_viral(), 0x8001);
  EXPECT_EQ(device.poll_viral(), std::nullopt);
  EXPECT_TRUE(device.received().empty());
  EXPECT_EQ(feed(device, flit_of({{1, 0xAA}}, 0, kLatencyOptimized)), nullptr);
  ASSERT_EQ(device.received().size(), 1);
  EXPECT_EQ(device.received().front().data[48], 0xAA);
}

TEST(Control256, IdeAndReservedMessagesAreRefused) {
  LinkLayer256 device = ready(Direction::kUp);
  for (const wire::Control256::Kind kind :
       {wire::Control256::Kind::kIdeIdle, wire::Control256::Kind::kIdeMac, wire::Control256::Kind{0x32}}) {
    EXPECT_EQ(feed(device, control(kind)), &rules::kControlType256);
  }
}

TEST(Control256, LatePoisonCountsFromTheMessageUnderWay) {
  LinkLayer256 device = ready(Direction::kUp);
  feed(device, flit_of({{11, kThreeH2dHeaders}}));  // Three slots of the first line go with it.
  EXPECT_EQ(feed(device, control(wire::Control256::Kind::kPoison, 0)), nullptr);
  EXPECT_EQ(feed(device, control(wire::Control256::Kind::kPoison, 3)), nullptr);
  feed(device, flit_of({{0, kRwd}}));
  ASSERT_EQ(device.received().size(), 4);
  EXPECT_EQ(device.received()[0].get(wire::h2d_data::kPoison), 1);
  EXPECT_EQ(device.received()[1].get(wire::h2d_data::kPoison), 0);
  EXPECT_EQ(device.received()[2].get(wire::h2d_data::kPoison), 0);
  EXPECT_EQ(device.received()[3].get(wire::m2s_rwd::kPoison), 1);
}

TEST(Control256, LatePoisonOvertakesTheRollover) {
  LinkPair256 pair{kStandard, with_buffers(16)};
  ASSERT_TRUE(pair.settle());
  std::vector<std::uint64_t> poison;
  pair.host.on_message = [&](const Message& m) { poison.push_back(m.get(wire::s2m_drs::kPoison)); };
  for (int i = 0; i < 6; ++i) pair.device.layer.send(wire::mem_data({}, {}, false));
  pair.tick();
  ASSERT_EQ(pair.device.layer.packer().rollover(), 7);  // Three of the fourth line, and the fifth.
  pair.device.layer.send_late_poison(1);
  ASSERT_TRUE(pair.settle());
  EXPECT_THAT(poison, ElementsAre(0, 0, 0, 0, 1, 0));
}

TEST(Control256, AStoppedFlitIsWithdrawnAndGoesAgainAfterViral) {
  LinkLayer256 host = ready(Direction::kDown);
  feed(host, flit_of({}, 0x14));
  host.send(wire::mem_rd(Hpa{64}, 1));
  host.send_viral(0x0004);
  host.stop_next_flit();
  std::array<Flit256, 3> flits;
  const auto first = host.poll_flit({}, flits[0]);
  const auto second = host.poll_flit({}, flits[1]);
  const auto third = host.poll_flit({}, flits[2]);
  EXPECT_TRUE(first.spoilt && first.withdrawn && second.spoilt && !second.withdrawn && !third.spoilt);
  EXPECT_EQ(hex(flits[0], 2, 1), "34");
  EXPECT_EQ(hex(flits[1], 2, 4), "38000400");
  EXPECT_EQ(flits[2], flits[0]);
  EXPECT_FALSE(host.has_flit({}));
}

TEST(Joining256, TwoHalvesFromA68BLinkGoAsOneLine) {
  const auto half = [](Channel channel, Uint128 fields, std::uint8_t fill) {
    Message message{.header = fields | 1U, .channel = channel, .half = true};
    std::fill_n(message.data.begin(), 32, fill);
    return message;
  };
  LinkPair256 pair{kStandard, with_buffers(16)};
  std::vector<Message> lines;
  pair.host.on_message = [&](const Message& m) { lines.push_back(m); };
  const Uint128 uqid = wire::d2h_data::kUqid.of(7);
  Message upper = half(Channel::kD2hData, uqid | wire::d2h_data::kChunkValid.of(1), 0xBB);
  upper.has_byte_enable = true;
  upper.byte_enable = 0x0F0F'0F0F'0000'0000;
  pair.device.layer.send(upper);
  pair.device.layer.send(half(Channel::kS2mDrs, wire::s2m::kTag.of(1), 0x11));
  pair.device.layer.send(half(Channel::kS2mDrs, wire::s2m::kTag.of(2), 0x99));
  pair.device.layer.send(half(Channel::kD2hData, uqid, 0xAA));
  pair.device.layer.send(half(Channel::kS2mDrs, wire::s2m::kTag.of(1) | wire::s2m_drs::kPoison.of(1), 0x22));
  ASSERT_TRUE(pair.settle());

  ASSERT_EQ(lines.size(), 2);
  std::ranges::sort(lines, {}, &Message::channel);
  EXPECT_TRUE(lines[0].header == (uqid | 1U) && lines[0].data[31] == 0xAA && lines[0].data[32] == 0xBB);
  EXPECT_EQ(lines[0].byte_enable, 0x0F0F'0F0F'FFFF'FFFF);
  EXPECT_TRUE(lines[1].data[31] == 0x11 && lines[1].data[32] == 0x22 &&
              lines[1].get(wire::s2m_drs::kPoison) == 1);
}

TEST(Fairness256, ALoneMessageIsNotStarvedByFullSlots) {
  LinkPair256 pair{kStandard, with_buffers(128)};
  ASSERT_TRUE(pair.settle());
  bool arrived = false;
  pair.host.on_message = [&](const Message& m) { arrived = arrived || m.channel == Channel::kS2mNdr; };
  for (int i = 0; i < 120; ++i) pair.device.layer.send(wire::mem_data({}, {}, false));
  pair.device.layer.send(wire::cmp({}));
  pair.tick(10);
  EXPECT_TRUE(arrived);
  EXPECT_GT(pair.device.layer.packer().queued(wire::kMemData), 0);
}

}  // namespace
}  // namespace flitlab::testing
