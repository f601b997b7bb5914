#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/rule.h"
#include "wire/flit256.h"
#include "wire/flit_dllp.h"

// How a 256B flit carries a stream of TLPs and one DLLP (PCIe 6.2 §4.2.3.4.1, CXL 3.1 §6.2.3.1).

namespace flitlab::wire {

/// Of every kind but NOP, whole or in part.
inline constexpr unsigned kMostTlpsPerHalf = 8;

/// 236, or 232 in a latency-optimized flit.
std::size_t tlp_bytes_per_flit(Layout256 layout);

DllpPayload dllp_payload(const Flit256& flit, Layout256 layout);
/// Writes the bits. The type goes in the flit's header, which is the physical layer's.
void set_dllp_payload(Flit256& flit, Layout256 layout, std::uint32_t bits);

/// Fills the TLP bytes of one flit. What it is not given stays NOP TLPs.
class TlpWriter {
 public:
  TlpWriter(Flit256& flit, Layout256 layout);

  /// Whether another TLP, or the rest of one, can begin in this flit.
  [[nodiscard]] bool has_room();
  /// Only when has_room(). Returns what did not fit.
  std::span<const std::uint8_t> write(std::span<const std::uint8_t> tlp);

 private:
  Flit256& flit_;
  Layout256 layout_;
  std::size_t at_ = 0;  // Among the TLP bytes.
  unsigned tlps_in_half_ = 0;
};

/// Finds the TLPs in successive flits, and checks how they are packed.
class TlpReader {
 public:
  struct Found {
    std::span<const std::uint8_t> bytes;  ///< With its local prefixes. Good until the next read().
    FlitStatus status = FlitStatus::kGood;
  };

  explicit TlpReader(Layout256 layout) : layout_{layout} {}

  /// The TLPs that have ended. The last of an even half waits for the odd one, whose marker may be for it.
  std::span<const Found> read(const Flit256& flit, Part256 part);
  /// After a whole flit: what has come of the TLP that has not ended.
  [[nodiscard]] std::span<const std::uint8_t> partial() const {
    return std::span{bytes_}.subspan(ends_.empty() ? 0 : ends_.back());
  }
  /// A rule that the last read() found broken, or null.
  [[nodiscard]] const Rule* broken() const { return broken_; }

 private:
  void read_half(std::span<const std::uint8_t> bytes, std::size_t position);
  void apply_marker(const Flit256& flit);

  Layout256 layout_;
  std::vector<std::uint8_t> bytes_;  // TLPs back to back, without NOPs.
  std::vector<std::size_t> ends_;    // Of the whole ones.
  std::size_t missing_ = 0;          // Of the TLP or local prefix under way.
  bool in_prefixes_ = false;
  bool after_nop_ = false;
  bool flit_has_tlp_ = false;
  std::vector<Found> found_;
  const Rule* broken_ = nullptr;
};

}  // namespace flitlab::wire
