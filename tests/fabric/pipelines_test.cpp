// The three pipelines of a switch, at work together.

#include <gmock/gmock.h>

#include <array>
#include <functional>

#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "wire/header256.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;
using Settings = std::vector<std::string>;

// The sources of the example, and its links after the first.
constexpr std::size_t kMem = 0;
constexpr std::size_t kCache = 1;
constexpr std::size_t kIo = 2;
constexpr Duration kWindow = 20us;

struct Mixed {
  /// Returns once every queue has had time to fill.
  Mixed(Settings settings, const std::function<void(System&)>& stall)
      : simulation{[&] {
          for (const char* source : {"mem", "cache", "io_down", "io_up"})
            settings.push_back(std::string{"traffic."} + source + ".requests=1e6");
          return formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/switch/three-protocols.toml", settings)
              .value();
        }()} {
    while (simulation.progress().completed == 0) simulation.advance();
    stall(simulation.system());
    run_for(kWindow);
  }

  void run_for(Duration span) {
    simulation.system().scheduler.run_until(simulation.system().scheduler.now() + span);
  }

  /// Of each source, over the next window.
  std::vector<double> gb_per_s() {
    const std::vector<traffic::Stats> before = simulation.system().stats;
    run_for(kWindow);
    std::vector<double> each(before.size());
    for (std::size_t i = 0; i < each.size(); ++i) {
      each[i] = static_cast<double>((simulation.system().stats[i].answered() - before[i].answered()) *
                                    before[i].bytes) /
                nanoseconds(kWindow);
    }
    return each;
  }

  Simulation simulation;
};

TEST(Pipelines, AllThreeTogetherKeepAnX16LinkFullBothWays) {
  for (const bool flit_mode : {false, true}) {
    Settings settings;
    for (const char* link : {"up", "mem", "acc", "nic"}) {
      if (flit_mode)
        settings.insert(settings.end(), {std::string{"link."} + link + ".flit=256b",
                                         std::string{"link."} + link + ".rate=64"});
    }
    Mixed mixed{settings, [](System&) {}};
    std::array<double, 2> flits{};  // By port, on the link to the host.
    const auto count = [&](const auto& sent) {
      if (raw(sent.port) < flits.size()) ++flits[raw(sent.port)];
    };
    mixed.simulation.events().phy.flits.subscribe(count);
    mixed.simulation.events().phy.flits256.subscribe([&](const events::Flit256Sent& sent) {
      if (read_header(sent.flit, sent.layout).type != wire::Protocol::kNull) count(sent);
    });
    EXPECT_THAT(mixed.gb_per_s(), ::testing::Each(::testing::Gt(5)));
    const double boundaries = nanoseconds(kWindow) * (flit_mode ? 0.5 * 0.9967 : 64.0 / 68 * 340 / 341);
    EXPECT_THAT(flits, ::testing::Each(::testing::DoubleNear(boundaries, boundaries / 100)));
  }
}

TEST(Pipelines, OneThatIsStalledHoldsUpNeitherOfTheOthers) {
  for (const std::size_t stalled : {kMem, kCache, kIo}) {
    Settings settings{"traffic.mem.offered=15GB/s",     "traffic.cache.offered=15GB/s",
                      "traffic.io_down.offered=15GB/s", "traffic.io_up.offered=15GB/s",
                      "traffic.mem.outstanding=4096",   "traffic.cache.outstanding=2048"};
    if (stalled == kIo) settings.emplace_back("device.nic.io_bandwidth=1MB/s");
    Mixed mixed{settings, [stalled](System& system) {
                  constexpr std::uint32_t kCreditStall = 1U << 2U;
                  if (stalled != kIo)
                    system.links[1 + stalled].usp->write(regs::PortRegister::kCxlLinkControlStatusLow,
                                                         kCreditStall, 0xFF);
                }};
    const std::vector<double> rates = mixed.gb_per_s();
    for (const std::size_t source : {kMem, kCache, kIo})
      EXPECT_NEAR(rates[source], source == stalled ? 0 : 15, 0.15) << stalled << source;
  }
}

}  // namespace
}  // namespace flitlab::fabric
