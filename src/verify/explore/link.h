#pragma once

#include <optional>

#include "verify/explore/ladder.h"
#include "verify/explore/world.h"

namespace flitlab::explore {

/// Joins two ARB/MUXes, and plays the physical layer between them.
class Link {
 public:
  explicit Link(const Setup& setup) : setup_{setup} {}

  [[nodiscard]] Ends& ends() { return ends_; }
  /// From now on, all that happens is written on `ladder`, unless it is null.
  void narrate(Ladder* ladder) { ladder_ = ladder; }

  /// How many ways there are to start: the cases of CXL 3.1 §5.1.3.1.
  [[nodiscard]] unsigned starts() const { return setup_.flit256 ? 1 : 4; }
  World start(unsigned which);
  World after(World world, Move move);
  /// For a World that stays as it is unless it is disturbed: the check that it breaks, if any.
  std::optional<Check> judge_at_rest(const World& world);

 private:
  void make(World& world, Move move);
  void feed(World& world, Side side, Input input);
  void enter_recovery(World& world, Side side);
  void hear_eios(World& world);
  void carry_flits(World& world);

  Setup setup_;
  Ends ends_;
  Ladder* ladder_ = nullptr;
};

}  // namespace flitlab::explore
