#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "support/hex.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/vendor.h"

namespace flitlab::testing {

namespace cci = wire::cci;
using cci::Code;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Settings = std::vector<std::string>;

/// VCS 0 is a's, with LD 0 of port 2, port 3 and a spare vPPB. VCS 1 is b's, with LD 1 and a spare. LD 2 is
/// unbound, as is the PCIe device on port 5.
inline constexpr const char* kTwoHosts = R"(
[host.a]
[host.b]
[switch.sw]
spare_vppbs = 1
[device.mld]
capacity = "3GiB"
logical_devices = 3
[device.sld]
capacity = "1GiB"
[device.nic]
[link.a]
between = ["a", "sw:0"]
[link.b]
between = ["b", "sw:1"]
[link.mld]
between = ["sw:2", "mld"]
[link.sld]
between = ["sw:3", "sld"]
width = 8
[link.nic]
between = ["sw:5", "nic"]
usp = { cxl = false }
[region.a]
host = "a"
targets = ["mld.0", "sld"]
map = "mrd"
size = "16KiB"
mrd_size = "4KiB"
[region.b]
host = "b"
targets = ["mld.1"]
)";

inline Settings traffic(unsigned requests, Settings more = {}) {
  for (const char* host : {"a", "b"}) {
    more.insert(
        more.begin(),
        fmt::format(
            R"(traffic.{0}={{ region = "{0}", requests = {1}, reads = 2, writes = 1, footprint = "16KiB" }})",
            host, requests));
  }
  return more;
}

/// A running fabric, and a manager out of band at its first switch.
class Managed {
 public:
  explicit Managed(fabric::Description description) : simulation_{std::move(description)} {
    simulation_.events().refusals.subscribe(
        [this](const events::Refusal& refusal) { reason = refusal.reason; });
    while (simulation_.progress().phase < fabric::Simulation::Phase::kTraffic) simulation_.advance();
  }
  explicit Managed(const Settings& settings = {}) : Managed{described(settings)} {}

  static fabric::Description described(const Settings& settings = {}) {
    Expected<fabric::Description> description = formats::parse_scenario(kTwoHosts, "s.toml", settings);
    EXPECT_TRUE(description) << description.error().cause;
    return description.value();
  }

  fabric::System& system() { return simulation_.system(); }
  sw::Switch& sw() { return *system().switches.front(); }
  Instant now() { return system().scheduler.now(); }
  void pass(Duration time) { system().scheduler.run_until(now() + time); }
  void settle() {
    while (simulation_.settle()) {
    }
  }
  fabric::Results finish() { return simulation_.run(); }

  template <typename In = wire::NoPayload>
  cci::Message call(const cci::Command& command, In input = {}) {
    std::optional<cci::Message> response;
    sw().endpoint().component().cci().submit(
        {.opcode = command.opcode, .payload = wire::pack(std::move(input))}, {},
        [&](const cci::Message& message) { response = message; });
    while (!response && system().scheduler.step()) {
    }
    return response.value();
  }
  template <typename Out, typename In = wire::NoPayload>
  Out ask(const cci::Command& command, In input = {}) {
    const cci::Message response = call(command, std::move(input));
    EXPECT_EQ(response.code, Code::kSuccess) << reason;
    return wire::unpack<Out>(response.payload).value();
  }
  /// Its return code, or for a background command the one that it ends with.
  template <typename In = wire::NoPayload>
  Code order(const cci::Command& command, In input = {}) {
    const Code code = call(command, std::move(input)).code;
    const mgmt::Cci& served = sw().endpoint().component().cci();
    if (code != Code::kBackgroundStarted) return code;
    while (served.background().running() && system().scheduler.step()) {
    }
    return served.background().code;
  }
  /// The reason for which it is refused with that code.
  template <typename In>
  std::string refusal(const cci::Command& command, In input, Code code = Code::kInvalidInput) {
    reason = "accepted";
    EXPECT_EQ(order(command, std::move(input)), code) << reason;
    return reason;
  }
  /// The vPPBs of a VCS, in hex: status, port and LD of each.
  std::string bindings(std::uint8_t vcs) {
    return to_hex(
        std::span<const std::uint8_t>{call(cci::kGetVcsInfo, cci::GetVcsInfo{0, 255, {vcs}}).payload}.subspan(
            8));
  }
  std::vector<cci::MrdEntry> mrds(std::uint8_t vcs = 0) {
    return ask<cci::MrdList>(cci::kGetMrd, cci::GetMrd{.limit = 40, .vcs = vcs}).entries;
  }

  std::string reason;  ///< Of the last refusal.

 private:
  fabric::Simulation simulation_;
};

}  // namespace flitlab::testing
