#include "wire/seal256.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/bytes.h"
#include "wire/codes256.h"
#include "wire/conventions256.h"

namespace flitlab::wire {
namespace {

constexpr std::size_t kAlmpAt = 2;
constexpr std::size_t kStandardFecAt = 250;
constexpr std::size_t kOptimizedFecAt = 244;
static_assert(kConventions256.odd_crc_in_fec == kOptimizedFecAt,
              "swap_fec_and_odd_crc() makes the code word");

std::uint64_t get(const Flit256& flit, std::size_t at, std::size_t size) {
  // From the word that ends with the field, since the last field ends the flit.
  return load<std::uint64_t>(std::span{flit.bytes}.subspan(at + size - 8)) >> (8 * (8 - size));
}

void put(Flit256& flit, std::size_t at, std::size_t size, std::uint64_t value) {
  std::memcpy(&flit.bytes[at], &value, size);
}

std::uint64_t crc_of(const Flit256& flit, Part256 part) {
  return get(flit, crc_span(part).crc_at, crc_span(part).crc_size);
}

/// Returns the span's share in the FEC.
template <Part256 Part>
std::uint64_t write_crc(Flit256& flit) {
  const auto [crc, fec] = codes(flit, Part);
  put(flit, crc_span(Part).crc_at, crc_span(Part).crc_size, crc);
  return fec;
}

/// How a flit's codes differ from what its data gives.
struct Mismatch {
  bool crc = false;
  std::uint64_t syndromes = 0;

  void add(const Flit256& flit, Part256 part) {
    const Codes256 expected = codes(flit, part);
    syndromes ^= expected.fec;
    if (const std::uint64_t wrong = expected.crc ^ crc_of(flit, part); wrong != 0) [[unlikely]] {
      crc = true;
      syndromes ^= fec_of_crc(wrong, part);
    }
  }
};

Mismatch compare(const Flit256& flit, bool optimized) {
  Mismatch mismatch{.syndromes = get(flit, optimized ? kOptimizedFecAt : kStandardFecAt, kFecBytes)};
  if (optimized) {
    mismatch.add(flit, Part256::kEvenHalf);
    mismatch.add(flit, Part256::kOddHalf);
  } else {
    mismatch.add(flit, Part256::kWhole);
  }
  return mismatch;
}

void swap_fec_and_odd_crc(Flit256& flit) {
  const std::span bytes{flit.bytes};
  std::ranges::swap_ranges(bytes.subspan(kOptimizedFecAt, kFecBytes), bytes.subspan(kStandardFecAt));
}

[[gnu::noinline]] Checked256 mend(Flit256& flit, bool optimized, const Mismatch& mismatch) {
  FecBytes syndromes;
  std::memcpy(syndromes.data(), &mismatch.syndromes, syndromes.size());
  const Flit256 received = flit;
  if (optimized) swap_fec_and_odd_crc(flit);
  const bool located = fec_correct(flit.bytes, syndromes);
  if (optimized) swap_fec_and_odd_crc(flit);
  return {.valid = located && !compare(flit, optimized).crc,
          .crc_error = mismatch.crc,
          .corrected = flit != received};
}

}  // namespace

void seal(Flit256& flit, Layout256 layout) {
  if (layout == Layout256::kLatencyOptimized) {
    put(flit, kOptimizedFecAt, kFecBytes,
        write_crc<Part256::kOddHalf>(flit) ^ write_crc<Part256::kEvenHalf>(flit));
  } else {
    put(flit, kStandardFecAt, kFecBytes, write_crc<Part256::kWhole>(flit));
  }
}

void invert_crc(Flit256& flit, Part256 part) {
  const std::size_t fec_at = part == Part256::kWhole ? kStandardFecAt : kOptimizedFecAt;
  put(flit, crc_span(part).crc_at, crc_span(part).crc_size, ~crc_of(flit, part));
  put(flit, fec_at, kFecBytes, get(flit, fec_at, kFecBytes) ^ fec_of_crc(~std::uint64_t{0}, part));
}

bool crc_holds(const Flit256& flit, Part256 part) { return codes(flit, part).crc == crc_of(flit, part); }

Checked256 check(Flit256& flit, Layout256 layout) {
  const bool optimized = layout == Layout256::kLatencyOptimized;
  const Mismatch mismatch = compare(flit, optimized);
  if (!mismatch.crc && mismatch.syndromes == 0) [[likely]] {
    return {};
  }
  return mend(flit, optimized, mismatch);
}

void put_almp(Flit256& flit, std::uint32_t word) {
  flit.bytes.fill(kConventions256.after_almp);
  store(std::span{flit.bytes}.subspan(kAlmpAt), word);
}

std::uint32_t almp_word(const Flit256& flit) {
  return load<std::uint32_t>(std::span{flit.bytes}.subspan(kAlmpAt));
}

}  // namespace flitlab::wire
