#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "regs/interleave.h"

namespace flitlab::host {

/// The way to a switch or a device, in Port Numbers: the root port, then each switch's downstream port.
using Path = std::vector<unsigned>;

/// "root port 0, switch port 3".
std::string to_string(const Path& path);
/// `path` is that of `port`, or goes through it.
bool leads_to(const Path& port, const Path& path);

struct Target {
  Path path;
  std::uint64_t capacity = 0;
  std::string name;
  std::uint64_t serial = 0;  ///< By which the host knows it, wherever it is. 0: it is what `path` leads to.
};

struct RegionRequest {
  std::string name;
  std::vector<Target> targets;  ///< Each run of `ways` of them is one interleave set.
  unsigned ways = 1;
  unsigned granularity = 256;
  /// If there are any, the host picks the root port by XOR arithmetic (CXL 3.1 §9.18.1.4).
  std::vector<std::uint64_t> xor_maps;
  /// If set, the region has this size and the targets' switch maps it by MRDs, not by HDM decoders.
  std::optional<std::uint64_t> translated;
  /// If a target is missing at boot, the region waits for it, in a window planned from `targets` as they
  /// stand.
  bool may_be_absent = false;
};

struct RegionPlan {
  /// The HDM decoder that one switch or device needs for a set.
  struct Decoder {
    Path path;
    regs::Interleave interleave;
    std::vector<unsigned> ports;  ///< A switch's target list. Empty for a device.
    Hpa base{};
    std::uint64_t size = 0;
  };
  struct Set {
    Hpa base{};
    std::uint64_t size = 0;
    regs::Interleave window;  ///< Among `root_ports`, each of which is a host bridge of its own.
    std::vector<unsigned> root_ports;
    std::vector<std::uint64_t> xor_maps;
    std::vector<Decoder> decoders;  ///< Those further from the host come first.
  };

  std::vector<Set> sets;  ///< At rising addresses.
};

/// Hands out one host's addresses, decoders and device capacity, region by region (CXL 3.1 §9.13.1).
/// A set takes the same amount from each of its devices: all that the smallest has left.
class RegionPlanner {
 public:
  /// An Error has the region's name as its `where`, and leaves the planner as it was.
  Expected<RegionPlan> add(const RegionRequest& request);

 private:
  Expected<RegionPlan::Set> add_set(std::span<const Target> targets, regs::Interleave interleave);
  Expected<RegionPlan::Set> add_translated(const RegionRequest& request);
  Expected<> take_decoders(const RegionPlan::Set& set);
  Expected<Hpa> take_addresses(std::uint64_t share, unsigned ways);
  Expected<std::uint64_t> take_capacity(std::span<const Target> targets);

  std::uint64_t next_address_ = std::uint64_t{1} << 32U;  // Registers are mapped below.
  std::map<Path, std::uint64_t> capacity_used_;
  std::map<Path, std::size_t> decoders_used_;
};

/// The decoders that put the targets, where they are now, into the windows of an earlier plan.
Expected<RegionPlan> plan_again(const RegionRequest& request, const RegionPlan& earlier);

/// The plans for all the regions of one host, or the first Error.
Expected<std::vector<RegionPlan>> plan_regions(std::span<const RegionRequest> requests);

}  // namespace flitlab::host
