#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "device/config.h"
#include "device/io/agent.h"
#include "device/memory.h"
#include "device/mgmt/logical_device.h"
#include "device/qos/settings.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/mld.h"

namespace flitlab::device {

/// What a tunnel adds to the payload of a response.
inline constexpr std::size_t kTunnelWrapping = cci::Tunnelled::kHeaderBytes + cci::kHeaderBytes;

/// The command interface of an MLD itself, which the fabric manager owns (CXL 3.1 §7.6.7.3.1, §7.6.7.4).
class FmLd {
 public:
  using Lookup = std::function<LogicalDevice&(unsigned ld)>;

  FmLd(const Nameplate& nameplate, const Config& config, IoAgent& io, Memory& memory, Lookup logical_device);

  [[nodiscard]] mgmt::Component& component() { return component_; }
  [[nodiscard]] mgmt::Endpoint& endpoint() { return endpoint_; }

 private:
  void tunnel(const cci::Tunnel& input, const Origin& origin, const mgmt::Cci::Answer& answer);

  [[nodiscard]] Verdict check_lds(unsigned start, std::size_t count) const;
  /// How many of the logical devices that a Get command asks about are there.
  [[nodiscard]] tl::expected<unsigned, mgmt::Refusal> clip_lds(unsigned start, unsigned count) const;

  [[nodiscard]] std::uint64_t units_of(unsigned ld) const;
  [[nodiscard]] Outcome get_allocations(const cci::GetLdAllocations& input) const;
  [[nodiscard]] Verdict check_allocations(const cci::SetLdAllocations& input) const;
  Outcome set_allocations(const cci::SetLdAllocations& input);

  Outcome set_control(cci::QosControl control);
  void serve_fractions(const cci::Command& get, const cci::Command& set, QosSettings::Fractions& fractions);

  mgmt::Component component_;
  mgmt::Endpoint endpoint_;
  std::uint64_t capacity_;
  unsigned lds_;
  IoAgent& io_;
  Memory& memory_;
  Lookup logical_device_;
  QosSettings qos_;
};

}  // namespace flitlab::device
