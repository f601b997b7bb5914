#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"

namespace flitlab::formats::intake {

enum class Format : std::uint8_t {
  kHex,
  kDump,  ///< Of xxd, hexdump or od: offsets, and bytes.
  kReadmemh,
  kReadmemb,
  kIla,
  kSignalTap,
  kCapture,  ///< Our own.
};

/// Which of the bytes that are written was sent first.
enum class ByteOrder : std::uint8_t {
  kWire,      ///< The leftmost.
  kLittle,    ///< The rightmost of each word, which is its bits 7:0.
  kReversed,  ///< The rightmost of each line.
};

enum class Content : std::uint8_t {
  kPackets,  ///< Of any size: TLPs, DLLPs, ALMPs, MCTP packets, CCI messages.
  kOrderedSets,
  kFlits68,
  kFlits256,
  kLink,  ///< Ordered sets and flits of either size, as they come.
};

/// The columns of a logic analyser's export that carry one stream.
struct Probe {
  std::optional<Direction> way;
  std::optional<unsigned> lane;
  std::vector<std::string> data;   ///< Joined as in Verilog, the most significant first.
  std::vector<std::string> valid;  ///< A row counts if all are 1, or 0 for a name that begins with '!'.
  std::string last;                ///< 1 in a packet's last row.
};

/// What is left unset is found from the start of the file.
struct Options {
  Content content = Content::kLink;
  std::optional<Format> format;
  std::optional<ByteOrder> order;
  /// Of units that the file gives no direction. Those that it gives the other one are left out.
  std::optional<Direction> way;
  std::vector<Probe> probes;
  std::optional<unsigned> radix;  ///< Of data columns whose radix the file does not state.
  std::optional<unsigned> word_bits;
  /// 66 if 68B flits lack their protocol ID, and 64 if their CRC too.
  std::optional<unsigned> flit_bytes;
  bool raw_lanes = false;  ///< The bytes are symbols as a lane carries them, scrambled.

  /// For packets in a file whose lines are not packets: the size of the one that `start` begins, or 0 if
  /// more bytes are needed to tell. Without it a packet ends where its dump or its run of valid rows does.
  std::function<std::size_t(std::span<const std::uint8_t> start)> packet_size;
  /// Whether a packet has a CRC that holds, which tells the byte order.
  std::function<bool(std::span<const std::uint8_t> packet)> packet_sound;
};

}  // namespace flitlab::formats::intake
