#pragma once

#include <gmock/gmock.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "host/guest/agent.h"
#include "wire/cci/fm_api.h"

// The offsets here are the standard's, and on purpose not those that the model declares.

namespace flitlab::testing {

namespace cci = wire::cci;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// vPPB 0 has an SLD, vPPB 1 has LD 1 of an MLD, and vPPB 2 is empty. Nobody has LD 0.
inline constexpr const char* kDriven = R"(
host.cpu = {}
switch.sw = { spare_vppbs = 1 }
device.sld = { capacity = "1GiB", latency = "70ns", bandwidth = "20GB/s" }
device.mld = { capacity = "1GiB", logical_devices = 2, persistence = "persistent", bandwidth = "unlimited" }
link.up.between = ["cpu", "sw:0"]
link.sld.between = ["sw:1", "sld"]
link.mld = { between = ["sw:2", "mld"], width = 4 }
region.one = { host = "cpu", targets = ["sld"] }
region.two = { host = "cpu", targets = ["mld.1"] }
)";

/// Functions, by their IDs, which are also the data of their MSIs.
inline constexpr unsigned kRootPort = 0x000;
inline constexpr unsigned kUpstreamPort = 0x100;
constexpr unsigned vppb(unsigned index) { return 0x200 + 8 * index; }
constexpr unsigned device(unsigned index) { return 0x300 + 0x100 * index; }

/// An operating system on that fabric, which has enumerated it and enabled every MSI and error message.
class Driver {
 public:
  Driver()
      : simulation_{formats::parse_scenario(kDriven, "driven.toml", {}).value(),
                    fabric::Simulation::Phase::kTraining},
        map_{host::AddressMap::plan(std::array{0U}, {}, {}).value()},
        bridge_{simulation_.system().hosts[0]->start_guest(map_)} {
    simulation_.run();
    enable_bridge(kRootPort, 1, 5, 0, 2);
    enable_bridge(kUpstreamPort, 2, 5, 0, 2);
    for (unsigned i = 0; i < 3; ++i) enable_bridge(vppb(i), 3 + i, 3 + i, i, i);
    for (unsigned i = 0; i < 2; ++i) {
      write(device(i), 0x10, bar(i));
      enable(device(i));
    }
  }

  std::uint32_t read(unsigned id, unsigned offset) {
    return static_cast<std::uint32_t>(bridge_.read(ecam(id) + offset, 4));
  }
  void write(unsigned id, unsigned offset, std::uint64_t value, unsigned size = 4) {
    bridge_.write(ecam(id) + offset, size, value);
  }
  /// 0 if it has none.
  unsigned capability(unsigned id, unsigned wanted) {
    unsigned at = read(id, 0x34);
    while (at != 0 && (read(id, at) & 0xFFU) != wanted) at = read(id, at) >> 8U & 0xFFU;
    return at;
  }
  unsigned extended(unsigned id, unsigned wanted) {
    unsigned at = 0x100;
    while (at != 0 && (read(id, at) & 0xFFFFU) != wanted) at = read(id, at) >> 20U;
    return at;
  }

  /// In the primary mailbox of the device below that vPPB.
  std::uint64_t load(unsigned index, unsigned offset) { return bridge_.read(mailbox(index) + offset, 8); }
  void store(unsigned index, unsigned offset, std::uint64_t value, unsigned size = 8) {
    bridge_.write(mailbox(index) + offset, size, value);
  }
  /// Gives the return code, as soon as the doorbell is clear.
  std::uint64_t command(unsigned index, std::uint64_t opcode, const Bytes& payload = {},
                        unsigned control = 1) {
    for (unsigned i = 0; i < payload.size(); ++i) store(index, 0x20 + i, payload[i], 1);
    store(index, 0x08, payload.size() << 16U | opcode);
    store(index, 0x04, control, 4);
    for (int polls = 0; polls < 1000 && (load(index, 0) >> 32U & 1U) != 0; ++polls) {
    }
    return load(index, 0x10) >> 32U;
  }

  /// The data of the MSIs that come within 100 ms.
  std::vector<unsigned> interrupts() {
    sim::Scheduler& scheduler = simulation_.system().scheduler;
    scheduler.run_until(scheduler.now() + std::chrono::milliseconds{100});
    std::vector<unsigned> all;
    while (const auto interrupt = bridge_.poll_interrupt()) {
      EXPECT_EQ(interrupt->address, 0xFEE0'1004U);
      all.push_back(interrupt->data);
    }
    EXPECT_THAT(simulation_.results().violations, IsEmpty());
    return all;
  }

  /// A fabric manager's command, out of band.
  template <typename In>
  void order(const cci::Command& command, In input) {
    manager().submit({.opcode = command.opcode, .payload = wire::pack(input)}, {},
                     [](const cci::Message& response) { EXPECT_LE(raw(response.code), 1); });
  }
  mgmt::Cci& manager() { return system().switches[0]->endpoint().component().cci(); }
  fabric::System& system() { return simulation_.system(); }

 private:
  [[nodiscard]] std::uint64_t ecam(unsigned id) const {
    return map_.bridges[0].ecam.base + (std::uint64_t{id} << 12U);
  }
  [[nodiscard]] std::uint64_t bar(unsigned index) const {
    return map_.bridges[0].bars.base + (std::uint64_t{index} << 20U);
  }
  [[nodiscard]] std::uint64_t mailbox(unsigned index) const { return bar(index) + 0x1'0200; }

  void enable_bridge(unsigned id, unsigned secondary, unsigned subordinate, unsigned first, unsigned last) {
    write(id, 0x18, subordinate << 16U | secondary << 8U | id >> 8U);
    write(id, 0x20, bar(last) | bar(first) >> 16U);
    write(id, 0x3E, 0x2, 2);  // SERR# Enable.
    enable(id);
  }
  void enable(unsigned id) {
    write(id, 0x04, 0x6, 2);
    write(id, capability(id, 0x10) + 0x08, 0xF, 1);
    const unsigned msi = capability(id, 0x05);
    if (msi == 0) return;
    write(id, msi + 0x04, 0xFEE0'1004, 8);
    write(id, msi + 0x0C, id);
    write(id, msi + 0x02, 1, 2);
  }

  fabric::Simulation simulation_;
  host::AddressMap map_;
  host::Bridge& bridge_;
};

}  // namespace flitlab::testing
