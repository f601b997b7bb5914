#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "host/traffic_source.h"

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

  explicit LineTable(std::size_t tags);
  LineTable(const LineTable&) = delete;
  LineTable(LineTable&&) = delete;
  LineTable& operator=(const LineTable&) = delete;
  LineTable& operator=(LineTable&&) = delete;
  ~LineTable();

  /// Appends to `granted` the request itself, unless it has to wait.
  void begin(std::uint16_t tag, Access access, std::vector<Grant>& granted);
  /// A granted request to `line` is complete. Appends those that waited for it.
  void end(Hpa line, std::vector<Grant>& granted);

  [[nodiscard]] std::size_t size() const;

 private:
  struct State;
  struct Lines;  // Keeps a heavy header out of this one.
  struct Waiter {
    bool write = false;
    std::uint16_t next = 0;
  };

  std::unique_ptr<Lines> lines_;
  std::vector<Waiter> waiters_;  // By tag.
};

}  // namespace flitlab::host
