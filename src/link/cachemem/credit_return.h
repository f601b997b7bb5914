#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/header68.h"
#include "wire/message.h"

namespace flitlab::cachemem {

using Credits = std::array<unsigned, wire::kCreditClasses>;

/// The receiver's side of flow control (CXL 2.0 §4.2.2): buffers that are free but not yet advertised, and
/// credits that the partner holds.
class CreditReturn {
 public:
  /// `way` is that of the messages received.
  CreditReturn(Direction way, const Credits& buffers) : way_{way}, owed_{buffers} {
    for (const unsigned credits : buffers) total_owed_ += credits;
  }

  [[nodiscard]] bool any_owed() const { return total_owed_ > 0; }
  [[nodiscard]] unsigned owed(std::size_t type) const { return owed_[type]; }

  /// A message arrived. False if its sender had no credit.
  bool spend(wire::CreditClass type) {
    if (granted_[type] == 0) return false;
    --granted_[type];
    return true;
  }

  /// Its buffer is free again.
  void release(wire::CreditClass type) {
    ++owed_[type];
    ++total_owed_;
  }

  /// The three credit fields of a flit header. Of two classes that share a field, the one owed more goes
  /// first.
  std::uint32_t take_fields() {
    if (total_owed_ == 0) return 0;
    std::uint32_t bits = 0;
#pragma GCC unroll 3
    for (const auto& [field, cache, mem, has_mem] : wire::header68::credit_fields(way_)) {
      const bool is_mem = has_mem && owed_[mem] > owed_[cache];
      const wire::CreditClass type = is_mem ? mem : cache;
      const unsigned count = wire::header68::credit_count(owed_[type]);
      const unsigned credits = wire::header68::credits_in(count);
      owed_[type] -= credits;
      total_owed_ -= credits;
      granted_[type] += credits;
      bits |= field.of(count | wire::header68::kCreditIsMem.of(is_mem ? 1 : 0));
    }
    return bits;
  }

 private:
  Direction way_;
  Credits owed_;
  Credits granted_{};
  unsigned total_owed_ = 0;
};

}  // namespace flitlab::cachemem
