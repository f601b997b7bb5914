#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ring.h"

namespace flitlab::io {

/// TLPs from their first transmission until their Ack (PCIe 6.2 §3.6.2).
class RetryBuffer {
 public:
  struct Numbered {
    unsigned sequence;
    std::span<const std::uint8_t> bytes;  ///< Valid until the buffer next changes.
  };

  [[nodiscard]] std::size_t size() const { return tlps_.size(); }
  [[nodiscard]] bool empty() const { return tlps_.empty(); }
  [[nodiscard]] bool full() const { return tlps_.size() == kCapacity; }
  [[nodiscard]] unsigned oldest_sequence() const { return oldest_; }

  /// The number that the next new TLP will get.
  [[nodiscard]] unsigned next_sequence() const;

  void push(std::vector<std::uint8_t> tlp);
  /// Whether pop_unsent() has a TLP: a new one, or one of a replay.
  [[nodiscard]] bool has_unsent() const { return sent_ < tlps_.size(); }
  Numbered pop_unsent();

  /// Purges the TLPs up to `sequence`, and says how many. None if no such TLP awaits its Ack.
  std::optional<std::size_t> acknowledge(unsigned sequence);
  /// Everything is to be sent again. True if REPLAY_NUM rolled over: the fourth replay without progress.
  [[nodiscard]] bool begin_replay();

 private:
  static constexpr std::size_t kCapacity = 256;  // Ours. The sequence numbers would allow 2047.

  Ring<std::vector<std::uint8_t>> tlps_;
  unsigned oldest_ = 0;  // ACKD_SEQ + 1.
  std::size_t sent_ = 0;
  unsigned replay_num_ = 0;
};

}  // namespace flitlab::io
