#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "wire/almp.h"

namespace flitlab::arbmux {

using State = wire::VlsmState;

/// A row of CXL 3.1 Table 5-4. L1.0 stands for every L1 substate.
struct Resolution {
  unsigned row;
  State sent;
  State received;
  State resolved;
};

inline constexpr auto kResolutions = std::to_array<Resolution>({
    {1, State::kReset, State::kReset, State::kReset},
    {2, State::kReset, State::kActive, State::kActive},
    {3, State::kReset, State::kL2, State::kReset},
    {4, State::kActive, State::kReset, State::kActive},
    {5, State::kActive, State::kActive, State::kActive},
    {6, State::kActive, State::kRetrain, State::kActive},
    {7, State::kActive, State::kL1_0, State::kRetrain},
    {8, State::kActive, State::kL2, State::kReset},
    {9, State::kRetrain, State::kActive, State::kActive},
    {10, State::kRetrain, State::kRetrain, State::kRetrain},
    {11, State::kRetrain, State::kL1_0, State::kRetrain},
    {12, State::kL1_0, State::kActive, State::kL1_0},
    {13, State::kL1_0, State::kRetrain, State::kL1_0},
    {14, State::kL1_0, State::kL1_0, State::kL1_0},
    {15, State::kL2, State::kActive, State::kL2},
    {16, State::kL2, State::kReset, State::kL2},
    {17, State::kL2, State::kL2, State::kL2},
});

constexpr bool is_l1(State state) { return state >= State::kL1_0 && state <= State::kL1_3; }

/// The row for a status exchange. None where the standard leaves the result undefined.
constexpr std::optional<Resolution> resolve(State sent, State received) {
  const auto as_listed = [](State state) { return is_l1(state) ? State::kL1_0 : state; };
  const auto* row = std::ranges::find_if(kResolutions, [&](const Resolution& candidate) {
    return candidate.sent == as_listed(sent) && candidate.received == as_listed(received);
  });
  return row == kResolutions.end() ? std::nullopt : std::optional{*row};
}

}  // namespace flitlab::arbmux
