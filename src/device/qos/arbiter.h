#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "device/qos/settings.h"

namespace flitlab::device {

/// Says whose request goes to the media next: start-time fair queueing by the allocations, among the logical
/// devices that are within their limits.
class QosArbiter {
 public:
  /// A bit for each logical device that has a request waiting.
  using Backlog = std::uint32_t;

  explicit QosArbiter(std::size_t lds) : lds_(lds) {}

  void configure(const QosSettings& settings, Duration media_latency);

  /// Its limit allows it a request.
  [[nodiscard]] bool is_due(std::size_t ld, Instant now) const { return lds_[ld].due <= now; }
  /// When the first of them is within its limit.
  [[nodiscard]] Instant next_due(Backlog backlog) const;
  /// `now` is no earlier than next_due().
  std::size_t grant(Backlog backlog, Instant now);

 private:
  struct Account {
    std::uint64_t stride = 0;  // The virtual time that a request costs.
    std::uint64_t start = 0;   // Of its next request, in virtual time.
    Duration spacing{};        // Of requests at its limit.
    Instant due;
  };

  std::vector<Account> lds_;
  std::uint64_t virtual_time_ = 0;
};

}  // namespace flitlab::device
