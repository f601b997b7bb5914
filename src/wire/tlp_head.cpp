#include "wire/tlp_head.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "wire/flit_tlp.h"

namespace flitlab::wire {
namespace {

constexpr std::size_t kHeadBytes = 16;

TlpExtent non_flit_extent(std::span<const std::uint8_t> bytes) {
  const Tlp first{.header = {__builtin_bswap32(load<std::uint32_t>(bytes))}};
  const std::size_t data = first.has_data() ? 4 * first.length() : 0;
  return {.prefix = first.kind() == TlpKind::kReserved,
          .data_bytes = data,
          .bytes = 4 * (first.header_dwords() + first.get(tlp::kDigestPresent)) + data};
}

}  // namespace

std::optional<TlpHead> decode_head(std::span<const std::uint8_t> bytes, bool flit_mode) {
  if (bytes.size() < kHeadBytes) return std::nullopt;
  const TlpExtent extent = flit_mode ? flit_tlp_extent(bytes) : non_flit_extent(bytes);
  const std::size_t needed = flit_mode ? extent.bytes - extent.data_bytes : kHeadBytes;
  if (extent.prefix || extent.data_bytes == 0 || bytes.size() < needed) return std::nullopt;

  std::vector<std::uint8_t> padded(extent.bytes);
  std::ranges::copy(bytes.first(needed), padded.begin());
  Expected<Tlp> packet = flit_mode ? decode_flit_tlp(padded) : decode_tlp(padded);
  if (!packet || !packet->prefixes.empty()) return std::nullopt;
  std::ranges::fill(packet->data, 0);
  const std::size_t offset = data_offset(*packet, padded.size());
  return TlpHead{.tlp = std::move(*packet), .data_offset = offset};
}

}  // namespace flitlab::wire
