#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "base/ids.h"
#include "wire/almp.h"

// Tables 5-2, 5-3 and 5-4 of CXL 3.1.

namespace flitlab::arbmux {

using State = wire::VlsmState;

/// Tables 5-3 and 5-4 do not tell the L1 substates apart.
constexpr State as_listed(State state) { return is_l1(state) ? State::kL1_0 : state; }

class States {
 public:
  constexpr States(std::initializer_list<State> states) {
    for (const State state : states) bits_ |= 1U << raw(state);
  }
  [[nodiscard]] constexpr States operator~() const {
    States others{};
    others.bits_ = ~bits_;
    return others;
  }
  [[nodiscard]] constexpr bool has(State state) const { return (bits_ >> raw(state) & 1U) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

/// A row of Table 5-3. The standard does not number them: we count from the top.
struct Arc {
  enum class Ports : std::uint8_t { kBoth, kUpstream };
  enum class Flits : std::uint8_t { kBoth, k68, k256 };

  unsigned row;
  States from;
  State to;
  Ports ports = Ports::kBoth;
  Flits flits = Flits::kBoth;
};

/// A row of Table 5-4.
struct Resolution {
  unsigned row;
  State sent;
  State received;
  State resolved;
};

namespace table {
using enum wire::VlsmState;

/// Table 5-2: the request to the physical layer, by the states of the two vLSMs.
inline constexpr std::array kHeadings{kReset, kActive, kL1_0, kL1_1, kL1_2, kL1_3, kL2};
inline constexpr std::array<std::array<State, kHeadings.size()>, kHeadings.size()> kPhyRequests{{
    {kReset, kActive, kL1_0, kL1_1, kL1_2, kL1_3, kL2},
    {kActive, kActive, kActive, kActive, kActive, kActive, kActive},
    {kL1_0, kActive, kL1_0, kL1_0, kL1_0, kL1_0, kL1_0},
    {kL1_1, kActive, kL1_0, kL1_1, kL1_1, kL1_1, kL1_1},
    {kL1_2, kActive, kL1_0, kL1_1, kL1_2, kL1_2, kL1_2},
    {kL1_3, kActive, kL1_0, kL1_1, kL1_2, kL1_3, kL1_3},
    {kL2, kActive, kL1_0, kL1_1, kL1_2, kL1_3, kL2},
}};

inline constexpr auto kArcs = std::to_array<Arc>({
    {1, {kActive}, kL1_0},
    {2, {kActive}, kL2},
    {3, {kActive}, kActivePmnak, Arc::Ports::kUpstream, Arc::Flits::k256},
    {4, {kActivePmnak}, kActive, Arc::Ports::kUpstream, Arc::Flits::k256},
    {5, {kL1_0}, kRetrain},
    {6, {kActive}, kRetrain, Arc::Ports::kBoth, Arc::Flits::k68},
    {7, {kRetrain}, kActive},
    {8, {kRetrain}, kReset, Arc::Ports::kUpstream, Arc::Flits::k68},
    {9, ~States{kLinkDisable, kLinkError}, kLinkReset},
    {10, ~States{kLinkError}, kLinkDisable},
    {11, ~States{}, kLinkError},
    {12, {kL2}, kReset},
    {13, {kLinkDisable}, kReset},
    {14, {kLinkError}, kReset},
    {15, {kLinkReset}, kReset},
    {16, {kReset}, kActive},
});

inline constexpr auto kResolutions = std::to_array<Resolution>({
    {1, kReset, kReset, kReset},
    {2, kReset, kActive, kActive},
    {3, kReset, kL2, kReset},
    {4, kActive, kReset, kActive},
    {5, kActive, kActive, kActive},
    {6, kActive, kRetrain, kActive},
    {7, kActive, kL1_0, kRetrain},
    {8, kActive, kL2, kReset},
    {9, kRetrain, kActive, kActive},
    {10, kRetrain, kRetrain, kRetrain},
    {11, kRetrain, kL1_0, kRetrain},
    {12, kL1_0, kActive, kL1_0},
    {13, kL1_0, kRetrain, kL1_0},
    {14, kL1_0, kL1_0, kL1_0},
    {15, kL2, kActive, kL2},
    {16, kL2, kReset, kL2},
    {17, kL2, kL2, kL2},
});
}  // namespace table

/// A state that Table 5-2 does not list is a substate of Active, or on the way there.
constexpr State phy_request(State io, State cachemem) {
  const auto index = [](State state) {
    const auto* heading = std::ranges::find(table::kHeadings, state);
    return static_cast<std::size_t>(heading == table::kHeadings.end() ? 1
                                                                      : heading - table::kHeadings.begin());
  };
  return table::kPhyRequests[index(io)][index(cachemem)];
}

/// The row of Table 5-3 that lets such a port go from one state to the other.
constexpr std::optional<unsigned> arc(State from, State to, bool upstream, bool flit256) {
  const auto* found = std::ranges::find_if(table::kArcs, [&](const Arc& row) {
    return row.from.has(as_listed(from)) && row.to == as_listed(to) &&
           (upstream || row.ports == Arc::Ports::kBoth) &&
           row.flits != (flit256 ? Arc::Flits::k68 : Arc::Flits::k256);
  });
  return found == table::kArcs.end() ? std::nullopt : std::optional{found->row};
}

/// The row of Table 5-4 for a status exchange. None where the standard leaves the result undefined, which
/// includes rows 7 and 8 at a Downstream Port (§5.1.2.3.2).
constexpr std::optional<Resolution> resolve(State sent, State received, bool upstream) {
  const auto* found = std::ranges::find_if(table::kResolutions, [&](const Resolution& row) {
    return row.sent == as_listed(sent) && row.received == as_listed(received) &&
           (upstream || (row.row != 7 && row.row != 8));
  });
  if (found == table::kResolutions.end()) return std::nullopt;
  return Resolution{found->row, sent, received, is_l1(found->resolved) ? sent : found->resolved};
}

}  // namespace flitlab::arbmux
