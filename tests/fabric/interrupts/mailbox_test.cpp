#include "fabric/interrupts/driver.h"
#include "support/hex.h"

namespace flitlab::testing {
namespace {

constexpr unsigned kIdentify = 0x4000;
constexpr unsigned kSanitize = 0x4400;

/// Each logs an informational event.
void inject_poison(Driver& driver, unsigned index, std::uint64_t line) {
  EXPECT_EQ(driver.command(index, 0x4301, wire::pack(line * 64)), 0);
}

TEST(DeviceInterrupts, EachLogicalDeviceHasItsOwnSerialNumber) {
  Driver driver;
  const auto serial = [&](unsigned id) {
    const unsigned at = driver.extended(id, 0x03);
    return std::pair{driver.read(id, at + 8), driver.read(id, at + 4)};
  };
  EXPECT_EQ(serial(device(0)), std::pair(0U, 1U));
  EXPECT_EQ(serial(device(1)), std::pair(1U, 2U));
}

TEST(DeviceInterrupts, TheDoorbellInterruptsOnlyWhenAskedTo) {
  Driver driver;
  for (const unsigned index : {0U, 1U}) {
    EXPECT_EQ(driver.load(index, 0) >> 5U & 0x3FU, 0b11) << "both interrupts, on vector 0";
    EXPECT_EQ(driver.command(index, kIdentify), 0);
    EXPECT_THAT(driver.interrupts(), IsEmpty());
    EXPECT_EQ(driver.command(index, kIdentify, {}, 0b011), 0);
    EXPECT_THAT(driver.interrupts(), ElementsAre(device(index)));
  }
}

TEST(DeviceInterrupts, NeedMsiEnableAndBusMasterEnable) {
  Driver driver;
  driver.write(device(0), driver.capability(device(0), 0x05) + 2, 0, 2);
  driver.write(device(1), 0x04, 0x2, 2);
  for (const unsigned index : {0U, 1U}) EXPECT_EQ(driver.command(index, kIdentify, {}, 0b011), 0);
  EXPECT_THAT(driver.interrupts(), IsEmpty());
}

TEST(DeviceInterrupts, ABackgroundCommandInterruptsAtItsEnd) {
  Driver driver;
  EXPECT_EQ(driver.command(0, kIdentify, {}, 0b101), 0);
  EXPECT_EQ(driver.command(0, kSanitize), 1);
  EXPECT_THAT(driver.interrupts(), IsEmpty());
  EXPECT_EQ(driver.command(0, kSanitize, {}, 0b101), 1);
  EXPECT_THAT(driver.interrupts(), ElementsAre(device(0)));
  EXPECT_EQ(driver.load(0, 0x18), 100U << 16U | kSanitize);
}

TEST(DeviceInterrupts, AnEventLogInterruptsWhenItStopsBeingEmpty) {
  Driver driver;
  EXPECT_EQ(driver.command(1, 0x0103, from_hex("01 00 00 00")), 0);
  inject_poison(driver, 1, 1);
  EXPECT_THAT(driver.interrupts(), ElementsAre(device(1)));
  inject_poison(driver, 1, 2);
  EXPECT_THAT(driver.interrupts(), IsEmpty());
  EXPECT_EQ(driver.command(1, 0x0101, from_hex("00 00 02 000000 0100 0200")), 0);
  inject_poison(driver, 1, 3);
  EXPECT_THAT(driver.interrupts(), ElementsAre(device(1)));
}

TEST(DeviceInterrupts, AnEventLogWithAnotherPolicySendsNoMsi) {
  Driver driver;
  EXPECT_EQ(driver.command(0, 0x0103, from_hex("00 01 01 01")), 0);
  EXPECT_EQ(driver.command(1, 0x0103, from_hex("02 01 01 01")), 0);
  for (const unsigned index : {0U, 1U}) inject_poison(driver, index, 1);
  EXPECT_THAT(driver.interrupts(), IsEmpty());
}

}  // namespace
}  // namespace flitlab::testing
