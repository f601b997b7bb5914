#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "device/config.h"
#include "host/traffic_config.h"
#include "link/config.h"
#include "link/phy/config.h"
#include "switch/config.h"

namespace flitlab::fabric {

/// A system to build. Counted parts are expanded, names have become indices, and the whole is a forest with
/// a host at each root: whoever makes one has checked that.
struct Description {
  struct Host {
    std::string name;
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

  struct Region {
    std::string name;
    std::size_t host = 0;
    std::vector<std::size_t> targets;  ///< Devices. Each run of `ways` of them is one interleave set.
    unsigned ways = 1;
    unsigned granularity = 256;
  };
  struct Traffic {
    std::string name;
    std::size_t region = 0;
    host::TrafficConfig config;
  };

  std::uint64_t seed = 1;
  std::vector<Host> hosts;
  std::vector<Switch> switches;
  std::vector<Device> devices;
  std::vector<Link> links;
  std::vector<Region> regions;
  std::vector<Traffic> traffic;
};

}  // namespace flitlab::fabric
