#include <gtest/gtest.h>

#include <array>

#include "regs/fake_port.h"
#include "switch/io/router.h"
#include "wire/tlp_message.h"

namespace flitlab::sw {
namespace {

using testing::FakePort;
using wire::make_bdf;
using wire::Tlp;
using wire::TlpKind;

constexpr std::uint32_t kUpstreamBar = 0x8000'0000;
constexpr std::uint32_t kBehindFirst = 0x8010'0000;
constexpr std::uint32_t kBehindSecond = 0x8020'0000;
constexpr std::uint32_t kOutside = 0x1000;

/// The upstream port is 01:00.0. Ports 7 and 3 are 02:00.0 and 02:01.0, and lead to buses 3, and 4 to 6.
struct IoRouterTest : ::testing::Test {
  std::array<FakePort, 3> ports{FakePort{0}, FakePort{7}, FakePort{3}};
  IoRouter router{std::array<regs::PortRegisters*, 3>{&ports.at(0), &ports.at(1), &ports.at(2)}};

  IoRouterTest() {
    set(make_bdf(1, 0, 0), 0x10, kUpstreamBar);
    open(make_bdf(1, 0, 0), 0x06'02'01, 0x8030'8010);
    open(make_bdf(2, 0, 0), 0x03'03'02, 0x8010'8010);
    open(make_bdf(2, 1, 0), 0x06'04'02, 0x8020'8020);
  }

  void set(wire::Bdf id, unsigned offset, std::uint32_t value) {
    const Tlp request = config_write({}, id, offset, value);
    const Tlp answer = router.route(0, bus_of(id) == 1 ? to_type0(request) : request).value().tlp;
    EXPECT_EQ(answer.status(), wire::CompletionStatus::kSuccess);
  }
  void open(wire::Bdf id, std::uint32_t buses, std::uint32_t window) {
    set(id, 0x18, buses);
    set(id, 0x20, window);
    set(id, 0x14, bus_of(id) == 1 ? 0 : 0x100U + device_of(id));  // A downstream port's BAR, out of the way.
    set(id, 0x04, 0x6);
  }

  /// Where `tlp` goes untouched.
  std::optional<std::size_t> egress(std::size_t ingress, const Tlp& tlp) {
    const auto routed = router.route(ingress, tlp);
    return routed && routed->tlp == tlp ? std::optional{routed->egress} : std::nullopt;
  }
  bool unsupported(std::size_t ingress, const Tlp& request) {
    const auto routed = router.route(ingress, request);
    return routed && routed->egress == ingress && routed->tlp.kind() == TlpKind::kCpl &&
           routed->tlp.status() == wire::CompletionStatus::kUnsupportedRequest;
  }
};

Tlp probe(unsigned bus, unsigned device = 0) { return config_read({.tag = 9}, make_bdf(bus, device, 0), 0); }
Tlp load(std::uint64_t address) { return wire::memory_read({}, address); }

Tlp answer_to(unsigned bus) {
  return completion(wire::memory_read({.requester = make_bdf(bus, 0, 0)}, 0), {},
                    wire::CompletionStatus::kSuccess, std::array{1U});
}

Tlp message(unsigned routing, unsigned bus = 0) {
  return {.header = {(0x30U | routing) << 24U, 0x7F, bus << 24U}};
}

TEST_F(IoRouterTest, ConfigRequestBecomesType0OnlyOnItsOwnBus) {
  const auto routed = router.route(0, probe(4)).value();
  EXPECT_EQ(routed.egress, 2U);
  EXPECT_EQ(routed.tlp, to_type0(probe(4)));
  EXPECT_EQ(egress(0, probe(6)), 2U);
}

TEST_F(IoRouterTest, ConfigRequestForNobodyIsUnsupported) {
  EXPECT_TRUE(unsupported(0, probe(7)));
  EXPECT_TRUE(unsupported(0, probe(2, 2)));
  EXPECT_TRUE(unsupported(0, probe(3, 1)));
  EXPECT_TRUE(unsupported(1, probe(4))) << "from below";
}

TEST_F(IoRouterTest, LinkThatIsDownRefusesRequestsAndDropsTheRest) {
  ports[1].set_link_active(false);
  EXPECT_TRUE(unsupported(0, probe(3)));
  EXPECT_TRUE(unsupported(0, load(kBehindFirst)));
  EXPECT_FALSE(router.route(0, wire::memory_write({}, kBehindFirst, std::array{1U})));
  EXPECT_FALSE(router.route(0, answer_to(3)));
}

TEST_F(IoRouterTest, MemoryRequestsFollowTheWindows) {
  EXPECT_EQ(egress(0, load(kBehindSecond - 4)), 1U);
  EXPECT_EQ(egress(0, load(kBehindSecond)), 2U);
  EXPECT_EQ(egress(1, load(kBehindSecond)), 2U);
  EXPECT_EQ(egress(1, load(kOutside)), 0U);
  EXPECT_TRUE(unsupported(0, load(kOutside)));
  EXPECT_TRUE(unsupported(0, load(0x8030'0000)));
  EXPECT_TRUE(unsupported(1, load(0x8030'0000)));
  EXPECT_TRUE(unsupported(1, load(kBehindFirst)));
}

TEST_F(IoRouterTest, PrefetchableWindowReachesAbove4GiB) {
  for (const wire::Bdf id : {make_bdf(1, 0, 0), make_bdf(2, 1, 0)}) {
    set(id, 0x24, 0x0010'0010);
    set(id, 0x28, 5);
    set(id, 0x2C, 5);
  }
  EXPECT_EQ(egress(0, load(0x5'0010'0000)), 2U);
  EXPECT_TRUE(unsupported(0, load(0x0'0010'0000)));
}

TEST_F(IoRouterTest, CommandRegisterGatesEachDirection) {
  set(make_bdf(2, 0, 0), 0x04, 0x2);
  EXPECT_TRUE(unsupported(1, load(kOutside)));
  set(make_bdf(2, 1, 0), 0x04, 0x4);
  EXPECT_TRUE(unsupported(0, load(kBehindSecond)));
}

TEST_F(IoRouterTest, CompletionsFollowTheRequestersBus) {
  EXPECT_EQ(egress(1, answer_to(0)), 0U);
  EXPECT_EQ(egress(0, answer_to(5)), 2U);
  EXPECT_EQ(egress(2, answer_to(3)), 1U);
  EXPECT_FALSE(router.route(0, answer_to(9)));
}

TEST_F(IoRouterTest, MessagesFollowTheirRouting) {
  EXPECT_EQ(egress(2, message(0b000)), 0U);
  EXPECT_EQ(egress(0, message(0b010, 3)), 1U);
  EXPECT_FALSE(router.route(1, message(0b100)));
}

TEST_F(IoRouterTest, BroadcastGoesDownAndItsAnswersAreGatheredIntoOne) {
  using enum wire::MessageCode;
  const Tlp turn_off = make_message({}, wire::Routing::kBroadcast, kPmeTurnOff);
  EXPECT_EQ(egress(0, turn_off), IoRouter::kEveryVppb);
  EXPECT_FALSE(router.route(1, turn_off));
  EXPECT_EQ(router.bridge(1).config().read(0x104), 1U << 18U) << "Malformed TLP";

  const Tlp ack = make_message(make_bdf(3, 0, 0), wire::Routing::kGathered, kPmeToAck);
  EXPECT_FALSE(router.route(1, ack));
  EXPECT_FALSE(router.route(1, ack));
  const auto gathered = router.route(2, ack).value();
  EXPECT_EQ(gathered.egress, 0U);
  EXPECT_EQ(gathered.tlp, make_message(make_bdf(1, 0, 0), wire::Routing::kGathered, kPmeToAck));
}

TEST_F(IoRouterTest, ErrorMessagePassesOnlyBridgesThatHaveSerrEnabled) {
  const Tlp fatal =
      make_message(make_bdf(3, 0, 0), wire::Routing::kToRootComplex, wire::MessageCode::kErrFatal);
  for (const wire::Bdf id : {make_bdf(2, 0, 0), make_bdf(1, 0, 0)}) {
    EXPECT_FALSE(router.route(1, fatal));
    set(id, 0x04, 0x106);
    set(id, 0x3C, 1U << 17U);
  }
  EXPECT_EQ(egress(1, fatal), 0U);
}

TEST_F(IoRouterTest, SecondaryBusResetOfACxlLinkNeedsUnmaskSbr) {
  using Ports = std::vector<std::size_t>;
  constexpr std::uint32_t kReset = 1U << 22U;
  const auto pulse = [&](wire::Bdf id) {
    set(id, 0x3C, kReset);
    set(id, 0x3C, 0);
    return router.take_resets();
  };
  EXPECT_EQ(pulse(make_bdf(2, 1, 0)), Ports{});
  set(make_bdf(2, 1, 0), 0x20C, 1);
  EXPECT_EQ(pulse(make_bdf(2, 1, 0)), Ports{2});
  ports[1].set_mode(FakePort::kIo | FakePort::kMem);
  EXPECT_EQ(pulse(make_bdf(2, 0, 0)), Ports{1}) << "CXL 1.1";

  set(make_bdf(1, 0, 0), 0x20C, 1);
  EXPECT_EQ(pulse(make_bdf(1, 0, 0)), (Ports{1, 2}));
  EXPECT_TRUE(unsupported(0, load(kBehindFirst)));
}

TEST_F(IoRouterTest, CommittedDecoderSendsEachWayToThePortOfThatNumber) {
  const auto store = [&](unsigned offset, std::uint32_t value) {
    EXPECT_FALSE(router.route(0, wire::memory_write({}, kUpstreamBar + 0x1200 + offset, std::array{value})));
  };
  constexpr std::uint64_t kBase = std::uint64_t{1} << 32U;
  store(0x14, 1);
  store(0x1C, 1);
  store(0x24, 0x00'09'07'03);
  EXPECT_FALSE(router.decode(Hpa{kBase}));
  store(0x20, 0x221);  // Four ways of 512 bytes.
  EXPECT_EQ(router.decode(Hpa{kBase + 511}), 2U);
  EXPECT_EQ(router.decode(Hpa{kBase + 512}), 1U);
  EXPECT_FALSE(router.decode(Hpa{kBase + 1024})) << "there is no port 9";
  EXPECT_FALSE(router.decode(Hpa{kBase + 1536})) << "port 0 faces up";
  EXPECT_FALSE(router.decode(Hpa{2 * kBase}));
}

}  // namespace
}  // namespace flitlab::sw
