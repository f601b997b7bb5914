#include "host/guest/agent.h"

#include <gmock/gmock.h>

#include <array>

#include "fabric/checkers.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "regs/bar_space.h"
#include "regs/pci.h"

namespace flitlab::host {
namespace {

namespace pci = regs::pci;
namespace place = regs::place;

constexpr const char* kOneDevice = R"(
host.cpu = {}
device.mem = { capacity = "256MiB" }
link.only.between = ["cpu", "mem"]
region.all = { host = "cpu", targets = ["mem"] }
)";
constexpr std::uint64_t kRootPort = AddressMap::kEcam.base;
constexpr std::uint64_t kDevice = kRootPort + (1U << 20U);  // 01:00.0.
constexpr std::uint64_t kBar = 0x9100'0000;
constexpr std::uint64_t kMemory = 0x4000'0000;

/// Plays the guest's software, with a checker on the link.
class GuestAgentTest : public ::testing::TestWithParam<const char*> {
 protected:
  GuestAgentTest() { simulation.run(); }

  void TearDown() override {
    settle();
    checkers.finish();
    for (const auto& violation : simulation.results().violations) ADD_FAILURE() << violation.message;
  }

  void settle() {
    while (simulation.settle()) {
    }
  }

  void enumerate() {
    guest.write(kRootPort + pci::kBusNumbers, 4, 0x01'01'00);
    guest.write(kRootPort + pci::kMemoryWindow, 4, 0x9100'9100);
    guest.write(kDevice + pci::kBar0, 8, kBar);
    for (const std::uint64_t function : {kRootPort, kDevice})
      guest.write(function + pci::kCommandStatus, 2, 0x6);
  }

  /// By the range registers of the DVSEC.
  void enable_memory() {
    enumerate();
    guest.write(kDevice + place::kCxlDvsec + regs::cxl::kRangeBaseLow, 4, kMemory);
    guest.write(kDevice + place::kCxlDvsec + regs::cxl::kDeviceControl, 2, regs::cxl::kMemEnable.mask());
  }

  std::uint64_t counted(const std::string& path) {
    const fabric::Results results = simulation.results();
    const auto& figures = results.hosts[0].figures;
    const auto found = std::ranges::find(figures, path, &sim::Report::Figure::path);
    return found == figures.end() ? 0 : std::get<std::uint64_t>(found->value);
  }

  fabric::Simulation simulation{
      formats::parse_scenario(kOneDevice, "test", std::array{std::string{"link.only.flit="} + GetParam()})
          .value()};
  fabric::System& system = simulation.system();
  fabric::Checkers checkers{system};
  Bridge& guest = system.hosts[0]->start_guest(
      AddressMap::plan(std::array{0U}, system.topology.region_requests(0), {kMemory, 1U << 30U}).value());
};

TEST_P(GuestAgentTest, OurFirmwareLeavesEverythingAsAfterReset) {
  EXPECT_EQ(system.hosts[0]->tlps_received(), 0U);
  EXPECT_EQ(guest.read(kRootPort + pci::kBusNumbers, 4), 0U);
  EXPECT_EQ(guest.read(kDevice, 4), 0xFFFF'FFFF);
  EXPECT_TRUE(simulation.results().ok);
}

TEST_P(GuestAgentTest, ProbingWhatNobodyClaimsIsNoError) {
  EXPECT_EQ(guest.read(kRootPort + (5U << 15U), 2), 0xFFFFU);
  EXPECT_EQ(guest.read(kBar, 8), ~std::uint64_t{0});
  EXPECT_EQ(pci::kErrorsDetected.get(guest.read(kRootPort + place::kExpress + pci::kDeviceControlStatus, 4)),
            0U);
}

TEST_P(GuestAgentTest, ConfigurationRequestsCrossTheLinkWithTheirByteEnables) {
  enumerate();
  const std::uint64_t before = system.hosts[0]->tlps_received();
  EXPECT_EQ(guest.read(kDevice, 2), 0xF1ABU);
  EXPECT_EQ(guest.read(kDevice + 0x0B, 1), 0x05U);  // A memory controller.
  EXPECT_EQ(system.hosts[0]->tlps_received(), before + 2);
  guest.write(kDevice + pci::kBar0 + 5, 1, 0xAB);
  EXPECT_EQ(guest.read(kDevice + pci::kBar0 + 3, 4), 0x00AB'0091U);
}

TEST_P(GuestAgentTest, ARegisterOf64BitsIsOneRequest) {
  enumerate();
  const std::uint64_t base = kBar + place::kHdmDecoders + regs::cxl::hdm::kFirstDecoder;
  guest.write(base, 8, 0x1234'5678'9000'0000);
  guest.write(base + 3, 2, 0xEE'F0);
  EXPECT_EQ(guest.read(base, 8), 0x1234'56EE'F000'0000U);
  EXPECT_EQ(counted("guest.bar_reads"), 1U);
  EXPECT_EQ(guest.read(base + 6, 1), 0x34U);
}

TEST_P(GuestAgentTest, AStoreChangesOnlyItsBytesEvenAcrossLines) {
  enable_memory();
  guest.write(kMemory + 0x38, 8, 0x1111'1111'1111'1111);
  guest.write(kMemory + 0x3E, 4, 0xDDCC'BBAA);
  EXPECT_EQ(guest.read(kMemory + 0x3C, 8), 0x0000'DDCC'BBAA'1111U);
  device::Memory& memory = system.devices[0]->memory();
  EXPECT_EQ(memory.store().read(Dpa{0}).data[0x3F], 0xBB);
  EXPECT_EQ(memory.store().read(Dpa{0x40}).data[0], 0xCC);
  EXPECT_EQ(memory.served().writes, 3U);
  EXPECT_EQ(memory.served().reads, 2U);
  EXPECT_EQ(counted("guest.mem_failed"), 0U);
}

TEST_P(GuestAgentTest, PoisonReadsAsAllOnes) {
  enable_memory();
  system.devices[0]->memory().store().set_poison(Dpa{0}, true);
  EXPECT_EQ(guest.read(kMemory, 4), 0xFFFF'FFFF);
  EXPECT_EQ(counted("guest.mem_failed"), 1U);
}

TEST_P(GuestAgentTest, AccessesEndWhileTheLinkIsDown) {
  enable_memory();
  system.links[0].dsp->hold_down(true);
  settle();
  EXPECT_EQ(guest.read(kMemory, 4), 0xFFFF'FFFF);
  EXPECT_EQ(guest.read(kDevice, 4), 0xFFFF'FFFF);
  EXPECT_EQ(counted("guest.mem_failed"), 1U);
}

TEST_P(GuestAgentTest, SecondaryBusResetAtTheRootPortResetsTheDevice) {
  enumerate();
  guest.write(kRootPort + place::kCxlDvsec + regs::cxl::kPortControl, 2, regs::cxl::kUnmaskSbr.mask());
  guest.write(kRootPort + pci::kBridgeControl, 4, pci::kSecondaryBusReset.mask());
  guest.write(kRootPort + pci::kBridgeControl, 4, 0);
  settle();
  EXPECT_EQ(guest.read(kDevice + pci::kBar0, 4), pci::kBarIs64Bit.mask());
}

TEST_P(GuestAgentTest, AnErrorMessageBecomesTheRootPortsMsi) {
  enumerate();
  guest.write(kRootPort + place::kMsi + pci::kMsiAddress, 4, 0xFEE0'1004);
  guest.write(kRootPort + place::kMsi + pci::kMsiData, 2, 0x21);
  guest.write(kRootPort + place::kMsi, 4, pci::kMsiEnable.mask());
  guest.write(kRootPort + place::kAer + regs::aer::kRootCommand, 4, 0x7);
  guest.write(kRootPort + pci::kBridgeControl, 4, pci::kBridgeSerrEnable.mask());
  for (const std::uint64_t function : {kRootPort, kDevice})
    guest.write(function + place::kExpress + pci::kDeviceControlStatus, 1, 0xF);
  EXPECT_FALSE(guest.poll_interrupt());

  guest.write(kBar + regs::bar_size(regs::Role::kDevice), 4, 0);  // In the window, but past the BAR.
  settle();
  EXPECT_EQ(guest.poll_interrupt(), (Interrupt{0xFEE0'1004, 0x21}));
  EXPECT_FALSE(guest.poll_interrupt());
}

INSTANTIATE_TEST_SUITE_P(Flits, GuestAgentTest, ::testing::Values("68b", "256b"));

}  // namespace
}  // namespace flitlab::host
