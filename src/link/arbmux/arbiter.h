#pragma once

#include <algorithm>
#include <cstdint>

#include "wire/flit68.h"

namespace flitlab::arbmux {

/// Chooses between the link layers when both have a flit. The standard leaves the policy open (CXL 3.1 §5.3).
struct Arbiter {
  enum class Policy : std::uint8_t {
    kWeighted,  ///< Each sends as many flits in a row as its weight. A weight of 0 counts as 1.
    kIoFirst,
    kCacheMemFirst,
  };

  Policy policy = Policy::kWeighted;
  unsigned io_weight = 0;
  unsigned cachemem_weight = 0;
  bool ios_turn = true;
  unsigned sent_in_turn = 0;

  constexpr wire::Protocol pick(bool io_ready, bool cachemem_ready) {
    using enum wire::Protocol;
    if (!io_ready) return cachemem_ready ? kCacheMem : kNull;
    if (!cachemem_ready || policy == Policy::kIoFirst) return kIo;
    if (policy == Policy::kCacheMemFirst) return kCacheMem;
    if (sent_in_turn >= std::max(ios_turn ? io_weight : cachemem_weight, 1U)) {
      ios_turn = !ios_turn;
      sent_in_turn = 0;
    }
    ++sent_in_turn;
    return ios_turn ? kIo : kCacheMem;
  }

  bool operator==(const Arbiter&) const = default;
};

}  // namespace flitlab::arbmux
