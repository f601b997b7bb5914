#pragma once

#include <cstdint>
#include <optional>

#include "mgmt/cci.h"
#include "mgmt/pinned.h"

namespace flitlab::mgmt {

/// Command set 03h: a clock that runs with simulated time (CXL 3.1 §8.2.9.4).
class Timestamp : Pinned {
 public:
  explicit Timestamp(Cci& cci);

  /// In nanoseconds since 1970. 0 until it has been set.
  [[nodiscard]] std::uint64_t now() const;

 private:
  const sim::Scheduler& scheduler_;
  std::optional<Instant> set_at_;
  std::uint64_t set_to_ = 0;
};

}  // namespace flitlab::mgmt
