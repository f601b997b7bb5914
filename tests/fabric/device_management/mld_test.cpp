#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/memory_device.h"
#include "wire/cci/mld.h"

namespace flitlab::fabric {
namespace {

namespace cci = wire::cci;
using namespace std::chrono_literals;

constexpr std::size_t kHosts = 3;
using Rates = std::array<double, kHosts>;

/// Three hosts, each reading from its own logical device of one MLD.
Description pool(const std::vector<std::string>& settings) {
  std::string text = R"(
    switch.sw = {}
    device.mem = { capacity = "12GiB", logical_devices = 3 }
    link.down = { between = ["sw:8", "mem"] })";
  for (std::size_t host = 0; host < kHosts; ++host) {
    text += fmt::format(R"(
      host.h{0} = {{}}
      link.h{0} = {{ between = ["h{0}", "sw:{0}"] }}
      region.h{0} = {{ host = "h{0}", targets = ["mem.{0}"] }}
      traffic.h{0} = {{ region = "h{0}", requests = 12000, outstanding = 256, footprint = "64KiB" }})",
                        host);
  }
  return formats::parse_scenario(text, "pool.toml", settings).value();
}

class Pool {
 public:
  explicit Pool(const std::vector<std::string>& settings = {}) : simulation{pool(settings)} {}

  /// Hands a command to the MLD, which must take it.
  template <typename In>
  void order(const cci::Command& command, In input) {
    simulation.system().devices[0]->interfaces().front()->submit(
        {.opcode = command.opcode, .payload = wire::pack(std::move(input))}, {},
        [](const cci::Message& response) { EXPECT_EQ(response.code, cci::Code::kSuccess); });
  }

  /// In GB/s, as the hosts count them over the next while.
  Rates measure() {
    constexpr Duration kTime = 6us;
    System& system = simulation.system();
    while (simulation.progress().phase != Simulation::Phase::kTraffic && simulation.advance()) {
    }
    system.scheduler.run_until(system.scheduler.now() + 2us);
    Rates rates{};
    for (std::size_t host = 0; host < kHosts; ++host)
      rates[host] = static_cast<double>(system.stats[host].answered());
    system.scheduler.run_until(system.scheduler.now() + kTime);
    for (std::size_t host = 0; host < kHosts; ++host) {
      EXPECT_FALSE(system.stats[host].done());
      rates[host] =
          (static_cast<double>(system.stats[host].answered()) - rates[host]) * 64 / nanoseconds(kTime);
    }
    return rates;
  }
  void expect_rates(const Rates& expected, double tolerance = 0.03) {
    const Rates measured = measure();
    for (std::size_t host = 0; host < kHosts; ++host)
      EXPECT_NEAR(measured[host], expected[host], tolerance * expected[host]) << "host " << host;
  }

  Simulation simulation;
};

constexpr double kMedia = 38.4;

TEST(MldQos, AllocationsShareTheMediaFromWhenTheyAreSetUntilTheyAreCleared) {
  Pool pool;
  pool.expect_rates({kMedia / 3, kMedia / 3, kMedia / 3});
  pool.order(cci::kSetQosAllocatedBw, cci::QosFractions{0, {160, 64, 32}});
  pool.expect_rates({kMedia * 5 / 8, kMedia / 4, kMedia / 8});
  pool.order(cci::kSetQosAllocatedBw, cci::QosFractions{0, {0, 0, 0}});
  pool.expect_rates({kMedia / 3, kMedia / 3, kMedia / 3}, 0.15);  // The queues have left as bursts.
  EXPECT_TRUE(pool.simulation.run().ok);
}

TEST(MldQos, AllocationsShareALinkThatIsSlowerThanTheMedia) {
  Pool pool{{"link.down.width=4"}};
  const Rates before = pool.measure();
  const double link = before[0] + before[1] + before[2];
  pool.order(cci::kSetQosAllocatedBw, cci::QosFractions{0, {128, 64, 64}});
  pool.simulation.system().scheduler.run_until(pool.simulation.system().scheduler.now() + 3us);
  pool.expect_rates({link / 2, link / 4, link / 4});
}

TEST(MldQos, WhatALimitWithholdsGoesToTheOthers) {
  Pool pool{{"traffic.h0.outstanding=4096", "traffic.h1.writes=1"}};
  pool.order(cci::kSetQosBwLimit, cci::QosFractions{0, {32, 255, 255}});
  pool.order(cci::kSetQosControl, cci::QosControl{.req_cmp_basis = 650});
  pool.measure();
  pool.expect_rates({kMedia / 8, kMedia * 7 / 16, kMedia * 7 / 16});
}

TEST(MldQos, LimitsHoldOnIdleMedia) {
  Pool pool;
  pool.order(cci::kSetQosBwLimit, cci::QosFractions{0, {16, 32, 64}});
  pool.order(cci::kSetQosControl, cci::QosControl{.req_cmp_basis = 650});
  pool.expect_rates({kMedia / 16, kMedia / 8, kMedia / 4});
}

TEST(MldAllocations, AreTheSizesThatHostsFind) {
  Pool pool{{"traffic.h0.requests=100", "traffic.h1.requests=100", "traffic.h2.requests=100"}};
  pool.order(cci::kSetLdAllocations, cci::SetLdAllocations{0, {{4}, {28}}});
  EXPECT_TRUE(pool.simulation.run().ok);
  const std::array<std::uint64_t, kHosts> gib{1, 7, 4};
  for (std::size_t host = 0; host < kHosts; ++host)
    EXPECT_EQ(pool.simulation.system().plan_of(host)->sets.at(0).size, gib[host] << 30U);
}

TEST(MldPoison, InjectedInOneLdFailsOneHostsReads) {
  Pool pool{{"traffic.h0.requests=100", "traffic.h1.requests=100", "traffic.h2.requests=100",
             "traffic.h0.pattern=sequential", "traffic.h1.pattern=sequential"}};
  const cci::Message inject{.opcode = cci::kInjectPoison.opcode, .payload = wire::pack(std::uint64_t{128})};
  pool.simulation.system().devices[0]->interfaces().at(2)->submit(
      inject, {.interface = cci::over::kMailbox},
      [](const cci::Message& response) { EXPECT_EQ(response.code, cci::Code::kSuccess); });
  const Results results = pool.simulation.run();
  for (std::size_t host = 0; host < kHosts; ++host)
    EXPECT_EQ(results.traffic[host].failed, host == 1 ? 1 : 0);
}

}  // namespace
}  // namespace flitlab::fabric
