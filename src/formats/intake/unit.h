#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"
#include "formats/intake/options.h"
#include "wire/flit256.h"
#include "wire/rate.h"

namespace flitlab::formats::intake {

/// What a file says of where and when bytes were seen.
struct Origin {
  std::uint64_t line = 0;  ///< Of the first byte, from 1.
  std::optional<Instant> at;
  std::optional<Direction> way;
  std::optional<unsigned> lane;
};

/// A packet, an ordered set or a flit, in wire order and descrambled.
struct Unit : Origin {
  /// Never kLink. A 68B flit has 68 bytes and a 256B flit 256; the size of the others is not checked.
  Content content = Content::kPackets;
  std::span<const std::uint8_t> bytes;
  /// Empty if every bit is known. Otherwise a mask for each byte, and `bytes` has 0 under it.
  std::span<const std::uint8_t> unknown;
  std::optional<wire::Coding> coding;     ///< Of an ordered set, where the file shows it.
  std::optional<wire::Layout256> layout;  ///< Of a 256B flit, where the file states it.
  /// Something of this stream is missing just before, so what a flit owed to earlier ones is void.
  bool after_gap = false;
  /// The file has no CRC for this 68B flit. That in `bytes` was computed, and proves nothing.
  bool crc_absent = false;
};

/// A line, or a stretch of a stream, that could not be read.
struct BadLine {
  std::uint64_t line = 0;
  std::string_view cause;  ///< Safe to print.
  std::string_view text;   ///< The line as it stands, if the fault lies in one. Not safe to print.
};

/// Is told of everything in the file's order. What it is shown lasts only for the call.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink(Sink&&) = delete;
  Sink& operator=(const Sink&) = delete;
  Sink& operator=(Sink&&) = delete;
  virtual ~Sink() = default;

  virtual void take(const Unit& unit) = 0;
  virtual void reject(const BadLine& bad) = 0;
  /// Asked after each line. True ends the reading, as when the output cannot be written.
  [[nodiscard]] virtual bool done() const { return false; }
};

}  // namespace flitlab::formats::intake
