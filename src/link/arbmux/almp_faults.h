#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"
#include "fault/fault.h"

namespace flitlab::arbmux {

/// Drops, corrupts, delays and inserts the ALMPs that one port sends.
class AlmpFaults {
 public:
  struct Sending {
    std::uint32_t word = 0;
    std::uint32_t flipped = 0;  ///< In the first copy of a 68B flit, or in the only one of a 256B flit.
  };

  /// A fault of one of those four kinds has fired.
  void handle_fault(const fault::Fault& fault, Instant now);
  /// None if the ALMP is dropped or held back.
  std::optional<Sending> pass(std::uint32_t word, Instant now);
  /// Forgets the ALMPs that are held back.
  void handle_stream_end() { held_.clear(); }

  [[nodiscard]] bool has_almp(Instant now) const { return !held_.empty() && held_.front().due <= now; }
  /// Only when has_almp().
  Sending poll_almp();
  [[nodiscard]] Instant poll_timeout(Instant now) const {
    return held_.empty() || has_almp(now) ? kNever : held_.front().due;
  }
  /// Those that have struck nothing.
  [[nodiscard]] std::vector<fault::Fault> unspent() const;

 private:
  struct Strike {
    fault::Fault fault;
    std::uint64_t victims = 0;
  };
  struct Held {
    Instant due;
    std::uint32_t word = 0;
  };

  void hold(Held almp);

  std::vector<Strike> strikes_;
  std::vector<Held> held_;  // The earliest first.
};

}  // namespace flitlab::arbmux
