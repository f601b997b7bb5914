#include <gmock/gmock.h>

#include <algorithm>

#include "device/bench.h"
#include "device/qos/load_meter.h"

namespace flitlab::device {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr unsigned kFm = wire::kFmLd;

/// Four logical devices of 4 GiB, each mapped at address 0.
struct Mld : ::testing::Test {
  explicit Mld(phy::FlitFormat flit = phy::FlitFormat::k68) : bench{{.logical_devices = 4}, true, flit} {
    for (unsigned ld = 0; ld < 4; ++ld) as(ld).enable();
  }
  Bench& as(unsigned ld) {
    bench.ld = ld;
    return bench;
  }
  void post_reads(unsigned ld, std::uint16_t count) {
    for (std::uint16_t tag = 0; tag < count; ++tag) as(ld).post(wire::mem_rd(Hpa{kLineBytes * tag}, tag));
  }
  [[nodiscard]] std::ptrdiff_t responses(unsigned ld, std::optional<DevLoad> load = {}) const {
    return std::ranges::count_if(bench.responses, [&](const wire::Message& response) {
      return response.get(wire::s2m_drs::kLdId) == ld &&
             (!load || response.get(wire::s2m_drs::kDevLoad) == raw(*load));
    });
  }

  Bench bench;
};

TEST(MldEndpoint, AnswersBeforeEnumerationAndKeepsAHostToItsOwnLd) {
  Bench bench{{.logical_devices = 4}};
  bench.ld = kFm;
  EXPECT_THAT(bench.output(0x5400), ElementsAre(0, 0, 0, 0, 4, 0, 0, 0, 4, 0, 1));
  bench.ld = 2;
  EXPECT_EQ(bench.ask<cci::Identity>(0x0001).serial, 0x2'0000'0007U);
  EXPECT_EQ(bench.code(0x5400), Code::kUnsupported);
  EXPECT_EQ(bench.code(0x5300), Code::kUnsupported);
  EXPECT_EQ(bench.device.endpoint(), nullptr);
  EXPECT_EQ(bench.device.interfaces().size(), 5);
}

TEST(MldEndpoint, OnAnSldLinkHasAllTheCapacityAndOutOfBandIsTheMld) {
  Bench bench{{.logical_devices = 4, .mgmt = {.eid = 20}}, /*takes_mld=*/false};
  EXPECT_EQ(bench.ask<cci::MemoryIdentity>(0x4000).total, 64);
  EXPECT_EQ(bench.code(0x5400), Code::kUnsupported);
  EXPECT_EQ(bench.device.endpoint()->eid(), 20);
  EXPECT_TRUE(bench.device.endpoint()->component().cci().offers(cci::kGetLdInfo, cci::over::kMessage));
}

TEST_F(Mld, TunnelPassesTheInnerCodeAndRefusesOtherTargets) {
  EXPECT_EQ(as(kFm).tunnel(3, 0x4000).payload.at(0x10), 16);
  EXPECT_EQ(bench.tunnel(3, 0x5400).code, Code::kUnsupported);
  EXPECT_EQ(bench.tunnel(3, 0x4102, wire::pack(cci::GetLsa{0, 992})).payload.size(), 992);
  EXPECT_EQ(bench.tunnel(3, 0x4102, wire::pack(cci::GetLsa{0, 993})).code, Code::kInvalidInput);

  const Bytes request = encode(cci::Message{.opcode = 0x4000});
  const Bytes response = encode(cci::Message{.category = cci::Category::kResponse});
  for (const cci::Tunnel& wrong : {cci::Tunnel{.id = 4, .request = request},
                                   cci::Tunnel{.target = cci::Tunnel::Target::kLdPool, .request = request},
                                   cci::Tunnel{.request = response}, cci::Tunnel{}})
    EXPECT_EQ(bench.code(0x5300, wrong), Code::kInvalidInput);
}

TEST_F(Mld, SanitizeOfOneLdLeavesTheOthers) {
  as(1).write(0, kSecret);
  as(2).write(0, kSecret);
  EXPECT_EQ(as(kFm).tunnel(1, 0x4400).code, Code::kBackgroundStarted);
  bench.settle();
  EXPECT_EQ(bench.tunnel(1, 0x0002).payload.at(0), 200);
  EXPECT_EQ(as(1).read(0), Line{});
  EXPECT_EQ(as(2).read(0), kSecret);
}

TEST_F(Mld, CapacityThatChangesHandsIsClearedAndOtherLdsGoOn) {
  constexpr std::uint64_t k4GiB = std::uint64_t{4} << 30U;
  for (unsigned ld = 0; ld < 4; ++ld) as(ld).write(0, kSecret);
  const Bytes change = wire::pack(cci::SetLdAllocations{1, {{32}, {0}, {16}}});
  EXPECT_EQ(as(kFm).output(0x5402, change), change);
  const auto allocations = bench.ask<cci::LdAllocations>(0x5401, cci::GetLdAllocations{1, 16});
  ASSERT_EQ(allocations.list.size(), 3);
  EXPECT_EQ(allocations.list[0].range1, 32);
  EXPECT_EQ(allocations.list[1].range1, 0);

  EXPECT_EQ(as(2).config_read(Bench::kDvsec + 0x18), 0);
  EXPECT_EQ(bench.by_mailbox(0x4301, std::uint64_t{0}), Code::kInvalidPhysicalAddress);
  EXPECT_EQ(as(1).config_read(Bench::kDvsec + 0x18), 2) << "8 GiB";
  EXPECT_EQ(bench.ask<cci::PartitionInfo>(0x4100).active_volatile, 32);
  bench.enable();
  EXPECT_EQ(bench.read(0), Line{});
  EXPECT_EQ(bench.read(k4GiB), Line{});
  bench.write(k4GiB, {9});
  EXPECT_EQ(as(0).read(0), kSecret);
  EXPECT_EQ(as(3).read(0), kSecret);
}

TEST_F(Mld, AnAllocationThatCannotBeMetChangesNothing) {
  constexpr std::uint64_t kHalfOfAll = std::uint64_t{1} << 63U;
  using Set = cci::SetLdAllocations;
  for (const Set& wrong : {Set{0, {{8}, {25}}}, Set{0, {{kHalfOfAll}, {kHalfOfAll}}}, Set{0, {{8, 8}}}, Set{},
                           Set{3, {{1}, {1}}}})
    EXPECT_EQ(as(kFm).code(0x5402, wrong), Code::kInvalidInput);
  EXPECT_THAT(bench.reason, HasSubstr("there is no LD 4"));
  EXPECT_EQ(bench.ask<cci::LdAllocations>(0x5401, cci::GetLdAllocations{0, 1}).list.at(0).range1, 16);
}

TEST_F(Mld, QosSettingsAreCheckedAndReadBack) {
  EXPECT_THAT(as(kFm).output(0x5403), ElementsAre(0, 10, 25, 8, 0, 0, 64));
  for (const cci::QosControl& wrong :
       {cci::QosControl{.telemetry = 2}, cci::QosControl{.moderate_percent = 0},
        cci::QosControl{.severe_percent = 101}, cci::QosControl{.sample_interval = 16}})
    EXPECT_EQ(bench.code(0x5404, wrong), Code::kInvalidInput);
  EXPECT_THAT(bench.output(0x5407, Bytes{2, 1, 50, 60}), ElementsAre(2, 1, 50, 60));
  EXPECT_THAT(bench.output(0x5406, Bytes{16, 0}), ElementsAre(4, 0, 0, 50, 60, 0));
  EXPECT_THAT(bench.output(0x5408, Bytes{1, 1}), ElementsAre(1, 1, 0));
  EXPECT_EQ(bench.code(0x5409, Bytes{2, 3, 1, 1}), Code::kInvalidInput);
  EXPECT_EQ(bench.code(0x5408, Bytes{1, 4}), Code::kInvalidInput);
}

TEST_F(Mld, DevLoadIsWorstForTheLdOverItsAllocation) {
  as(kFm).output(0x5407, cci::QosFractions{0, {128, 128}});
  post_reads(0, 1);
  bench.settle();
  EXPECT_EQ(responses(0, DevLoad::kLight), 1);
  bench.responses.clear();
  as(kFm).output(0x5407, cci::QosFractions{0, {32, 96, 128}});
  for (int round = 0; round < 20; ++round) {
    post_reads(0, 50);
    post_reads(1, 50);
  }
  bench.settle();
  EXPECT_GT(responses(0, DevLoad::kSevere), 0);
  EXPECT_EQ(responses(1, DevLoad::kSevere), 0);
  EXPECT_GT(responses(1, DevLoad::kModerate), 0);
}

TEST_F(Mld, ALimitedBacklogHoldsUpNobodyAndGoesWithTheLimit) {
  as(kFm).output(0x5409, cci::QosFractions{0, {1, 255}});
  bench.output(0x5404, cci::QosControl{.req_cmp_basis = 650});
  post_reads(0, 1000);
  post_reads(1, 100);
  bench.run_for(2us);
  EXPECT_EQ(responses(1), 100);
  EXPECT_LT(responses(0), 20);
  EXPECT_EQ(responses(0, DevLoad::kModerate), responses(0));
  as(kFm).output(0x5404, cci::QosControl{});
  bench.run_for(2us);
  EXPECT_EQ(responses(0), 1000);
}

TEST_F(Mld, WritesThatWaitAtAResetNeverLand) {
  as(kFm).output(0x5404, cci::QosControl{.req_cmp_basis = 1});
  for (std::uint16_t tag = 0; tag < 50; ++tag) as(1).post(wire::mem_wr(Hpa{kLineBytes * tag}, tag, kSecret));
  bench.run_for(1us);
  as(kFm).config_write(0x248 + 0x0C, 0b10);
  as(1).enable();
  bench.settle();
  EXPECT_EQ(bench.responses.size(), 50);
  EXPECT_EQ(bench.read(std::uint64_t{64} * 49), Line{});
}

struct MldBackpressure : Mld, ::testing::WithParamInterface<phy::FlitFormat> {
  MldBackpressure() : Mld{GetParam()} {}
};

TEST_P(MldBackpressure, IsSampledFromTheCreditsAndStopsNoClock) {
  const auto percent = [&] { return as(kFm).output(0x5405).at(0); };
  as(kFm).output(0x5404, cci::QosControl{.telemetry = 1});
  post_reads(0, 500);
  bench.run_for(500ns);
  EXPECT_EQ(percent(), 0) << "busy, but with credits";
  bench.settle();

  bench.responses.clear();
  bench.returns_credits = false;
  post_reads(0, 1100);
  bench.settle();
  EXPECT_EQ(percent(), 100);

  bench.returns_credits = true;
  for (const wire::Message& held : std::exchange(bench.responses, {})) bench.port.release(held.channel);
  bench.run_for(200ns);
  EXPECT_THAT(percent(), ::testing::AllOf(::testing::Gt(30), ::testing::Lt(90)));
  bench.settle();
  EXPECT_GT(responses(0, DevLoad::kSevere), 0);
  bench.run_for(1us);
  EXPECT_EQ(percent(), 0);
}

INSTANTIATE_TEST_SUITE_P(Flits, MldBackpressure,
                         ::testing::Values(phy::FlitFormat::k68, phy::FlitFormat::k256));

}  // namespace
}  // namespace flitlab::device
