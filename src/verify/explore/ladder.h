#pragma once

#include <string>
#include <vector>

#include "verify/explore/world.h"

namespace flitlab::explore {

/// What the two ports did on one path of a search. It has steps in place of times.
class Ladder {
 public:
  struct Rung {
    unsigned step = 0;
    Side side{};
    bool sends = false;
    std::string text;
  };

  [[nodiscard]] const std::vector<Rung>& rungs() const { return rungs_; }
  [[nodiscard]] unsigned steps() const { return steps_; }

  void begin_step(Move move, const World& before, const Ends& ends);
  void add(Side side, std::string text);
  void add(Side side, const Output& output);
  /// Where a port stays when nothing more happens.
  void add_rest(Side side, const ArbMux& arbmux);

 private:
  std::vector<Rung> rungs_;
  unsigned steps_ = 0;
};

}  // namespace flitlab::explore
