#include "fabric/interrupts/driver.h"

namespace flitlab::testing {
namespace {

struct RootErrors : ::testing::Test {
  static constexpr unsigned kCommand = 0x12C;
  static constexpr unsigned kStatus = 0x130;
  static constexpr unsigned kSource = 0x134;
  static constexpr std::uint32_t kBadTlp = 6;
  static constexpr std::uint32_t kCompleterAbort = 1U << 31U | 15U;
  static constexpr std::uint32_t kMalformedTlp = 1U << 31U | 18U;

  /// Instance 0 is the upstream port.
  std::vector<unsigned> inject(std::uint8_t instance, std::uint32_t error) {
    driver.order(cci::kGenerateAer,
                 cci::GenerateAer{.vppb = instance, .error = error, .header = {1, 2, 3, 4}});
    return driver.interrupts();
  }

  Driver driver;
};

TEST_F(RootErrors, AnInjectedErrorInterruptsAndNamesItsSource) {
  driver.write(kRootPort, kCommand, 0b111);
  EXPECT_THAT(inject(2, kCompleterAbort), ElementsAre(kRootPort));
  EXPECT_EQ(driver.read(kRootPort, kStatus), 0x24);
  EXPECT_EQ(driver.read(kRootPort, kSource) >> 16U, vppb(1));
  EXPECT_EQ(driver.read(vppb(1), 0x104), 1U << 15U);
  EXPECT_EQ(driver.read(vppb(1), 0x128), 4);
}

TEST_F(RootErrors, TheNextInterruptWaitsUntilTheStatusIsCleared) {
  driver.write(kRootPort, kCommand, 0b111);
  EXPECT_THAT(inject(0, kBadTlp), ElementsAre(kRootPort));
  EXPECT_THAT(inject(1, kBadTlp), IsEmpty());
  driver.write(kRootPort, kStatus, driver.read(kRootPort, kStatus));
  EXPECT_THAT(inject(2, kBadTlp), ElementsAre(kRootPort));
}

TEST_F(RootErrors, EachSeverityHasItsEnable) {
  unsigned enable = 1;
  for (const std::uint32_t error : {kBadTlp, kCompleterAbort, kMalformedTlp}) {
    driver.write(kRootPort, kCommand, 0b111U ^ enable);
    EXPECT_THAT(inject(1, error), IsEmpty());
    driver.write(kRootPort, kCommand, enable);
    EXPECT_THAT(driver.interrupts(), ElementsAre(kRootPort));
    driver.write(kRootPort, kStatus, 0x7F);
    enable *= 2;
  }
}

TEST_F(RootErrors, ALogicalDevicesOwnErrorReachesTheRoot) {
  driver.write(kRootPort, kCommand, 0b111);
  driver.write(device(1), 0x108, 0);
  driver.system().devices[1]->io().raise_internal_error(1);
  EXPECT_THAT(driver.interrupts(), ElementsAre(kRootPort));
  EXPECT_EQ(driver.read(kRootPort, kSource) >> 16U, device(1));
}

}  // namespace
}  // namespace flitlab::testing
