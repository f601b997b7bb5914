#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/field.h"
#include "wire/flit256.h"
#include "wire/message.h"
#include "wire/positions256.h"

// The slots of 256B flits with hierarchy-based routing (CXL 3.1 §4.3.2 to §4.3.4).

namespace flitlab::wire {

inline constexpr std::size_t kSlots256 = positions256::kSlots;
/// The slots that lie wholly in the even half of a latency-optimized flit.
inline constexpr std::size_t kEvenHalfSlots = 7;
/// An H or HS slot takes data headers only while no more data slots than this are still to come.
inline constexpr std::size_t kMostRollover = 16;

/// 256B mode has a sixth class each way beyond those of CreditClass: BIRsp down, and BISnp up.
inline constexpr std::size_t kBackInvalidate = kCreditClasses;
inline constexpr std::size_t kClasses256 = kCreditClasses + 1;

/// Fields that only 256B flits have. A Message holds them above its 68B bits.
inline constexpr Field kCacheId{"cache_id", 96, 4};  ///< In D2H Req and every H2D message.
inline constexpr Field kCkid{"ckid", 96, 13};        ///< In M2S Req and RwD.

constexpr Uint128 low_bits(unsigned count) { return count == 0 ? 0 : ~Uint128{0} >> (128 - count); }

/// Turns a Message's header into its 256B form and back.
class HeaderCodec {
 public:
  constexpr HeaderCodec() = default;
  constexpr explicit HeaderCodec(const positions256::Header& header)
      : below_{low_bits(header.cut_at)},
        above_{low_bits(header.fields_68 - header.cut_bits) & ~below_},
        trailer_{header.trailer ? Uint128{1} << (header.fields_68 - header.cut_bits) : 0},
        id_mask_{static_cast<std::uint32_t>(low_bits(header.id_bits))},
        cut_{header.cut_bits},
        id_lsb_{static_cast<std::uint8_t>(header.fields_68 - header.cut_bits + (header.trailer ? 1 : 0))} {
    ensure(id_lsb_ + header.id_bits <= header.bits, "a header holds its fields");
  }

  [[nodiscard, gnu::always_inline]] constexpr Uint128 encode(const Message& message) const {
    const Uint128 header = message.header;
    const Uint128 id = static_cast<std::uint32_t>(header >> kCkid.lsb) & id_mask_;
    return (header & below_) | (header >> cut_ & above_) | (message.has_byte_enable ? trailer_ : 0) |
           id << id_lsb_;
  }

  /// Ignores what lies above the header in `bits`.
  [[nodiscard, gnu::always_inline]] constexpr Uint128 decode(Uint128 bits) const {
    const Uint128 id = static_cast<std::uint32_t>(bits >> id_lsb_) & id_mask_;
    return (bits & below_) | (bits & above_) << cut_ | id << kCkid.lsb;
  }
  [[nodiscard]] constexpr bool has_trailer(Uint128 bits) const { return (bits & trailer_) != 0; }

 private:
  Uint128 below_ = 0;
  Uint128 above_ = 0;
  Uint128 trailer_ = 0;
  std::uint32_t id_mask_ = 0;
  std::uint8_t cut_ = 0;
  std::uint8_t id_lsb_ = 0;
};

/// By direction and class.
[[maybe_unused]] constexpr auto kHeaderCodecs = [] {
  std::array<std::array<HeaderCodec, kClasses256>, 2> codecs;
  for (std::size_t way = 0; way < 2; ++way) {
    for (std::size_t type = 0; type < kClasses256; ++type) {
      codecs[way][type] = HeaderCodec{positions256::kHeaders[way][type]};
    }
  }
  return codecs;
}();

enum class SlotKind : std::uint8_t { kG, kH, kHs };

constexpr SlotKind slot_kind(Layout256 layout, std::size_t slot) {
  if (slot == 0) return SlotKind::kH;
  return slot == 8 && layout == Layout256::kLatencyOptimized ? SlotKind::kHs : SlotKind::kG;
}
constexpr unsigned slot_bits(SlotKind kind) { return 128 - 16 * raw(kind); }

class SlotFormat256 {
 public:
  struct Place {
    std::uint8_t type = 0;
    std::uint8_t lsb = 0;
  };

  /// An encoding that holds no messages.
  constexpr SlotFormat256() = default;

  /// H and HS slots have the places that end within them. The first is always there, if need be without its
  /// top bits, which must then be zero.
  constexpr SlotFormat256(Direction way, std::initializer_list<std::size_t> types) : way_{way} {
    unsigned lsb = positions256::kSlotFmt.width;
    for (const std::size_t type : types) {
      const bool first = counts_[0] == 0;
      places_[counts_[0]] = {static_cast<std::uint8_t>(type), static_cast<std::uint8_t>(lsb)};
      lsb += positions256::kHeaders[raw(way)][type].bits;
      for (const SlotKind kind : {SlotKind::kG, SlotKind::kH, SlotKind::kHs}) {
        if (first || lsb <= slot_bits(kind)) ++counts_[raw(kind)];
      }
    }
    ensure(counts_[0] == types.size(), "a G slot holds every message of its format");
  }

  [[nodiscard]] constexpr bool travels(Direction way) const { return counts_[0] > 0 && way == way_; }
  [[nodiscard]] constexpr std::span<const Place> places(SlotKind kind) const {
    return {places_.data(), counts_[raw(kind)]};
  }

 private:
  Direction way_{};
  std::array<Place, 4> places_{};
  std::array<std::uint8_t, 3> counts_{};  // By SlotKind.
};

/// Tables 4-14 to 4-16, by SlotFmt.
constexpr std::array<SlotFormat256, 16> kSlotFormats256{{
    {Direction::kDown, {kCacheReq, kCacheRsp}},
    {Direction::kDown, {kCacheRsp, kCacheRsp, kCacheRsp}},
    {Direction::kUp, {kCacheReq, kCacheRsp, kCacheRsp}},
    {Direction::kUp, {kCacheRsp, kCacheRsp, kCacheRsp, kCacheRsp}},
    {Direction::kDown, {kMemReqRsp}},
    {Direction::kDown, {kBackInvalidate, kBackInvalidate, kBackInvalidate}},
    {Direction::kUp, {kBackInvalidate, kMemReqRsp}},
    {Direction::kUp, {kMemReqRsp, kMemReqRsp, kMemReqRsp}},
    {},
    {},
    {},
    {},
    {Direction::kDown, {kCacheData, kCacheData, kCacheData, kCacheData}},
    {Direction::kUp, {kCacheData, kCacheData, kCacheData, kCacheData}},
    {Direction::kDown, {kMemData}},
    {Direction::kUp, {kMemData, kMemData, kMemData}},
}};
/// H8 and HS8 hold a control message.
inline constexpr unsigned kControlFormat = 8;

/// By direction: the format of a slot that holds nothing. Any would do that is not one of data headers.
constexpr std::array<unsigned, 2> kBlankFormat{0, 3};

/// "S2M BISnp".
std::string_view class_name(Direction way, std::size_t type);
/// "G6: S2M BISnp + S2M NDR", "H15: 2 S2M DRS", "H8: LLCTRL", "G9: reserved".
std::string describe_format(SlotKind kind, unsigned format);

inline Uint128 load_slot(const Flit256& flit, const positions256::SlotBytes& where) {
  const std::span<const std::uint8_t> bytes{flit.bytes};
  const auto bits = load<Uint128>(bytes.subspan(where.at));
  if (where.bytes == kChunkBytes) [[likely]] {
    return bits;
  }
  // The others lack a part of their upper word.
  const unsigned width = 8U * (where.bytes - 8U);
  std::uint64_t upper = static_cast<std::uint64_t>(bits >> 64U) & ~(~std::uint64_t{0} << width);
  if (where.rest != 0) upper |= load<std::uint64_t>(bytes.subspan(where.rest)) << width;
  return Uint128{upper} << 64U | static_cast<std::uint64_t>(bits);
}

inline void store_slot(Flit256& flit, const positions256::SlotBytes& where, Uint128 bits) {
  const std::span<std::uint8_t> bytes{flit.bytes};
  if (where.bytes == kChunkBytes) [[likely]] {
    store(bytes.subspan(where.at), pair_of(bits));
    return;
  }
  // Words that overlap write the bytes of the slot and no others.
  const auto low = static_cast<std::uint64_t>(bits);
  const auto high = static_cast<std::uint64_t>(bits >> 64U);
  const unsigned width = 8U * (where.bytes - 8U);
  store(bytes.subspan(where.at), low);
  store(bytes.subspan(where.at + where.bytes - 8U), low >> width | high << (64 - width));
  if (where.rest == 0) return;
  store(bytes.subspan(where.rest), static_cast<std::uint32_t>(high >> width));
  store(bytes.subspan(where.rest + kChunkBytes - where.bytes - 4U), static_cast<std::uint32_t>(high >> 32U));
}

constexpr const positions256::FlitBytes& flit_bytes(Layout256 layout) {
  ensure(layout != Layout256::kPcie, "only CXL flits have slots");
  return positions256::kFlits[raw(layout)];
}

/// Counts messages against the limits on each rolling 128B group of slots (§4.3.4).
class MessageRates {
 public:
  MessageRates(Direction way, Layout256 layout)
      : most_{kMost[raw(way)]},
        first_slot_of_cd_{static_cast<std::uint8_t>(layout == Layout256::kStandard ? 8 : 7)} {}

  /// Group DA runs on into the next flit, if that follows at once.
  void next_flit(bool follows) {
    const Counts da = groups_.back();
    groups_ = {};
    if (follows) groups_.front() = da;
  }

  /// How many more messages of a class the slot may hold.
  [[nodiscard]] int room(std::size_t slot, std::size_t type) const {
    const std::size_t first = slot / 4;
    std::uint8_t most = std::max(groups_[first][type], groups_[first + 1][type]);
    if (slot == first_slot_of_cd_) most = std::max(most, groups_[kCd][type]);
    return most_[type] - most;
  }

  void count(std::size_t slot, std::size_t type) {
    const std::size_t first = slot / 4;
    ++groups_[first][type];
    ++groups_[first + 1][type];
    if (slot == first_slot_of_cd_ && first + 1 < kCd) ++groups_[kCd][type];
  }

 private:
  using Counts = std::array<std::uint8_t, 8>;
  /// Table 4-18, by direction and class.
  static constexpr std::array<Counts, 2> kMost{{{2, 6, 4, 4, 2, 3}, {4, 4, 4, 6, 3, 2}}};
  static constexpr std::size_t kCd = 3;

  Counts most_;
  std::uint8_t first_slot_of_cd_;
  std::array<Counts, 5> groups_{};  // DA from the flit before, AB, BC, CD, DA.
};

}  // namespace flitlab::wire
