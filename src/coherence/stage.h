#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "sim/delay_line.h"

namespace flitlab::coherence {

/// Gives time to the machines of this folder, which have none. Items come out in order, each after its own
/// delay or right behind the one ahead, and whoever takes one may push more.
template <typename Item>
class Stage {
 public:
  Stage(sim::Scheduler& scheduler, std::function<void(const Item&)> take)
      : take_{std::move(take)}, line_{scheduler, this, sim::calls<&Stage::on_due>} {}

  [[nodiscard]] Instant now() const { return line_.now(); }

  void push(Duration delay, const Item& item) {
    last_ = std::max(last_, later(now(), delay));
    line_.push(last_) = item;
  }

 private:
  void on_due() {
    line_.drain([this](const Item& item) { due_.push_back(item); });
    for (const Item& item : due_) take_(item);
    due_.clear();
  }

  std::function<void(const Item&)> take_;
  std::vector<Item> due_;
  Instant last_;
  sim::DelayLine<Item> line_;
};

}  // namespace flitlab::coherence
