#include "verify/explore/moves.h"

#include <algorithm>

namespace flitlab::explore {
namespace {

/// A timer this short can run out while ALMPs are under way: the wait before PMNAK, and L0p's pause.
constexpr Duration kBrief = std::chrono::microseconds{1};

class MoveLister {
 public:
  MoveLister(const Setup& setup, Ends& ends, const World& world, std::vector<Move>& moves)
      : setup_{setup}, ends_{ends}, world_{world}, moves_{moves} {}

  void list() {
    for (const Side side : kSides) {
      list_almps(side);
      list_ltssm(side);
      list_requests(side);
      if (setup_.insert && world_.listens(side)) list_insertions(side);
    }
    if (world_.next_width != 0 && world_.in_l0(kDsp) && world_.in_l0(kUsp)) add({kChangeWidth});

    // What follows takes long enough for all of the above to end first.
    const Duration first = first_timer();
    const bool quiet = first > kBrief && std::ranges::count(moves_, kSettling, &Move::cost) == 0;
    for (const Side side : kSides) list_timeouts(side, quiet ? first : kBrief);
    if (world_.in_l0(kUsp) && is_pm(end(kUsp).phy_request))
      add({kSendEios, kUsp, 0, quiet || !setup_.dwell ? kSettling : kRace});
  }

 private:
  using enum Move::Kind;
  using enum Move::Cost;

  [[nodiscard]] const Ends::End& end(Side side) const { return ends_[world_.ends[side]]; }
  void add(Move move) { moves_.push_back(move); }

  void list_almps(Side side) {
    if (world_.in_l0(side) && end(side).has_almp && world_.wires[side].size() < setup_.bound.in_flight)
      add({kSend, side});
    if (!world_.listens(side) || world_.wires[partner(side)].empty()) return;
    add({kDeliver, side});
    // Replay turns a corrupt 256B flit into a late one.
    if (!setup_.flit256) add({kCorrupt, side, 0, kFault});
    if (setup_.drop) add({kDrop, side, 0, kFault});
  }

  void list_insertions(Side side) {
    for (std::size_t index = 0; index < ends_.almps().size(); ++index) {
      const std::optional<wire::Almp> almp = wire::decode_almp(ends_.almps()[index]);
      if (almp && end(side).arbmux.has(almp->vlsm) && arbmux::as_listed(almp->state) == almp->state)
        add({kInsert, side, static_cast<std::uint8_t>(index), kFault});
    }
  }

  void list_ltssm(Side side) {
    const Ltssm own = world_.ltssms[side];
    const Ltssm partners = world_.ltssms[partner(side)];
    const bool all_heard = world_.wires[partner(side)].empty() || !world_.listens(side);
    if (partners == Ltssm::kRecovery) {
      // Whatever caused it may also have struck the last ALMPs before it.
      add({kFollowIntoRecovery, side, 0, all_heard ? kSettling : kRace});
    } else if (own == Ltssm::kL0) {
      add({kRecover, side, 0, kFault});
      if (partners == Ltssm::kSentEios && all_heard) add({kHearEios, side});
    } else if (own == Ltssm::kAsleep && end(side).phy_request == State::kActive) {
      add({kWake, side});
    }
    if (end(side).phy_request == State::kReset) add({kDetect, side});
  }

  void list_requests(Side side) {
    const ArbMux& arbmux = end(side).arbmux;
    std::uint8_t which = 0;
    for (const auto& [layer, state] : kStateRequests) {
      const arbmux::Vlsm& vlsm = arbmux.vlsm(layer);
      if (state == State::kActive && vlsm.state() == State::kActivePmnak) {
        add({kRequestState, side, which});  // It must (CXL 3.1 §5.1.2.4.2.2).
      } else if (state != vlsm.wish() && (state == State::kActive || vlsm.active())) {
        add({kRequestState, side, which, kRequest});
      }
      ++which;
    }
    // L0p sees of the vLSMs only whether all are asleep, so one of them is enough.
    if (!setup_.flit256 || setup_.vlsms > 1) return;
    for (which = 0; which < std::uint8_t{kWidthRequests.size()}; ++which)
      add({kRequestWidth, side, which, kRequest});
  }

  [[nodiscard]] Duration timer(Side side, std::size_t which) const {
    const Duration left = end(side).timers[which];
    const bool off = !world_.in_l0(side) || (!setup_.watchdog && left == arbmux::Settings{}.watchdog);
    return off ? Ends::kStopped : left;
  }

  [[nodiscard]] Duration first_timer() const {
    Duration first = Ends::kStopped;
    for (std::size_t which = 0; which < kTimers.size(); ++which)
      first = std::min({first, timer(kDsp, which), timer(kUsp, which)});
    return first;
  }

  bool waits_on(Side side, std::uint8_t which) {
    const EndId afterwards = ends_.react(world_.ends[side], {Input::Kind::kTimeout, which}).next;
    return ends_[afterwards].timers[which] != Ends::kStopped;
  }

  /// A timer that is longer than `due` runs out only if something is late, which is a fault. A 256B ALMP is
  /// never so late that a port stops waiting for it.
  void list_timeouts(Side side, Duration due) {
    for (std::uint8_t which = 0; which < std::uint8_t{kTimers.size()}; ++which) {
      const Duration left = timer(side, which);
      if (left == Ends::kStopped) continue;
      if (left <= due) {
        add({kTimeout, side, which});
      } else if (!setup_.flit256 || waits_on(side, which)) {
        add({kTimeout, side, which, kFault});
      }
    }
  }

  const Setup& setup_;
  Ends& ends_;
  const World& world_;
  std::vector<Move>& moves_;
};

}  // namespace

void list_moves(const Setup& setup, Ends& ends, const World& world, std::vector<Move>& moves) {
  moves.clear();
  if (!world.broken) MoveLister{setup, ends, world, moves}.list();
}

}  // namespace flitlab::explore
