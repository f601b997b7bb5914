#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "host/region_plan.h"
#include "regs/interleave.h"

namespace flitlab::host {

struct Range {
  std::uint64_t base = 0;
  std::uint64_t size = 0;

  [[nodiscard]] constexpr bool contains(std::uint64_t address) const { return address - base < size; }
  [[nodiscard]] constexpr std::uint64_t last() const { return base + size - 1; }
};

/// Where a guest finds its host's bridges and CXL memory: what platform firmware would decide.
struct AddressMap {
  /// ECAM, the host bridges' registers, and the BARs that are not prefetchable.
  static constexpr Range kRegisters{0x8000'0000, std::uint64_t{512} << 20U};
  static constexpr Range kEcam{kRegisters.base, std::uint64_t{256} << 20U};
  static constexpr Range kPrefetchable{std::uint64_t{512} << 30U, std::uint64_t{256} << 30U};
  static constexpr std::size_t kMostBridges = 16;

  /// Each root port has a host bridge and a PCI segment of its own, in which it is 00:00.0.
  struct HostBridge {
    unsigned root_port = 0;  ///< Its Port Number.
    Range ecam;              ///< From bus 0.
    Range component_registers;
    Range bars;
    Range prefetchable_bars;
  };
  /// A CXL Fixed Memory Window.
  struct Window {
    std::string region;  ///< Empty for one that takes up what the regions have left.
    regs::InterleavedRange range;
    std::vector<std::uint64_t> xor_maps;
    std::vector<std::size_t> targets;  ///< Into `bridges`.
    // The interleave set that it is meant for.
    unsigned granularity = 0;
    std::vector<std::uint64_t> serials;  ///< Of its devices, by position.
  };

  /// Gives each interleave set of `regions` a window in `memory`, and each bridge a share of the rest.
  /// An Error has the name of the region that does not fit as its `where`.
  static Expected<AddressMap> plan(std::span<const unsigned> root_ports,
                                   std::span<const RegionRequest> regions, Range memory);

  std::vector<HostBridge> bridges;  ///< In the order of the host's ports.
  std::vector<Window> windows;      ///< At rising addresses.
};

}  // namespace flitlab::host
