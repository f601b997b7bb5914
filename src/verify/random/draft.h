#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "verify/random/dice.h"
#include "verify/random/generator.h"
#include "verify/random/script.h"

namespace flitlab::stimulus {

/// A scenario in the making. Each step reads what the earlier ones have picked.
struct Draft {
  /// A device, or a logical device.
  struct Target {
    std::string name;
    std::string host;
    unsigned type = 3;
  };
  struct Link {
    std::string upper;
    std::string lower;
    std::string_view format;
  };

  [[nodiscard]] bool allows(std::string_view protocol) const {
    return std::ranges::count(constraints->protocols, protocol) > 0;
  }
  [[nodiscard]] Duration probe() const {
    // On a noisy link even idle time costs events.
    return focus == Focus::kNoise ? Duration{std::chrono::microseconds{40}} : std::chrono::seconds{1};
  }

  const Constraints* constraints;
  Dice dice;
  Script script;
  Focus focus{};
  Shape shape{};
  bool io_only = false;  ///< The links offer no CXL.cachemem, and so have one vLSM.
  std::vector<Target> targets;
  std::vector<Link> links;
  std::vector<std::string> translated;  ///< Regions of 64 KiB, in MRDs of 4 KiB.
};

/// Left unused by the traffic, for a manager to move.
inline constexpr std::string_view kSpareTarget = "mld.2";

void add_parts(Draft& draft);
void add_links(Draft& draft);
void add_traffic(Draft& draft);
void add_manager(Draft& draft);

}  // namespace flitlab::stimulus
