#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "base/word_map.h"
#include "link/arbmux/arbmux.h"
#include "verify/explore/setup.h"

namespace flitlab::explore {

using arbmux::ArbMux;
using arbmux::State;

struct StateRequest {
  wire::VlsmId layer;
  State state;
};

/// What a link layer may ask for. Those of CXL.io come first.
inline constexpr auto kStateRequests = std::to_array<StateRequest>({
    {wire::VlsmId::kIo, State::kActive},
    {wire::VlsmId::kIo, State::kL1_0},
    {wire::VlsmId::kIo, State::kL2},
    {wire::VlsmId::kCacheMem, State::kActive},
    {wire::VlsmId::kCacheMem, State::kL1_0},
    {wire::VlsmId::kCacheMem, State::kL2},
});
inline constexpr auto kWidthRequests = std::to_array<arbmux::L0p::Wish>({{16}, {8}, {4, true}});
/// Whose timers an ARB/MUX has. The last is L0p's.
inline constexpr std::array<std::optional<wire::VlsmId>, 3> kTimers{wire::VlsmId::kIo,
                                                                    wire::VlsmId::kCacheMem};

/// One call of an ARB/MUX.
struct Input {
  enum class Kind : std::uint8_t {
    kPollAlmp,
    kAlmp,  ///< `which` is its place in Ends::almps().
    kCorruptAlmp,
    kStateRequest,  ///< In kStateRequests.
    kWidthRequest,  ///< In kWidthRequests.
    kTimeout,       ///< In kTimers.
    kWidth,         ///< `which` is the width.
    kRecovery,
    kL0,
    kSleep,
  };

  Kind kind{};
  std::uint8_t which = 0;
};

/// All that came of it.
struct Output {
  std::optional<std::uint32_t> almp;
  std::optional<ArbMux::Incident> incident;
  std::optional<arbmux::L0p::Order> order;
  arbmux::Steps steps;
};

enum class EndId : std::uint32_t {};

/// Keeps one copy of each ARB/MUX that a search meets, and remembers what each input made of it.
///
/// Their clock stands still. So a timer is either stopped or has all of its time left, and two that differ
/// only in when things happened are equal.
class Ends {
 public:
  static constexpr Duration kStopped = Duration::max();

  /// An ARB/MUX, and the answers that a search needs of it at every step.
  struct End {
    ArbMux arbmux;
    std::uint8_t transmits = 0;  ///< A set of VlsmIds, which are powers of two.
    std::uint8_t receives = 0;
    bool has_almp = false;
    State phy_request{};
    std::array<Duration, kTimers.size()> timers{};
  };
  struct Reaction {
    EndId next{};
    std::uint8_t almp = 0;   ///< After kPollAlmp.
    std::uint8_t width = 0;  ///< If not 0, the physical layer is to change to it.
    bool recover = false;
    std::optional<Check> broken;
  };

  EndId add(const ArbMux& arbmux);
  [[nodiscard]] const End& operator[](EndId id) const { return ends_[raw(id)]; }
  [[nodiscard]] const std::vector<std::uint32_t>& almps() const { return almps_; }
  /// The rows of Table 5-4 that any of them has used.
  [[nodiscard]] const std::set<unsigned>& resolution_rows() const { return resolution_rows_; }

  Reaction react(EndId id, Input input);
  /// The same call again, in full, for a ladder.
  [[nodiscard]] Output replay(EndId id, Input input) const;

 private:
  Output call(ArbMux& arbmux, Input input) const;

  std::vector<std::uint32_t> almps_ = wire::all_almps();
  std::deque<End> ends_;
  WordMap<std::vector<EndId>> by_looks_;
  WordMap<Reaction> reactions_;
  std::set<unsigned> resolution_rows_;
};

}  // namespace flitlab::explore
