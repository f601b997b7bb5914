#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "base/ring.h"
#include "wire/message.h"

namespace flitlab::cachemem {

/// The messages that wait to be packed, and the credits for them, by class.
template <std::size_t Classes>
class SendQueues {
 public:
  /// The counters saturate (CXL 2.0 §4.2.7), at the size that their registers have.
  static constexpr unsigned kMaxCredits = 1023;

  [[nodiscard]] const Ring<wire::Message>& operator[](std::size_t type) const { return queues_[type]; }
  [[nodiscard]] unsigned credits(std::size_t type) const { return credits_[type]; }
  [[nodiscard]] std::size_t sendable(std::size_t type) const {
    const std::size_t queued = queues_[type].size();
    return queued < credits_[type] ? queued : credits_[type];
  }
  /// A bit for each class that has a message and a credit.
  [[nodiscard]] unsigned ready() const { return filled_ & credited_; }

  [[gnu::always_inline]] void push(std::size_t type, const wire::Message& message) {
    filled_ |= 1U << type;
    queues_[type].push(message);
  }

  [[gnu::always_inline]] void add_credits(std::size_t type, unsigned credits) {
    const unsigned before = std::exchange(credits_[type], credits_[type] + credits);
    if (before == 0 || before + credits > kMaxCredits) [[unlikely]] {
      credits_[type] = std::min(before + credits, unsigned{kMaxCredits});
      credited_ |= static_cast<unsigned>(credits != 0) << type;
    }
  }

  /// The first message has gone, and has spent a credit.
  [[gnu::always_inline]] void pop(std::size_t type) {
    Ring<wire::Message>& queue = queues_[type];
    queue.pop();
    filled_ ^= static_cast<unsigned>(queue.empty()) << type;
    queue.rewind_if_empty();
    if (--credits_[type] == 0) [[unlikely]] {
      credited_ &= ~(1U << type);
    }
  }

 private:
  std::array<Ring<wire::Message>, Classes> queues_;
  std::array<unsigned, Classes> credits_{};
  unsigned filled_ = 0;
  unsigned credited_ = 0;
};

}  // namespace flitlab::cachemem
