#include <gtest/gtest.h>

#include <chrono>

#include "fabric/builder.h"
#include "fabric/io_traffic.h"
#include "fabric/system.h"
#include "regs/cxl.h"
#include "regs/pci.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;
using Kind = Description::Kind;

/// The host has both logical devices of mem0, at 03:00.0 and 04:00.0, and three whole devices. It is about to
/// read the first page of the first.
Description with_mld() {
  Description described = testing::switched({.requests = 16, .footprint = 256});
  described.devices[0].config.logical_devices = 2;
  described.hosts[0].binds = {{0, 0}, {0, 1}};
  described.regions.clear();
  described.traffic[0].region.reset();
  described.traffic[0].protocol = traffic::Protocol::kIo;
  described.traffic[0].from = {Kind::kHost};
  described.traffic[0].to = {Kind::kDevice};
  return described;
}

struct IoSystem : ::testing::Test {
  System system{with_mld()};

  IoSystem() {
    wait(30ms);
    system.hosts[0]->io().start_enumeration();
    wait(5ms);
  }

  void wait(Duration span) { system.scheduler.run_until(system.scheduler.now() + span); }
  void send(wire::Tlp tlp) {
    system.hosts[0]->ports()[0].send(std::move(tlp));
    wait(1ms);
  }
  bool configured(std::size_t device, unsigned ld) {
    return system.devices[device]->io().endpoint(ld)->function().bus_master_enabled();
  }
  void reset_below(unsigned vppb) {
    send(config_write({}, wire::make_bdf(2, vppb, 0), regs::pci::kBridgeControl,
                      regs::pci::kSecondaryBusReset.mask()));
    send(config_write({}, wire::make_bdf(2, vppb, 0), regs::pci::kBridgeControl, 0));
  }
  void unmask(unsigned vppb) {
    send(config_write({}, wire::make_bdf(2, vppb, 0), regs::place::kCxlDvsec + regs::cxl::kPortControl,
                      regs::cxl::kUnmaskSbr.mask()));
  }
};

TEST_F(IoSystem, SecondaryBusResetReachesOneLogicalDeviceAndSparesItsLink) {
  reset_below(1);
  EXPECT_TRUE(configured(0, 1)) << "masked";
  unmask(1);
  send(config_write({}, wire::make_bdf(2, 1, 0), regs::pci::kBridgeControl,
                    regs::pci::kSecondaryBusReset.mask()));
  EXPECT_FALSE(configured(0, 1));
  EXPECT_TRUE(configured(0, 0));
  send(config_write({}, wire::make_bdf(2, 1, 0), regs::pci::kBridgeControl, 0));
  EXPECT_TRUE(configured(0, 1)) << "the host saw its link come back";
  EXPECT_EQ(system.links[1].dsp->downs().all, 0);
}

TEST_F(IoSystem, SecondaryBusResetOfAWholePortIsAHotReset) {
  unmask(2);
  reset_below(2);
  wait(10ms);
  EXPECT_EQ(system.links[2].usp->downs().all, 1);
  EXPECT_FALSE(configured(1, 0));
  EXPECT_TRUE(configured(2, 0));
}

TEST_F(IoSystem, BroadcastReachesEveryVppbAndOneAnswerComesBack) {
  const std::uint64_t before = system.hosts[0]->tlps_received();
  send(make_message({}, wire::Routing::kBroadcast, wire::MessageCode::kPmeTurnOff));
  EXPECT_EQ(system.hosts[0]->tlps_received(), before + 1);
}

TEST_F(IoSystem, DataCheckCatchesAWriteThatTheSourceNeverMade) {
  const host::Component& first = system.hosts[0]->root_complex().hierarchy().at(system.topology.path_to({}));
  send(wire::memory_write({}, first.function.value().window.value() + 100, std::array{1U}));
  ASSERT_TRUE(start_io_traffic(system, 0));
  wait(1ms);
  EXPECT_EQ(system.stats[0].reads.count(), 16U);
  EXPECT_EQ(system.stats[0].data_errors, 16U);
}

}  // namespace
}  // namespace flitlab::fabric
