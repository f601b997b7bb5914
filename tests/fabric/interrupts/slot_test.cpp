#include "fabric/interrupts/driver.h"

namespace flitlab::testing {
namespace {

/// Drives the slots as Linux does: with interrupts for the button and the link, but not for presence.
struct LinuxSlots : ::testing::Test {
  static constexpr unsigned kEnables = 0x1021;
  static constexpr unsigned kPowerOff = 0x400;
  static constexpr unsigned kLit = 0x100;
  static constexpr unsigned kBlinks = 0x200;
  static constexpr unsigned kDark = 0x300;
  // Slot Status.
  static constexpr unsigned kButton = 0x001;
  static constexpr unsigned kPresenceChanged = 0x008;
  static constexpr unsigned kPresent = 0x040;
  static constexpr unsigned kLinkChanged = 0x100;

  LinuxSlots() {
    for (unsigned index = 0; index < 3; ++index) {
      take_status(index);
      control(index, index < 2 ? kLit : kLit | kPowerOff);
    }
  }

  void control(unsigned index, unsigned value) { driver.write(vppb(index), slot, kEnables | value, 2); }
  unsigned take_status(unsigned index) {
    const unsigned status = driver.read(vppb(index), slot) >> 16U;
    driver.write(vppb(index), slot + 2, status, 2);
    return status;
  }
  /// The status with which that slot interrupts, or 0.
  unsigned event(unsigned index) {
    const std::vector<unsigned> interrupts = driver.interrupts();
    if (interrupts.empty()) return 0;
    EXPECT_THAT(interrupts, ElementsAre(vppb(index)));
    return take_status(index);
  }
  void power_on(unsigned index) {
    control(index, kLit);
    EXPECT_EQ(event(index), kPresent | kLinkChanged);
    EXPECT_EQ(driver.read(device(index), 0x08) >> 8U, 0x05'02'10);
  }
  void unbind(cci::Unbind::Option option) { driver.order(cci::kUnbind, cci::Unbind{0, 0, option}); }
  void bind() { driver.order(cci::kBind, cci::Bind{0, 0, 1, cci::Bind::kWholePort}); }

  Driver driver;
  unsigned slot = driver.capability(vppb(0), 0x10) + 0x18;
};

TEST_F(LinuxSlots, ABindToASlotWithoutPowerPressesTheButton) {
  driver.order(cci::kBind, cci::Bind{0, 2, 2, 0});
  EXPECT_EQ(event(2), kPresent | kPresenceChanged | kButton);
  power_on(2);
}

TEST_F(LinuxSlots, AHostThatHearsOfPresenceGetsNoButton) {
  control(2, kDark | kPowerOff | 0x8U);
  driver.order(cci::kBind, cci::Bind{0, 2, 2, 0});
  EXPECT_EQ(event(2), kPresent | kPresenceChanged);
}

TEST_F(LinuxSlots, AfterAManagedRemovalTheButtonWaitsForTheIndicator) {
  unbind(cci::Unbind::Option::kManaged);
  EXPECT_EQ(event(0), kPresent | kButton);
  EXPECT_EQ(event(0), 0);
  EXPECT_GT(driver.system().scheduler.next() - driver.system().scheduler.now(),
            std::chrono::milliseconds{700})
      << "no timer ticks while the host takes its time";
  control(0, kBlinks | kPowerOff);
  EXPECT_EQ(event(0), kPresenceChanged | kLinkChanged);
  EXPECT_FALSE(driver.manager().background().running());
  bind();
  EXPECT_EQ(event(0), 0);
  take_status(0);
  control(0, kDark | kPowerOff);
  EXPECT_EQ(event(0), kPresent | kPresenceChanged | kButton);
  power_on(0);
}

TEST_F(LinuxSlots, AfterASurpriseThatIsOverABindPressesTheButton) {
  unbind(cci::Unbind::Option::kSurprise);
  EXPECT_EQ(event(0), kPresenceChanged | kLinkChanged);
  control(0, kDark | kPowerOff);
  bind();
  EXPECT_EQ(event(0), kPresent | kPresenceChanged | kButton);
  power_on(0);
}

/// Linux would add the device by itself, and take the button for an order to remove it.
TEST_F(LinuxSlots, InTheMidstOfASurpriseABindDoesNot) {
  unbind(cci::Unbind::Option::kSurprise);
  EXPECT_EQ(event(0), kPresenceChanged | kLinkChanged);
  control(0, kLit | kPowerOff);
  bind();
  EXPECT_EQ(event(0), 0);
  control(0, kDark | kPowerOff);
  EXPECT_EQ(event(0), 0);
  EXPECT_EQ(take_status(0), kPresent | kPresenceChanged);
  power_on(0);
}

}  // namespace
}  // namespace flitlab::testing
