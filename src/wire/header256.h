#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/field.h"
#include "wire/flit256.h"
#include "wire/flit68.h"

namespace flitlab::wire {

/// What a flit's sequence number means (PCIe 6.2 §4.2.3.4.2).
enum class ReplayCommand : std::uint8_t { kExplicit, kAck, kNak, kSelectiveNak };

/// The Flit Header (CXL 3.1 Table 6-5). PCIe has the same fields in DLP bytes 0 and 1.
struct alignas(8) Header256 {
  Protocol type = Protocol::kNull;  ///< kNull: an IDLE or NOP flit. PCIe has only that and kIo.
  bool prior_was_payload = false;
  bool dllp_type = false;  ///< The DLLP payload is an Optimized_Update_FC or a Flit_Marker.
  ReplayCommand command = ReplayCommand::kExplicit;
  std::uint16_t sequence = 0;

  [[nodiscard]] bool is_payload() const { return type != Protocol::kNull; }
  bool operator==(const Header256&) const = default;
};

/// In the two bytes taken as one big-endian word.
namespace header256 {
inline constexpr Field kType{"Flit Type", 14, 2};
inline constexpr Field kPrior{"Prior Flit Type", 13, 1};
inline constexpr Field kDllpType{"Type of DLLP Payload", 12, 1};
inline constexpr Field kCommand{"Replay Command", 10, 2};
inline constexpr Field kSequence{"Flit Sequence Number", 0, 10};
}  // namespace header256

constexpr std::size_t header_offset(Layout256 layout) { return layout == Layout256::kPcie ? 236 : 0; }

inline Header256 read_header(const Flit256& flit, Layout256 layout) {
  using namespace header256;
  const std::size_t at = header_offset(layout);
  const unsigned word = unsigned{flit.bytes[at]} << 8U | flit.bytes[at + 1];
  return {.type = static_cast<Protocol>(kType.get(word)),
          .prior_was_payload = kPrior.get(word) != 0,
          .dllp_type = kDllpType.get(word) != 0,
          .command = static_cast<ReplayCommand>(kCommand.get(word)),
          .sequence = static_cast<std::uint16_t>(kSequence.get(word))};
}

inline void write_header(Flit256& flit, Layout256 layout, const Header256& header) {
  using namespace header256;
  const std::uint32_t word =
      kType.of(static_cast<unsigned>(header.type)) | kPrior.of(header.prior_was_payload ? 1 : 0) |
      kDllpType.of(header.dllp_type ? 1 : 0) | kCommand.of(static_cast<unsigned>(header.command)) |
      kSequence.of(header.sequence);
  const std::size_t at = header_offset(layout);
  flit.bytes[at] = static_cast<std::uint8_t>(word >> 8U);
  flit.bytes[at + 1] = static_cast<std::uint8_t>(word);
}

/// Where a CXL.io or NOP flit has its four bytes of DLLP payload. All zeros say nothing.
constexpr std::size_t dllp_payload_offset(Layout256 layout) {
  return layout == Layout256::kLatencyOptimized ? 240 : 238;
}

inline bool has_dllp_payload(const Flit256& flit, Layout256 layout) {
  return load<std::uint32_t>(std::span{flit.bytes}.subspan(dllp_payload_offset(layout))) != 0;
}

inline void clear_dllp_payload(Flit256& flit, Layout256 layout) {
  store(std::span{flit.bytes}.subspan(dllp_payload_offset(layout)), std::uint32_t{0});
}

/// A Flit_Marker belongs to the flit's TLPs, as no other DLLP payload does (PCIe 6.2 Table 4-19).
inline bool has_flit_marker(const Flit256& flit, Layout256 layout) {
  return read_header(flit, layout).dllp_type && (flit.bytes[dllp_payload_offset(layout)] & 0x80U) != 0;
}

}  // namespace flitlab::wire
