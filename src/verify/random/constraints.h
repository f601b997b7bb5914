#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "fault/fault.h"

namespace flitlab::stimulus {

enum class Shape : std::uint8_t { kDirect, kSwitch, kCascade, kPool };
inline constexpr std::array<std::string_view, 4> kShapeNames{"direct", "switch", "cascade", "pool"};
inline constexpr std::array<std::string_view, 3> kFormatNames{"68b", "256b", "256b-lopt"};
inline constexpr std::array<std::string_view, 3> kProtocolNames{"mem", "io", "cache"};

constexpr bool suits_flits(fault::Kind kind, bool flit256) {
  return flit256 ? kind != fault::Kind::kCorruptProtocolId && kind != fault::Kind::kBadLcrc
                 : kind != fault::Kind::kLatePoison;
}

/// What a seed may pick from. No list but that of faults is empty.
struct Constraints {
  std::vector<Shape> shapes{Shape::kDirect, Shape::kSwitch, Shape::kCascade, Shape::kPool};
  std::vector<std::string_view> formats{kFormatNames.begin(), kFormatNames.end()};
  std::vector<std::string_view> protocols{kProtocolNames.begin(), kProtocolNames.end()};
  std::vector<fault::Kind> faults = all_faults();  ///< Power requests are `kRequest`.
  bool noise = true;
  bool power = true;
  bool management = true;
  bool mismatches = true;  ///< Offers and channels that need not give a working CXL link.

  static std::vector<fault::Kind> all_faults() {
    std::vector<fault::Kind> kinds;
    while (kinds.size() < fault::kKindNames.size()) kinds.push_back(static_cast<fault::Kind>(kinds.size()));
    return kinds;
  }
};

}  // namespace flitlab::stimulus
