#include "link/port.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "link/port_pair.h"
#include "wire/header256.h"
#include "wire/protocol_id.h"

namespace flitlab::link {
namespace {

using namespace std::chrono_literals;
using enum phy::FlitFormat;
using testing::PortPair;
using wire::Channel;
using Policy = arbmux::Arbiter::Policy;

phy::Offer offer_of(phy::FlitFormat flit) {
  return {.rate = flit == k68 ? phy::Rate::k32 : phy::Rate::k64, .flit = flit};
}

wire::Tlp write_of(std::size_t bytes, std::uint32_t number) {
  return wire::memory_write({}, (std::uint64_t{1} << 32U) + 4096 * std::uint64_t{number},
                            std::vector<std::uint32_t>(bytes / 4, number));
}

/// 256B headers lack Address[5] and ChunkValid, so these leave every field but the tag alone.
wire::Message numbered(Channel channel, std::uint16_t number) {
  wire::Message message{.header = 1, .channel = channel};
  const auto fields = layout(channel);
  const auto tag = std::ranges::find_if(fields, [](const Field& field) {
    return field.name == "tag" || field.name == "cqid" || field.name == "uqid";
  });
  message.set(*tag, number & tag->max());
  if (carries_data(channel)) message.data.fill(static_cast<std::uint8_t>(number));
  return message;
}

std::vector<wire::Message> on(Channel channel, const std::vector<wire::Message>& messages) {
  std::vector<wire::Message> chosen;
  std::ranges::copy_if(messages, std::back_inserter(chosen),
                       [&](const auto& one) { return one.channel == channel; });
  return chosen;
}

class EachFormat : public ::testing::TestWithParam<phy::FlitFormat> {};
INSTANTIATE_TEST_SUITE_P(Port, EachFormat, ::testing::Values(k68, k256, k256LatencyOptimized));

TEST_P(EachFormat, CarriesAllThreeProtocolsInOrderThroughErrorsAndRecoveries) {
  PortPair pair{offer_of(GetParam()), {}, {.ber = 1e-5, .burst_rate = 1e-6, .burst_length = 40}};
  std::vector<wire::Message> sent;
  std::vector<wire::Tlp> tlps;
  Random random{3};
  for (std::uint16_t number = 0; number < 6000; ++number) {
    const auto channel = static_cast<Channel>(random.below(2 * wire::kCreditClasses));
    (direction(channel) == Direction::kDown ? pair.host : pair.device)
        .port.send(sent.emplace_back(numbered(channel, number)));
    if (number % 8 == 0) {
      pair.host.port.send(tlps.emplace_back(write_of(4 + 4 * random.below(64), number)));
      pair.device.port.send(tlps.back());
    }
    if (number % 2000 == 1000) pair.device.port.phy().request_recovery("a test");
    pair.scheduler.run_until(pair.scheduler.now() + 3ns);
  }
  pair.settle();
  for (std::size_t index = 0; index < 2 * wire::kCreditClasses; ++index) {
    const auto channel = static_cast<Channel>(index);
    const PortPair::End& receiver = direction(channel) == Direction::kDown ? pair.device : pair.host;
    EXPECT_TRUE(on(channel, receiver.messages) == on(channel, sent)) << name(channel);
  }
  EXPECT_TRUE(pair.host.tlps == tlps && pair.device.tlps == tlps);
  EXPECT_GT(pair.host.port.counters().replays, 0);
  EXPECT_GE(pair.host.port.phy().recoveries(), 3);
}

/// The share of flits that CXL.io has while both link layers have plenty to send.
double io_share(phy::FlitFormat flit, const Config& config) {
  PortPair pair{offer_of(flit), config};
  double io = 0;
  double all = 0;
  const auto count = [&](PortId port, bool is_io) {
    if (port != PortId{0}) return;
    ++all;
    io += is_io ? 1 : 0;
  };
  pair.events.phy.flits.subscribe([&](const events::FlitSent& sent) {
    count(sent.port, wire::kProtocolOfByte[sent.id[0]] == raw(wire::Protocol::kIo));
  });
  pair.events.phy.flits256.subscribe([&](const events::Flit256Sent& sent) {
    count(sent.port, read_header(sent.flit, sent.layout).type == wire::Protocol::kIo);
  });
  for (std::uint16_t number = 0; number < 2000; ++number) {
    pair.host.port.send(numbered(Channel::kM2sRwd, number));
    pair.host.port.send(write_of(256, number));
  }
  pair.scheduler.run_until(pair.start + 1us);
  return io / all;
}

TEST_P(EachFormat, SharesTheLinkByWeightOrByPriority) {
  EXPECT_NEAR(io_share(GetParam(), {}), 0.5, 0.01);
  EXPECT_NEAR(io_share(GetParam(), {.io_weight = 1, .cachemem_weight = 3}), 0.25, 0.01);
  EXPECT_NEAR(io_share(GetParam(), {.io_weight = 12, .cachemem_weight = 3}), 0.8, 0.01);
  EXPECT_NEAR(io_share(GetParam(), {.arbitration = Policy::kIoFirst}), 1, 0.01);
  EXPECT_NEAR(io_share(GetParam(), {.arbitration = Policy::kCacheMemFirst}), 0, 0.01);
}

TEST_P(EachFormat, BulkWritesOfCxlIoReachThePublishedFigure) {
  PortPair pair{offer_of(GetParam())};
  constexpr std::uint32_t kWrites = 4000;
  for (std::uint32_t number = 0; number < kWrites; ++number) pair.host.port.send(write_of(256, number));
  pair.settle();
  const double figure = GetParam() == k68 ? 54.9 : GetParam() == k256 ? 110.7 : 108.8;
  EXPECT_NEAR(kWrites * 256 / nanoseconds(pair.device.last_tlp - pair.start), figure, figure / 100);
}

Duration one_way(phy::FlitFormat flit, const Config& config) {
  PortPair pair{offer_of(flit), config};
  pair.host.port.send(numbered(Channel::kM2sReq, 1));
  pair.settle();
  return pair.device.last_message - pair.start;
}

TEST_P(EachFormat, TheClockCrossingIsPaidOnEachSide) {
  const Duration added = one_way(GetParam(), {.clock_crossing = 20ns}) - one_way(GetParam(), {});
  EXPECT_NEAR(nanoseconds(added), 40, 2);  // But for the wait for a flit boundary.
}

TEST_P(EachFormat, CxlIoSleepsWhileCacheMemCarriesTraffic) {
  PortPair pair{offer_of(GetParam()), {.power = {.policy = power::Config::Policy::kIdle, .idle = 1us}}};
  EXPECT_EQ(pair.host.port.usage().state, power::WireState::kL1);
  for (std::uint16_t number = 0; number < 100; ++number) {
    pair.host.port.send(numbered(Channel::kM2sReq, number));
    pair.scheduler.run_until(pair.scheduler.now() + 100ns);
  }
  EXPECT_EQ(pair.device.messages.size(), 100);
  const arbmux::ArbMux& arbmux = *pair.host.port.driver().arbmux();
  EXPECT_EQ(arbmux.vlsm(wire::VlsmId::kIo).state(), wire::VlsmState::kL1_0);
  EXPECT_EQ(arbmux.vlsm(wire::VlsmId::kCacheMem).state(), wire::VlsmState::kActive);
}

}  // namespace
}  // namespace flitlab::link
