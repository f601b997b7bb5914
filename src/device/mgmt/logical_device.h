#pragma once

#include <cstdint>

#include "device/io/agent.h"
#include "device/memory.h"
#include "device/mgmt/health.h"
#include "device/mgmt/labels.h"
#include "device/mgmt/media_job.h"
#include "device/mgmt/partition.h"
#include "device/mgmt/poison.h"
#include "device/mgmt/subject.h"
#include "mgmt/component.h"
#include "mgmt/endpoint.h"

namespace flitlab::device {

/// What a command interface is made from.
struct Nameplate {
  mgmt::Context context;
  cci::Identity identity;
  mgmt::mctp::Eid eid = mgmt::mctp::kNullEid;
};

/// The command interface of a memory device, or of one logical device of an MLD (CXL 3.1 §8.2.9.9).
class LogicalDevice {
 public:
  LogicalDevice(const Nameplate& nameplate, const MgmtConfig& config, unsigned ld, IoAgent& io,
                Memory& memory);

  [[nodiscard]] mgmt::Component& component() { return component_; }
  [[nodiscard]] mgmt::Endpoint& endpoint() { return endpoint_; }
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Poison& poison() { return poison_; }

  /// A conventional reset.
  void reset();
  /// It has been given another capacity, and keeps nothing of the old.
  void handle_resize();

 private:
  [[nodiscard]] cci::MemoryIdentity identify() const;
  void erase();
  void sanitize(const mgmt::Cci::Finish& finish);

  mgmt::Component component_;
  mgmt::Endpoint endpoint_;
  Subject subject_;
  const Memory& memory_;
  io::Memory& window_;
  MediaJob job_;
  Partition partition_;
  Labels labels_;
  Health health_;
  Poison poison_;
};

}  // namespace flitlab::device
