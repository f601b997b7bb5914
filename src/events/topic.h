#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace flitlab::events {

/// One type of event, and who listens to it.
template <typename Event>
class Topic {
 public:
  void subscribe(std::function<void(const Event&)> subscriber) {
    subscribers_.push_back(std::move(subscriber));
  }

  /// `make` is called only if somebody listens, so an event that nobody wants costs one branch.
  template <typename Make>
  void emit(const Make& make) const {
    if (subscribers_.empty()) [[likely]] {
      return;
    }
    const Event event = make();
    for (const auto& subscriber : subscribers_) subscriber(event);
  }

 private:
  std::vector<std::function<void(const Event&)>> subscribers_;
};

}  // namespace flitlab::events
