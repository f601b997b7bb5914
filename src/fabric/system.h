#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "device/device.h"
#include "events/stream.h"
#include "fabric/description.h"
#include "host/host.h"
#include "link/phy/channel.h"
#include "sim/scheduler.h"
#include "switch/switch.h"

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

  /// The place of a region, or of a traffic source, among those of its host.
  [[nodiscard]] std::size_t region_in_host(std::size_t region) const;
  [[nodiscard]] const host::TrafficStats& stats(std::size_t traffic) const;

  const Description description;
  sim::Scheduler scheduler;
  events::Stream events;
  std::vector<std::unique_ptr<host::Host>> hosts;
  /// Null for a switch or a device without an upstream link.
  std::vector<std::unique_ptr<sw::Switch>> switches;
  std::vector<std::unique_ptr<device::Device>> devices;
  std::vector<Link> links;

 private:
  [[nodiscard]] std::vector<link::PortSpec> ports_of(Description::Kind kind, std::size_t part) const;
  [[nodiscard]] std::vector<host::Workload> workloads_of(std::size_t host) const;
  [[nodiscard]] std::size_t host_of(std::size_t traffic) const;
  void attach(link::Port& port);
  void attach(const link::Ports& ports);
};

}  // namespace flitlab::fabric
