#pragma once

#include <functional>
#include <vector>

#include "base/rules/catalogue.h"
#include "fabric/checker/recording.h"

namespace flitlab::testing {

inline constexpr Direction kDown = Direction::kDown;
inline constexpr Direction kUp = Direction::kUp;

/// The clean recordings. Each is of a link that has trained, been enumerated and come to rest.
enum class Clean : std::uint8_t {
  k68,   ///< To a Type 3 device, with CXL.mem traffic and then a Recovery.
  k256,  ///< To a Type 2 device, at 64 GT/s under the CXL.io throttle.
  kMld,  ///< With 68B flits.
};

/// An edit after which `rule` is the first to be broken, or else the first after `behind`.
struct Breach {
  const Rule* rule = nullptr;
  Clean recording{};
  std::function<void(Recording&)> edit;
  const Rule* behind = nullptr;
};

std::vector<Breach> phy_breaches();
std::vector<Breach> arbmux_breaches();
std::vector<Breach> io_breaches();
std::vector<Breach> cachemem_breaches();
std::vector<Breach> transaction_breaches();

}  // namespace flitlab::testing
