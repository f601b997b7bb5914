#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"

namespace flitlab::fabric {

using Settings = std::vector<std::string>;
using Option = wire::cci::Unbind::Option;
using Target = sw::Binder::Target;

/// Host a has mem.0 and host b waits for it. Host c has mem.1. Nobody has `solo` until a setting says so.
inline constexpr const char* kRack = R"(
host = { a = {}, b = {}, c = {} }
switch.sw = { spare_vppbs = 1 }
device.mem = { capacity = "2GiB", logical_devices = 2 }
device.solo = { capacity = "1GiB" }
link.a.between = ["a", "sw:0"]
link.b.between = ["b", "sw:1"]
link.c.between = ["c", "sw:2"]
link.mem.between = ["sw:8", "mem"]
link.solo.between = ["sw:9", "solo"]
region.a = { host = "a", targets = ["mem.0"] }
region.b = { host = "b", targets = ["mem.0"], hot_add = true }
region.c = { host = "c", targets = ["mem.1"] }
traffic.a = { region = "a", requests = 20_000, writes = 1, outstanding = 64, footprint = "16KiB" }
traffic.b = { region = "b", requests = 2_000, writes = 1, outstanding = 64, footprint = "16KiB" }
traffic.c = { region = "c", requests = 5_000, writes = 1, footprint = "16KiB", offered = "200MB/s" }
)";

// Hosts, their virtual switches and their traffic sources.
inline constexpr std::size_t kA = 0;
inline constexpr std::size_t kB = 1;
inline constexpr std::size_t kC = 2;
inline constexpr Target kLd0{.port = 3, .ld = 0};
inline constexpr Target kLd1{.port = 3, .ld = 1};
inline constexpr Target kSolo{.port = 4};

inline std::uint64_t figure(const Results::Part& part, const std::string& path) {
  for (const sim::Report::Figure& one : part.figures) {
    if (one.path == path) return std::get<std::uint64_t>(one.value);
  }
  ADD_FAILURE() << "no figure " << path;
  return 0;
}

/// That scenario, with its traffic under way, and its first switch's Binder in the test's hands.
class Rack {
 public:
  explicit Rack(const Settings& settings = {}) : simulation{described(settings)} {
    while (simulation.progress().phase < Simulation::Phase::kTraffic) simulation.advance();
  }

  [[nodiscard]] System& system() { return simulation.system(); }
  [[nodiscard]] sw::Binder& binder() { return system().switches[0]->binder(); }
  [[nodiscard]] const traffic::Stats& stats(std::size_t source) { return system().stats[source]; }
  [[nodiscard]] std::uint64_t hot_plug(std::size_t host, const std::string& name) const {
    return figure(simulation.results().hosts[host], "hot_plug." + name);
  }

  /// False if all goes quiet first.
  bool run_until(const std::function<bool()>& done) {
    while (!done()) {
      if (!system().scheduler.step()) return false;
    }
    return true;
  }
  /// Until the source has had so many more answers.
  bool serve(std::size_t source, std::uint64_t requests) {
    const std::uint64_t goal = stats(source).answered() + requests;
    return run_until([&] { return stats(source).answered() >= goal; });
  }
  void settle() {
    while (simulation.settle()) {
    }
  }

  /// "done", or why not.
  std::string unbind(std::size_t vcs, std::size_t vppb, Option option = Option::kManaged) {
    std::optional<Expected<>> outcome;
    binder().unbind(vcs, vppb, option, [&outcome](Expected<> told) { outcome = std::move(told); });
    EXPECT_FALSE(outcome);
    if (!run_until([&] { return outcome.has_value(); })) return "it hangs";
    return *outcome ? "done" : outcome->error().cause;
  }
  /// As a manager's switch does it for a new owner.
  void clear_and_bind(std::size_t vcs, std::size_t vppb, Target target) {
    system().devices[target.ld ? 0 : 1]->memory().store(target.ld.value_or(0)).clear();
    binder().bind(vcs, vppb, target);
  }

  /// Of each end of each link: the CXL.cachemem credits that it holds, and that its partner owes it.
  std::vector<std::uint64_t> credits() {
    using enum regs::PortRegister;
    const auto whole = [](const link::Port* port, regs::PortRegister low, regs::PortRegister high) {
      return std::uint64_t{port->read(high)} << 32U | port->read(low);
    };
    std::vector<std::uint64_t> all;
    for (const System::Link& link : system().links) {
      for (const auto& [from, to] : {std::pair{link.dsp, link.usp}, std::pair{link.usp, link.dsp}}) {
        all.push_back(whole(from, kTxCreditStatusLow, kTxCreditStatusHigh) +
                      whole(to, kRxCreditReturnStatusLow, kRxCreditReturnStatusHigh));
      }
    }
    return all;
  }

  Simulation simulation;

 private:
  static Description described(const Settings& settings) {
    const Expected<Description> description = formats::parse_scenario(kRack, "rack.toml", settings);
    EXPECT_TRUE(description) << description.error().where << ": " << description.error().cause;
    return description.value();
  }
};

MATCHER(IsOk, "") {  // NOLINT(readability-identifier-naming): as GoogleMock names its own.
  *result_listener << ::testing::PrintToString(arg.problems);
  for (const auto& violation : arg.violations) *result_listener << ' ' << violation.message;
  for (const auto& traffic : arg.traffic)
    *result_listener << ' ' << traffic.name << ": " << traffic.failed << " failed, " << traffic.data_errors
                     << " wrong";
  return arg.ok;
}

}  // namespace flitlab::fabric
