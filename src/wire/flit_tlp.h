#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "wire/tlp.h"

// TLPs as Flit Mode has them, and their translation to and from Tlp, which has the other layout
// (PCIe 6.2 §2.2.1.2, §2.2.7.2, §2.2.9.2).

namespace flitlab::wire {

/// What the first DWORD of a header or a local prefix tells, whatever its Type (Table 2-5).
struct TlpExtent {
  bool nop = false;
  bool prefix = false;
  std::optional<FcType> fc_type;  ///< None for a TLP that takes no credit.
  std::size_t data_bytes = 0;
  std::size_t bytes = 0;  ///< From this DWORD to the end of the trailer.
};

/// `first` holds at least four bytes.
TlpExtent flit_tlp_extent(std::span<const std::uint8_t> first);

/// Why Flit Mode cannot carry `packet`, if it cannot.
Expected<> check_translatable(const Tlp& packet);

/// Replaces `bytes` with a translatable TLP. An ECRC is computed anew, and is wrong if the old one was.
void encode_flit_tlp(const Tlp& packet, std::vector<std::uint8_t>& bytes);

/// `bytes` are one TLP with its local prefixes. An Error says why Non-Flit Mode cannot carry it, or which OHC
/// it lacks. Segments are dropped, as on any link that leaves Flit Mode.
Expected<Tlp> decode_flit_tlp(std::span<const std::uint8_t> bytes);

}  // namespace flitlab::wire
