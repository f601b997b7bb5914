#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "base/random.h"
#include "verify/explore/ends.h"

namespace flitlab::explore {

enum Side : std::uint8_t { kDsp, kUsp };

inline constexpr std::array kSides{kDsp, kUsp};

constexpr Side partner(Side side) { return side == kDsp ? kUsp : kDsp; }

/// What one port has sent and the other has not yet seen: ALMPs in order, and the protocol flits between
/// them.
///
/// A protocol flit changes no ARB/MUX, so it is no step of a search. Each link layer is taken to send
/// whenever it may, and each flit to arrive at any time until the next ALMP does.
class Wire {
 public:
  [[nodiscard]] unsigned size() const {
    return static_cast<unsigned>(std::ranges::find_if(slots_, [](unsigned slot) { return slot <= kFlits; }) -
                                 slots_.begin());
  }
  [[nodiscard]] bool empty() const { return slots_[0] <= kFlits; }
  /// A place in Ends::almps().
  [[nodiscard]] std::uint8_t front() const { return static_cast<std::uint8_t>((slots_[0] >> 2U) - 1); }
  /// The set of link layers that have flits ahead of the first ALMP.
  [[nodiscard]] std::uint8_t arriving_flits() const { return slots_[0] & kFlits; }
  [[nodiscard]] std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(slots_); }

  void send_flits(std::uint8_t layers) { slots_[size()] |= layers; }
  void send(std::uint8_t almp) { slots_[size()] |= static_cast<std::uint8_t>((almp + 1U) << 2U); }
  void pop() { *std::ranges::copy(std::next(slots_.begin()), slots_.end(), slots_.begin()).out = 0; }

  bool operator==(const Wire& other) const { return bits() == other.bits(); }

 private:
  static constexpr std::uint8_t kFlits = 3;

  // The flits before an ALMP in two bits, and above them the ALMP plus one, or 0 after the last.
  std::array<std::uint8_t, Bound::kMaxInFlight + 1> slots_{};
};

/// The LTSSM states that an ARB/MUX can tell apart. L1 and L2 differ only in what it asks for next.
enum class Ltssm : std::uint8_t { kL0, kRecovery, kSentEios, kAsleep };

/// One state of a search.
struct World {
  std::array<EndId, 2> ends{};
  std::array<Wire, 2> wires{};  ///< By sender.
  std::array<Ltssm, 2> ltssms{};
  std::uint8_t next_width = 0;  ///< If not 0, L0p is changing to it.
  std::optional<Check> broken;  ///< By the step that led here. None follows.

  [[nodiscard]] bool in_l0(Side side) const { return ltssms[side] == Ltssm::kL0; }
  /// A port that has sent its EIOS listens until its partner's comes.
  [[nodiscard]] bool listens(Side side) const { return in_l0(side) || ltssms[side] == Ltssm::kSentEios; }

  [[nodiscard]] std::uint64_t hash() const {
    const std::uint64_t rest = std::bit_cast<std::uint16_t>(ltssms) + (std::uint64_t{next_width} << 16U);
    return mix(mix(mix(std::bit_cast<std::uint64_t>(ends)) + wires[kDsp].bits()) + wires[kUsp].bits()) ^ rest;
  }

  bool operator==(const World&) const = default;
};

/// One step from a World to the next.
struct Move {
  enum class Kind : std::uint8_t {
    kSend,
    kDeliver,
    kCorrupt,
    kDrop,
    kInsert,
    kRequestState,
    kRequestWidth,
    kTimeout,
    kChangeWidth,
    kRecover,
    kFollowIntoRecovery,
    kSendEios,
    kHearEios,
    kWake,
    kDetect,
  };
  enum class Cost : std::uint8_t {
    kSettling,  ///< What a link does when it is left alone.
    kRace,      ///< Counts toward no bound, but is taken not to happen for ever.
    kRequest,
    kFault,
  };

  Kind kind{};
  Side side{};             ///< Of the port that acts or receives.
  std::uint8_t which = 0;  ///< As in Input.
  Cost cost = Cost::kSettling;
};

}  // namespace flitlab::explore
