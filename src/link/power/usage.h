#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "base/time.h"

namespace flitlab::power {

/// What the wire is doing, as far as power goes.
enum class WireState : std::uint8_t { kL0, kL0p, kRecovery, kL1, kL2, kDown };
inline constexpr auto kWireStateNames =
    std::to_array<std::string_view>({"l0", "l0p", "recovery", "l1", "l2", "down"});

/// How a port spent a stretch of time.
struct Usage {
  struct Vlsm {
    Duration asleep{};
    std::uint64_t wakes = 0;
  };

  WireState state = WireState::kDown;                        ///< At its end.
  std::array<Duration, kWireStateNames.size()> residency{};  ///< By WireState.
  std::uint64_t wakes = 0;                                   ///< Of the wire, from L1 or L2.
  std::array<Vlsm, 2> vlsms{};                               ///< CXL.io, then CXL.cachemem.
  double joules = 0;

  // Each time that a message found its link layer asleep or going to sleep, the wait until it could leave.
  std::uint64_t waits = 0;
  Duration total_wait{};
  Duration longest_wait{};

  [[nodiscard]] Duration span() const {
    return std::accumulate(residency.begin(), residency.end(), Duration{});
  }
  [[nodiscard]] double mean_watts() const {
    return span() == Duration{} ? 0 : joules / std::chrono::duration<double>{span()}.count();
  }
  [[nodiscard]] Duration mean_wait() const {
    return waits == 0 ? Duration{} : total_wait / static_cast<std::int64_t>(waits);
  }
};

}  // namespace flitlab::power
