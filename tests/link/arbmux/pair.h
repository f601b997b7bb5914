#pragma once

#include <array>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "link/arbmux/arbmux.h"

namespace flitlab::testing {

using Log = std::vector<std::string>;

/// Two ARB/MUXes on a wire whose ALMPs a test moves one at a time. The log has a line for each ALMP sent
/// ("DP > Request{Active}"), each state entered ("UP is Retrain"), each snapshot, resolution and Recovery. A
/// line about the cachemem vLSM says so.
class ArbMuxPair {
 public:
  enum End : std::uint8_t { kDp, kUp };
  struct Setup {
    bool flit256 = false;
    bool cachemem = false;
    arbmux::Settings dp;
    arbmux::Settings up;
  };

  explicit ArbMuxPair(const Setup& setup);
  /// With both ends Active, and nothing in the log.
  static ArbMuxPair active(const Setup& setup);

  arbmux::ArbMux& operator[](End end) { return ends_[end]; }
  void request(End end, arbmux::State state, wire::VlsmId layer = wire::VlsmId::kIo);
  void request(End end, arbmux::L0p::Wish wish, wire::VlsmId layer = wire::VlsmId::kIo);

  /// Puts all that `end` has to say on the wire.
  void send(End end);
  /// Hands the oldest ALMP that `from` sent to its partner. False if there is none.
  bool deliver(End from, bool corrupt = false);
  void drop(End from) { wires_[from].pop_front(); }
  void insert(End from, std::uint32_t word) { wires_[from].push_back(word); }
  /// In 68B mode, what is on the wire is lost.
  void recover(Duration lasting = {});
  void set_link_state(arbmux::State state);
  /// Lets time pass, with nothing sent.
  void wait(Duration span);
  /// Exchanges ALMPs until there are none, the Downstream Port first. Returns the log, and empties it.
  Log settle();
  Log take_log() { return std::exchange(log_, {}); }
  [[nodiscard]] Instant now() const { return now_; }

  std::set<unsigned> transition_rows;
  std::set<unsigned> resolution_rows;
  std::vector<std::string_view> broken_rules;

 private:
  void note(End end, const std::optional<arbmux::ArbMux::Incident>& incident = {});

  bool flit256_;
  std::array<arbmux::ArbMux, 2> ends_;
  std::array<std::deque<std::uint32_t>, 2> wires_;
  Instant now_;
  Log log_;
};

}  // namespace flitlab::testing
