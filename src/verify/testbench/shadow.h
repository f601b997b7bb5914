#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/rule.h"
#include "link/arbmux/vlsm.h"
#include "link/external/item.h"

namespace flitlab::testbench {

/// Judges one vLSM of another design by running ours on the same inputs.
///
/// The standard fixes neither how soon a vLSM acts on an input, nor in which order it takes those of its two
/// sides, nor its timeouts. So this keeps a copy of our vLSM for every such choice, and drops the copies that
/// the design's outputs contradict. The design is wrong when none is left.
class Shadow {
 public:
  using State = wire::VlsmState;

  struct Breach {
    const Rule* rule = nullptr;
    std::string detail;
  };

  /// `latency` is the longest from an input until the design shows its effect.
  Shadow(wire::VlsmId id, bool upstream, Duration latency);

  // The design's inputs.
  void handle_link(const external::PhyState& state, Instant now);
  void handle_received(const wire::Almp& almp, Instant now);
  /// Active, or a power state. It stands until the next, or until the link goes down.
  void handle_request(State state, Instant now);

  // Its outputs. After a breach, no other call may follow.
  std::optional<Breach> handle_sent(const wire::Almp& almp, Instant now);
  std::optional<Breach> handle_state(State state, Instant now);
  /// There has been no call for `latency`, so the design must have caught up.
  std::optional<Breach> handle_quiet();

 private:
  struct Input {
    Instant at;
    std::variant<external::PhyState, wire::Almp> what;
  };
  struct Request {
    Instant at;
    State state{};
  };
  /// One way in which a faultless design may have got this far.
  struct Guess {
    std::size_t inputs = 0;  // Of inputs_, those that it has taken.
    std::size_t requests = 0;
    State requested = State::kActive;
    bool link_down = true;
    bool flit256 = false;
    bool undefined = false;  // The standard says nothing more until the link goes down.
    // Made, and still to come out of the design. The first `lost` ALMPs need not.
    std::vector<State> states;
    std::vector<wire::Almp> almps;
    std::size_t lost = 0;
    arbmux::Vlsm vlsm;

    bool operator==(const Guess&) const = default;
  };

  void catch_up(Instant now);
  void branch_out();
  void add_successors(const Guess& guess);
  void add_own_moves(const Guess& guess);
  template <typename Move>
  void add(Guess guess, const Move& move);
  void take(Guess& guess, const external::PhyState& state, arbmux::Steps& steps) const;
  [[nodiscard]] bool recovery_follows(std::size_t input) const;
  template <typename Fits>
  bool keep(const Fits& fits);

  wire::VlsmId id_;
  bool upstream_;
  Duration latency_;
  State shown_ = State::kReset;
  std::deque<Input> inputs_;  // Those that a guess may not have taken yet.
  std::deque<Request> requests_;
  std::vector<Guess> guesses_;
};

}  // namespace flitlab::testbench
