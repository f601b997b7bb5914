#include <gmock/gmock.h>

#include "device/bench.h"

namespace flitlab::device {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr cci::MediaRange kAllMedia{0, (std::uint64_t{16} << 30U) / 64};

Bytes slice(std::span<const std::uint8_t> bytes, std::size_t from, std::size_t size) {
  return {bytes.subspan(from).begin(), bytes.subspan(from + size).begin()};
}

/// Follows the More flag.
template <typename List, typename In>
std::vector<std::uint64_t> all_records(Bench& bench, std::uint16_t opcode, const In& input) {
  std::vector<std::uint64_t> addresses;
  for (List list{.flags = List::kMore}; (list.flags & List::kMore) != 0;) {
    list = bench.ask<List>(opcode, input);
    for (const cci::MediaError& record : list.records) addresses.push_back(record.address);
  }
  return addresses;
}
std::vector<std::uint64_t> poison_list(Bench& bench, cci::MediaRange range = kAllMedia) {
  return all_records<cci::PoisonList>(bench, 0x4300, range);
}

TEST(MemoryCommands, IdentifyHasTheLayoutOfTheStandard) {
  Bench bench{{.mgmt = {.persistence = Persistence::kPersistent, .label_storage = 0x1000}}};
  const Bytes identity = bench.output(0x4000);
  ASSERT_EQ(identity.size(), 0x45);
  EXPECT_EQ(slice(identity, 0, 16), slice(bench.output(0x0200), 0x10, 16)) << "the revision in slot 1";
  EXPECT_EQ(identity[0x10], 64);
  EXPECT_EQ(identity[0x18], 0);
  EXPECT_EQ(identity[0x20], 64);
  EXPECT_EQ(identity[0x28], 0);
  EXPECT_THAT(slice(identity, 0x30, 17),
              ElementsAre(64, 0, 64, 0, 64, 0, 64, 0, 0, 0x10, 0, 0, 0, 1, 0, 128, 0));
  EXPECT_EQ(bench.code(0x4101, cci::SetPartitionInfo{}), Code::kUnsupported);
}

TEST(MemoryCommands, SetsThatAreNotOfferedAreUnsupported) {
  Bench bench;
  for (const std::uint16_t opcode :
       std::to_array<std::uint16_t>({0x4500, 0x4600, 0x4800, 0x5300, 0x5400, 0x5500}))
    EXPECT_EQ(bench.code(opcode), Code::kUnsupported) << opcode;
}

TEST(MemoryCommands, AType2DeviceHasThemToo) {
  Bench bench{{.type = 2}};
  EXPECT_EQ(bench.ask<cci::MemoryIdentity>(0x4000).total, 64);
}

TEST(Partition, ChangesAtTheNextResetOrAtOnceAndLosesTheData) {
  Bench bench;
  const auto info = [&] { return bench.ask<std::array<std::uint64_t, 4>>(0x4100); };
  bench.enable();
  bench.write(0, kSecret);
  bench.output(0x4101, cci::SetPartitionInfo{24});
  EXPECT_THAT(info(), ElementsAre(64, 0, 24, 40));
  EXPECT_EQ(bench.read(0), kSecret);
  bench.drop_link();
  bench.enable();
  EXPECT_THAT(info(), ElementsAre(24, 40, 0, 0));
  EXPECT_EQ(bench.read(0), Line{});
  bench.output(0x4101, cci::SetPartitionInfo{0, 1});
  EXPECT_THAT(info(), ElementsAre(0, 64, 0, 0));
  EXPECT_EQ(bench.code(0x4101, cci::SetPartitionInfo{65}), Code::kInvalidInput);
  EXPECT_THAT(bench.reason, HasSubstr("the device has 64"));
}

TEST(Labels, KeepWhatIsWrittenInsideTheArea) {
  Bench bench{{.mgmt = {.label_storage = 4096}}};
  bench.output(0x4103, Bytes{100, 0, 0, 0, 0, 0, 0, 0, 7, 8});
  bench.drop_link();
  EXPECT_THAT(bench.output(0x4102, Bytes{99, 0, 0, 0, 4, 0, 0, 0}), ElementsAre(0, 7, 8, 0));
  EXPECT_EQ(bench.code(0x4103, cci::SetLsa{4094, {1, 2}}), Code::kSuccess);
  EXPECT_EQ(bench.code(0x4103, cci::SetLsa{4095, {1, 2}}), Code::kInvalidInput);
  EXPECT_EQ(bench.code(0x4102, cci::GetLsa{0xFFFF'FFFF, 2}), Code::kInvalidInput);
  EXPECT_EQ(bench.code(0x4102, cci::GetLsa{0, 1008}), Code::kSuccess);
  EXPECT_EQ(bench.code(0x4102, cci::GetLsa{0, 1009}), Code::kInvalidInput) << "a switch must wrap the answer";
}

TEST(Health, AThresholdThatIsAlreadyMetLogsAWarning) {
  Bench bench{{.mgmt = {.temperature = 60}}};
  EXPECT_THAT(bench.output(0x4200), ElementsAre(0, 0, 0, 0, 60, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  bench.output(0x4202, Bytes{2, 2, 0, 0, 60, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_THAT(bench.output(0x4201), ElementsAre(7, 7, 90, 75, 85, 0, 0, 0, 60, 0, 5, 0, 0, 0, 0, 0));
  const auto warnings = bench.log(cci::Severity::kWarning);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_EQ(warnings[0].type[0], 0xFE);
  EXPECT_THAT(slice(warnings[0].data, 0, 6), ElementsAre(3, 0, 0, 0b0100, 0, 60));

  bench.output(0x4202, cci::SetAlertConfig{.valid = 2});
  EXPECT_EQ(bench.ask<cci::HealthInfo>(0x4200).additional_status, 0);
  EXPECT_EQ(bench.log(cci::Severity::kInformational).size(), 1);
  EXPECT_EQ(bench.code(0x4202, cci::SetAlertConfig{.valid = 2, .enable = 2, .over_warning = 85}),
            Code::kInvalidInput);
}

TEST(Health, AResetWhileDirtyIsCounted) {
  Bench bench;
  EXPECT_EQ(bench.code(0x4204, Bytes{1}), Code::kUnsupportedMailboxOrCci);
  EXPECT_EQ(bench.code(0x4301, Bytes(8)), Code::kUnsupportedMailboxOrCci);
  ASSERT_EQ(bench.by_mailbox(0x4204, Bytes{1}), Code::kSuccess);
  EXPECT_THAT(bench.output(0x4203), ElementsAre(1));
  bench.drop_link();
  bench.drop_link();
  EXPECT_THAT(bench.output(0x4203), ElementsAre(0));
  EXPECT_EQ(bench.ask<cci::HealthInfo>(0x4200).dirty_shutdowns, 1);
}

TEST(Poison, InjectedReachesAReadUntilItIsCleared) {
  Bench bench;
  bench.enable();
  ASSERT_EQ(bench.by_mailbox(0x4301, std::uint64_t{0x1040}), Code::kSuccess);
  EXPECT_EQ(bench.read(0x1040), std::nullopt);
  EXPECT_EQ(bench.read(0x1000), Line{});
  const Bytes list = bench.output(0x4300, kAllMedia);
  ASSERT_EQ(list.size(), 0x30);
  EXPECT_EQ(list[0x0A], 1);
  EXPECT_THAT(slice(list, 0x20, 9), ElementsAre(0x43, 0x10, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_THAT(poison_list(bench, {0x1000, 1}), IsEmpty());
  const auto events = bench.log(cci::Severity::kInformational);
  ASSERT_EQ(events.size(), 1);
  EXPECT_THAT(slice(events[0].data, 0, 11), ElementsAre(0x41, 0x10, 0, 0, 0, 0, 0, 0, 1, 0, 4));

  bench.output(0x4302, cci::ClearPoison{0x1040, kSecret});
  EXPECT_EQ(bench.read(0x1040), kSecret);
  EXPECT_THAT(poison_list(bench), IsEmpty());
}

TEST(Poison, AHostsIsListedAndOutlastsAResetWhileInjectedDoesNot) {
  Bench bench;
  bench.enable();
  bench.write(0x80, kSecret, /*poison=*/true);
  ASSERT_EQ(bench.by_mailbox(0x4301, std::uint64_t{0x80}), Code::kSuccess);
  ASSERT_EQ(bench.by_mailbox(0x4301, std::uint64_t{0xC0}), Code::kSuccess);
  EXPECT_THAT(poison_list(bench), ElementsAre(0x81, 0xC3));
  EXPECT_EQ(bench.log(cci::Severity::kWarning).size(), 1);
  bench.drop_link();
  bench.enable();
  EXPECT_THAT(poison_list(bench), ElementsAre(0x81));
  EXPECT_EQ(bench.read(0xC0), Line{});
  bench.write(0x80, kSecret);
  EXPECT_THAT(poison_list(bench), IsEmpty());
}

TEST(Poison, InjectionHasALimitAndStaysInsideTheCapacity) {
  Bench bench;
  for (std::uint64_t line = 0; line < 128; ++line)
    ASSERT_EQ(bench.by_mailbox(0x4301, 64 * line), Code::kSuccess);
  EXPECT_EQ(bench.by_mailbox(0x4301, std::uint64_t{64} * 128), Code::kInjectPoisonLimitReached);
  EXPECT_EQ(bench.by_mailbox(0x4301, 64 * kAllMedia.lines), Code::kInvalidPhysicalAddress);
  EXPECT_EQ(bench.code(0x4300, cci::MediaRange{64, ~std::uint64_t{0}}), Code::kInvalidPhysicalAddress);
  EXPECT_EQ(bench.code(0x4300, cci::MediaRange{64 * kAllMedia.lines, 0}), Code::kInvalidPhysicalAddress);
  EXPECT_EQ(bench.code(0x4300, cci::MediaRange{64, 0}), Code::kInvalidInput);
}

TEST(Poison, AnOverflowedListIsRebuiltByAScanOfAllTheMedia) {
  Bench bench;
  const auto overflowed = [&] { return (bench.output(0x4300, cci::MediaRange{0, 1})[0] & 2U) != 0; };
  const auto scan = [&](cci::MediaRange range) {
    EXPECT_EQ(bench.code(0x4304, cci::ScanMedia{range}), Code::kBackgroundStarted);
    bench.settle();
    return all_records<cci::ScanResults>(bench, 0x4305, wire::NoPayload{});
  };
  bench.enable();
  EXPECT_EQ(bench.code(0x4305), Code::kUnsupported);
  for (std::uint64_t line = 0; line < 260; ++line) bench.write(64 * line, {}, /*poison=*/true);
  EXPECT_EQ(poison_list(bench).size(), 256);
  EXPECT_TRUE(overflowed());

  EXPECT_EQ(scan(kAllMedia).size(), 256);
  const auto stopped = bench.ask<cci::ScanResults>(0x4305);
  EXPECT_EQ(stopped.flags, 2);
  EXPECT_THAT(scan(stopped.restart), ElementsAre(0x4001, 0x4041, 0x4081, 0x40C1));

  for (std::uint64_t line = 0; line < 258; ++line) bench.write(64 * line, {});
  EXPECT_TRUE(overflowed());
  scan(kAllMedia);
  EXPECT_FALSE(overflowed());
  EXPECT_THAT(poison_list(bench), ElementsAre(0x4081, 0x40C1));
}

TEST(Poison, AScanShowsWhileItRunsAndCanBeAborted) {
  Bench bench{{.mgmt = {.sanitize_time = 8ms}}};
  EXPECT_EQ(bench.ask<std::uint32_t>(0x4303, cci::MediaRange{0, kAllMedia.lines / 2}), 4);
  EXPECT_EQ(bench.code(0x4304, cci::ScanMedia{kAllMedia}), Code::kBackgroundStarted);
  EXPECT_EQ(bench.code(0x4305), Code::kBusy);
  EXPECT_EQ(bench.output(0x4300, kAllMedia)[0], 4);
  bench.output(0x0005);
  EXPECT_EQ(bench.ask<cci::BackgroundStatus>(0x0002).code, Code::kAborted);
  EXPECT_EQ(bench.output(0x4300, kAllMedia)[0], 0);
}

TEST(Sanitize, DisablesTheMediaForItsTimeAndLeavesNothing) {
  Bench bench{{.mgmt = {.sanitize_time = 20us}}};
  bench.enable();
  bench.write(0, kSecret);
  bench.write(64, kSecret, /*poison=*/true);
  bench.output(0x4103, cci::SetLsa{0, {9}});
  EXPECT_EQ(bench.code(0x4400), Code::kBackgroundStarted);
  bench.run_for(10us);
  const auto midway = bench.ask<cci::BackgroundStatus>(0x0002);
  EXPECT_TRUE(midway.running());
  EXPECT_EQ(midway.percent(), 50);
  EXPECT_EQ(bench.code(0x4400), Code::kBusy);
  EXPECT_EQ(bench.code(0x4102, cci::GetLsa{0, 1}), Code::kMediaDisabled);
  bench.write(128, kSecret);
  bench.run_for(10us);

  EXPECT_THAT(bench.output(0x0002), ElementsAre(200, 0, 0x00, 0x44, 0, 0, 0, 0));
  for (const std::uint64_t address : {0U, 64U, 128U}) EXPECT_EQ(bench.read(address), Line{});
  EXPECT_THAT(bench.output(0x4102, cci::GetLsa{0, 1}), ElementsAre(0));
  EXPECT_THAT(poison_list(bench), IsEmpty());
  EXPECT_THAT(bench.log(cci::Severity::kWarning), IsEmpty());
  EXPECT_EQ(bench.device.memory().store().lines_written(), 0);
}

TEST(Sanitize, OutlastsAWriteThatSlowMediaHaveBegun) {
  Bench bench{{.latency = 50us}};
  bench.enable();
  bench.post(wire::mem_wr(Hpa{0}, 0, kSecret));
  EXPECT_EQ(bench.code(0x4400), Code::kBackgroundStarted);
  bench.settle();
  EXPECT_EQ(bench.read(0), Line{});
}

TEST(Sanitize, CutShortByAResetLeavesTheMediaDisabled) {
  Bench bench{{.mgmt = {.sanitize_time = 10s}}};
  EXPECT_EQ(bench.code(0x4400), Code::kBackgroundStarted);
  bench.drop_link();
  EXPECT_EQ(bench.code(0x4401), Code::kMediaDisabled);
  EXPECT_EQ(bench.code(0x4400), Code::kBackgroundStarted);
  bench.settle();
  EXPECT_EQ(bench.code(0x4401), Code::kSuccess);
}

TEST(SecureErase, TakesTheDataAndLeavesTheLabels) {
  Bench bench;
  bench.enable();
  bench.write(0, kSecret);
  bench.output(0x4103, cci::SetLsa{0, {9}});
  bench.output(0x4401);
  EXPECT_EQ(bench.read(0), Line{});
  EXPECT_THAT(bench.output(0x4102, cci::GetLsa{0, 1}), ElementsAre(9));
}

}  // namespace
}  // namespace flitlab::device
