#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "base/word_map.h"
#include "traffic/source.h"

namespace flitlab::host {

/// What a line holds after its `version`th write: zeros at first, then data that no other write shares.
Line contents(Hpa line, std::uint32_t version);

/// Keeps order among the requests to each line, which CXL.mem does not, and counts its writes. Reads may be
/// in flight together, and a write only alone. A line takes memory while in use, and once written.
class LineTable {
 public:
  /// A request that may now be sent: the version that it writes, or must read.
  struct Grant {
    std::uint16_t tag;
    std::uint32_t version;
  };

  explicit LineTable(std::size_t tags = 0) : waiters_(tags) {}
  void set_tags(std::size_t tags) { waiters_.resize(tags); }

  void prefetch(Hpa line) const { lines_.prefetch(raw(line) / kLineBytes); }
  /// Appends to `granted` the request itself, unless it has to wait.
  void begin(std::uint16_t tag, traffic::Access access, std::vector<Grant>& granted);
  /// A granted request to `line` is complete. Appends those that waited for it.
  void end(Hpa line, std::vector<Grant>& granted);

  /// The same for one that will not be answered. If it is a write, it may have taken effect or not.
  void abandon(Hpa line, std::vector<Grant>& granted);

  /// Each line of the range holds zeros or what it held, until it is next written.
  void allow_zeros(traffic::Range range);
  /// For a line with a read in flight: how many of its last versions it may hold, if it may also hold zeros.
  [[nodiscard]] unsigned candidates(Hpa line) const {
    return lines_.find(raw(line) / kLineBytes)->candidates;
  }
  /// The range leads somewhere else now, so each of its lines holds anything until it is next written.
  void void_contents(traffic::Range range);
  void void_line(Hpa line);
  /// For a line with a read in flight.
  [[nodiscard]] bool is_void(Hpa line) const;

  [[nodiscard]] std::size_t size() const { return lines_.size(); }

 private:
  struct State {
    std::uint32_t version = 0;
    std::uint32_t in_flight = 0;
    bool writing = false;
    bool has_waiters = false;
    bool voided = false;
    std::uint8_t candidates = 0;
    std::uint16_t first = 0;  // Tags.
    std::uint16_t last = 0;

    [[nodiscard]] bool admits(bool write) const { return in_flight == 0 || (!write && !writing); }

    Grant grant(std::uint16_t tag, bool write) {
      ++in_flight;
      writing = write;
      voided &= !write;
      if (write && ++version == 0) version = 1;
      return {tag, version};
    }
  };
  struct Waiter {
    bool write = false;
    std::uint16_t next = 0;
  };

  void release(Hpa line, State& state, std::vector<Grant>& granted);

  WordMap<State> lines_;
  std::vector<traffic::Range> voided_;
  std::vector<Waiter> waiters_;  // By tag.
};

}  // namespace flitlab::host
