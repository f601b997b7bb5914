#include "wire/io_flit256.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/rules/io.h"
#include "wire/flit_tlp.h"

namespace flitlab::wire {
namespace {

struct Half {
  std::size_t at;
  std::size_t bytes;
};

struct IoBytes {
  std::array<Half, 2> halves;
  std::size_t dllp;
  std::size_t header;  // The byte that holds Type of DLLP Payload.
};

/// By Layout256. CXL shifts PCIe's rules by its two header bytes (CXL 3.1 §4.1). In a latency-optimized flit
/// we take the halves that the rules speak of to be those that the CRCs cover.
constexpr std::array<IoBytes, 3> kIoBytes{{
    {{{{2, 128}, {130, 108}}}, 238, 0},
    {{{{2, 120}, {128, 112}}}, 240, 0},
    {{{{0, 128}, {128, 108}}}, 238, 236},
}};
constexpr Field kDllpType{"Type of DLLP Payload", 4, 1};
constexpr std::size_t kNopAlignment = 16;

}  // namespace

std::size_t tlp_bytes_per_flit(Layout256 layout) {
  const auto& [even, odd] = kIoBytes[raw(layout)].halves;
  return even.bytes + odd.bytes;
}

DllpPayload dllp_payload(const Flit256& flit, Layout256 layout) {
  const IoBytes& where = kIoBytes[raw(layout)];
  return {.bits = __builtin_bswap32(load<std::uint32_t>(std::span{flit.bytes}.subspan(where.dllp))),
          .type = kDllpType.get(flit.bytes[where.header]) != 0};
}

void set_dllp_payload(Flit256& flit, Layout256 layout, std::uint32_t bits) {
  store(std::span{flit.bytes}.subspan(kIoBytes[raw(layout)].dllp), __builtin_bswap32(bits));
}

TlpWriter::TlpWriter(Flit256& flit, Layout256 layout) : flit_{flit}, layout_{layout} { flit = {}; }

bool TlpWriter::has_room() {
  if (tlps_in_half_ == kMostTlpsPerHalf) {
    const std::size_t even = kIoBytes[raw(layout_)].halves[0].bytes;
    at_ =
        at_ < even ? (even + kNopAlignment - 1) / kNopAlignment * kNopAlignment : tlp_bytes_per_flit(layout_);
    tlps_in_half_ = 0;
  }
  return at_ < tlp_bytes_per_flit(layout_);
}

std::span<const std::uint8_t> TlpWriter::write(std::span<const std::uint8_t> tlp) {
  std::size_t start = 0;
  for (const Half& half : kIoBytes[raw(layout_)].halves) {
    const std::size_t end = start + half.bytes;
    if (at_ < end && !tlp.empty()) {
      const std::size_t count = std::min(tlp.size(), end - at_);
      std::ranges::copy(tlp.first(count), std::span{flit_.bytes}.subspan(half.at + at_ - start).begin());
      tlp = tlp.subspan(count);
      at_ += count;
      tlps_in_half_ = at_ == end ? 0 : tlps_in_half_ + 1;
    }
    start = end;
  }
  return tlp;
}

std::span<const TlpReader::Found> TlpReader::read(const Flit256& flit, Part256 part) {
  // Forget what the last call handed out.
  const std::size_t done = found_.empty() ? 0 : ends_[found_.size() - 1];
  bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(done));
  ends_.erase(ends_.begin(), ends_.begin() + std::ssize(found_));
  for (std::size_t& end : ends_) end -= done;
  found_.clear();
  broken_ = nullptr;

  const auto& [even, odd] = kIoBytes[raw(layout_)].halves;
  const std::span<const std::uint8_t> all{flit.bytes};
  if (part != Part256::kOddHalf) {
    flit_has_tlp_ = false;
    read_half(all.subspan(even.at, even.bytes), 0);
  }
  if (part != Part256::kEvenHalf) read_half(all.subspan(odd.at, odd.bytes), even.bytes);

  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    if (part == Part256::kEvenHalf && end == bytes_.size()) break;
    found_.push_back({std::span{bytes_}.subspan(start, end - start)});
    start = end;
  }
  if (part != Part256::kEvenHalf) apply_marker(flit);
  return found_;
}

/// `position` is that of `bytes` among the flit's TLP bytes.
void TlpReader::read_half(std::span<const std::uint8_t> bytes, std::size_t position) {
  unsigned tlps = missing_ > 0 || in_prefixes_ ? 1 : 0;
  for (std::size_t at = 0; at < bytes.size();) {
    if (missing_ == 0 && bytes[at] == 0) {
      after_nop_ = true;
      at += 4;
      continue;
    }
    if (missing_ == 0) {
      if (after_nop_ && (position + at) % kNopAlignment != 0) broken_ = &rules::kIoNopAlignment;
      if (!in_prefixes_) ++tlps;
      const TlpExtent extent = flit_tlp_extent(bytes.subspan(at));
      missing_ = extent.bytes;
      in_prefixes_ = extent.prefix;
      after_nop_ = false;
    }
    const auto piece = bytes.subspan(at, std::min(missing_, bytes.size() - at));
    bytes_.insert(bytes_.end(), piece.begin(), piece.end());
    at += piece.size();
    missing_ -= piece.size();
    if (missing_ == 0 && !in_prefixes_) ends_.push_back(bytes_.size());
  }
  if (tlps > kMostTlpsPerHalf) broken_ = &rules::kIoTlpsPerHalf;
  flit_has_tlp_ = flit_has_tlp_ || tlps > 0;
}

/// A TLP that runs on into the next flit is marked again there, which is where we heed it.
void TlpReader::apply_marker(const Flit256& flit) {
  const FlitDllp dllp = decode_flit_dllp(dllp_payload(flit, layout_));
  const auto* marker = std::get_if<FlitMarker>(&dllp);
  if (!marker || marker->status == FlitStatus::kGood) return;
  if (marker->status == FlitStatus::kReserved || !flit_has_tlp_) {
    broken_ = &rules::kIoFlitMarker;
  } else if (missing_ == 0 && !in_prefixes_) {
    found_.back().status = marker->status;
  }
}

}  // namespace flitlab::wire
