#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "wire/message.h"

namespace flitlab::cachemem {

/// The receiver's side of flow control, by class: buffers that are free but not yet advertised, and credits
/// that the partner holds. Each flit format adds how they are advertised.
template <std::size_t Classes>
class ReceiveCredits {
 public:
  using Buffers = std::array<unsigned, Classes>;

  explicit ReceiveCredits(const Buffers& buffers) : owed_{buffers} {
    for (const unsigned credits : buffers) total_owed_ += credits;
  }

  [[nodiscard]] bool any_owed() const { return total_owed_ > 0; }
  [[nodiscard]] unsigned total_owed() const { return total_owed_; }
  [[nodiscard]] unsigned owed(std::size_t type) const { return owed_[type]; }

  /// Messages have arrived. False if their sender lacked a credit.
  [[gnu::always_inline]] bool spend(wire::ClassCounts arrived) {
    const unsigned headers = arrived[wire::kMemReqRsp];
    const unsigned lines = arrived[wire::kMemData];
    if (!arrived.only_mem() || headers > granted_[wire::kMemReqRsp] || lines > granted_[wire::kMemData])
        [[unlikely]] {
      return spend_any(arrived);
    }
    granted_[wire::kMemReqRsp] -= headers;
    granted_[wire::kMemData] -= lines;
    return true;
  }

  /// A message's buffer is free again.
  void release(std::size_t type) {
    ++owed_[type];
    ++total_owed_;
  }

 protected:
  void grant(std::size_t type, unsigned credits) {
    owed_[type] -= credits;
    total_owed_ -= credits;
    granted_[type] += credits;
  }

 private:
  [[gnu::noinline]] bool spend_any(wire::ClassCounts arrived) {
    bool covered = true;
    for (std::size_t type = 0; type < Classes; ++type) {
      covered &= arrived[type] <= granted_[type];
      granted_[type] -= std::min(arrived[type], granted_[type]);
    }
    return covered;
  }

  Buffers owed_;
  Buffers granted_{};
  unsigned total_owed_ = 0;
};

}  // namespace flitlab::cachemem
