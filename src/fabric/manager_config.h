#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "mgmt/client/order.h"
#include "wire/cci/message.h"

namespace flitlab::fabric {

/// A fabric manager that runs on a host, and works in band.
struct ManagerConfig {
  struct Mrd {
    std::size_t region = 0;
    wire::mctp::Eid eid = 0;
    wire::cci::MrdEntry entry;  ///< Its base counts from that of the region, which the host picks.
  };

  struct Schedule {
    std::optional<Duration> at;  ///< After the traffic has started.
    Duration after{};
    std::uint64_t repeat = 1;
    std::optional<wire::cci::Code> expect_refusal;
    std::optional<Duration> deadline;
  };
  struct Step {
    std::string operation;  ///< Its name in the scenario.
    mgmt::client::Order order;
    std::vector<Mrd> mrds;  ///< Of an order to change MRDs.
    Schedule schedule;
  };

  struct Settings {
    Duration at{};
    std::uint64_t repeat = 1;
    Duration timeout = std::chrono::seconds{2};  ///< As for a mailbox (CXL 2.0 §8.2.8.4).
    Duration background_timeout = std::chrono::seconds{10};
    std::optional<Duration> deadline;
    bool compact = false;
    std::uint16_t compact_vendor = 0x1D93;
  };

  std::string name;
  std::size_t host = 0;
  wire::mctp::Eid eid = 0;
  Settings settings;
  /// The way to each switch that its steps name, as a host::Path.
  std::map<wire::mctp::Eid, std::vector<unsigned>> paths;
  std::vector<Step> steps;
};

}  // namespace flitlab::fabric
