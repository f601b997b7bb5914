#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "verify/random/constraints.h"

namespace flitlab::stimulus {

/// What a seed puts its weight on. Picking everything evenly would seldom reach a corner of anything.
enum class Focus : std::uint8_t { kOffers, kTraining, kPower, kNoise, kLoad, kManagement };

/// A scenario without faults.
struct Opening {
  Focus focus{};
  std::string text;
  /// From the start of the traffic until each source makes one more request, which shows that all has
  /// recovered. The faults must be over by then.
  Duration probe{};
};

Opening generate(std::uint64_t seed, const Constraints& constraints);

}  // namespace flitlab::stimulus
