#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "device/config.h"
#include "fabric/manager_config.h"
#include "host/config.h"
#include "link/config.h"
#include "link/phy/config.h"
#include "switch/config.h"
#include "switch/mem/mrd.h"
#include "traffic/cache.h"
#include "traffic/config.h"
#include "traffic/io.h"

namespace flitlab::fabric {

/// A system to build. Counted parts are expanded, names have become indices, and each host can reach its
/// targets in one way: whoever makes one has checked that.
struct Description {
  /// A device, or one of its logical devices.
  struct Target {
    std::size_t device = 0;
    unsigned ld = 0;

    auto operator<=>(const Target&) const = default;
  };

  struct Host {
    std::string name;
    host::Config config;
    sw::Tenant tenant;
    std::vector<Target> binds;  ///< Beside the targets of its regions.
  };
  struct Switch {
    std::string name;
    sw::Config config;
  };
  struct Device {
    std::string name;
    device::Config config;
  };

  enum class Kind : std::uint8_t { kHost, kSwitch, kDevice };
  struct End {
    Kind kind = Kind::kHost;
    std::size_t part = 0;  ///< Into `hosts`, `switches` or `devices`.
    unsigned port = 0;     ///< Its Port Number, 0 to 255, unique within the part.
    phy::Offer offer;      ///< The builder clears `cache`, `mem` and `mld` where the part cannot use them.
    link::Config config;
  };
  struct Link {
    std::string name;
    End dsp;  ///< The host's side.
    End usp;
    phy::ChannelConfig channel;
  };

  struct Mrd {
    sw::Mrd mrd;  ///< Its base counts from that of the region, and its target is an index into the region's.
    std::optional<Duration> at;  ///< After the traffic has started. None: ahead of it.
  };
  struct Region {
    std::string name;
    std::size_t host = 0;
    std::vector<Target> targets;  ///< Each run of `ways` of them is one interleave set.
    unsigned ways = 1;
    unsigned granularity = 256;
    std::vector<std::uint64_t> xor_maps;
    std::optional<std::uint64_t> translated;  ///< Its size, if `mrds` map it and HDM decoders do not.
    std::vector<Mrd> mrds;
    bool hot_add = false;  ///< Its targets are not bound to its host at first.
  };

  /// A host, a device or a logical device.
  struct Agent {
    Kind kind = Kind::kHost;
    std::size_t part = 0;
    unsigned ld = 0;

    bool operator==(const Agent&) const = default;
  };
  struct Traffic {
    std::string name;
    std::optional<std::size_t> region;  ///< CXL.mem has one, and neither `from` nor `to`.
    traffic::Config config;
    traffic::Protocol protocol = traffic::Protocol::kMem;
    std::optional<Agent> from;
    std::optional<Agent> to;
    traffic::IoConfig io;
    traffic::CacheConfig cache;
  };

  std::uint64_t seed = 1;
  std::vector<Host> hosts;
  std::vector<Switch> switches;
  std::vector<Device> devices;
  std::vector<Link> links;
  std::vector<Region> regions;
  std::vector<Traffic> traffic;
  std::vector<ManagerConfig> managers;
};

}  // namespace flitlab::fabric
