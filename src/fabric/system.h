#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "coherence/checker.h"
#include "coherence/workload.h"
#include "device/device.h"
#include "events/stream.h"
#include "fabric/description.h"
#include "fabric/topology.h"
#include "host/host.h"
#include "link/phy/channel.h"
#include "sim/scheduler.h"
#include "switch/switch.h"
#include "traffic/stats.h"

namespace flitlab::fabric {

/// The parts that a description names, built and joined. Each list is in the order of the description.
/// Training begins with the scheduler's first step.
class System {
 public:
  struct Link {
    link::Port* dsp = nullptr;
    link::Port* usp = nullptr;
    std::unique_ptr<phy::Channel> channel;
  };

  explicit System(Description described);

  /// Of a region, among its host's.
  [[nodiscard]] std::size_t index_in_host(std::size_t region) const;
  /// Where a region lies, or why it could not be set up. Final after enumeration.
  [[nodiscard]] const Expected<host::RegionPlan>& plan_of(std::size_t region) const;
  [[nodiscard]] Random random_for(std::size_t traffic) const;

  const Description description;
  const Topology topology;
  std::vector<traffic::Stats> stats;         ///< By traffic source.
  std::vector<coherence::Checker> checkers;  ///< By host.
  sim::Scheduler scheduler;
  events::Stream events;
  std::vector<std::unique_ptr<host::Host>> hosts;
  /// Null for a switch or a device without an upstream link.
  std::vector<std::unique_ptr<sw::Switch>> switches;
  std::vector<std::unique_ptr<device::Device>> devices;
  std::vector<Link> links;
  std::vector<std::unique_ptr<coherence::Workload>> workloads;

 private:
  [[nodiscard]] std::vector<link::PortSpec> ports_of(Description::Kind kind, std::size_t part) const;
  void attach(link::Port& port);
  void attach(const link::Ports& ports);
};

}  // namespace flitlab::fabric
