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
    heard_ = true;
  }

  [[nodiscard]] bool heard() const { return heard_; }

  /// `make` is called only if somebody listens, so an event that nobody wants costs one branch.
  template <typename Make>
  [[gnu::always_inline]] void emit(const Make& make) const {
    if (heard_) [[unlikely]] {
      tell(make);
    }
  }

 private:
  template <typename Make>
  [[gnu::noinline]] void tell(Make make) const {
    const Event event = make();
    for (const auto& subscriber : subscribers_) subscriber(event);
  }

  bool heard_ = false;
  std::vector<std::function<void(const Event&)>> subscribers_;
};

}  // namespace flitlab::events
