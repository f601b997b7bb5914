#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/field.h"
#include "wire/flit68.h"
#include "wire/message.h"

// The slot formats of 68B flits (CXL 2.0 §4.2.3).

namespace flitlab::wire {

inline constexpr std::size_t kSlots = 4;
inline constexpr unsigned kFlitHeaderBits = 32;
/// G0, which holds a chunk of data or byte enables.
inline constexpr unsigned kDataFormat = 0;

/// By channel: the bits of a header, and how many headers one flit may hold (§4.2.5).
constexpr std::array<std::uint8_t, 2 * kCreditClasses> kHeaderBits{64, 32, 24, 87, 87, 79, 20, 17, 30, 40};
constexpr std::array<std::uint8_t, 2 * kCreditClasses> kMostPerFlit{2, 4, 4, 2, 1, 4, 2, 4, 2, 3};

/// Where a slot holds one header.
struct Place {
  Channel channel{};
  std::uint8_t lsb = 0;
  /// The first NDR of a pair keeps its CXL 1.1 length, and its DevLoad follows the second.
  bool split = false;

  [[nodiscard]] constexpr bool occupied(Uint128 slot) const { return ((slot >> lsb) & 1U) != 0; }

  [[nodiscard]] constexpr Uint128 extract(Uint128 slot) const {
    const Uint128 bits = slot >> lsb;
    if (split) return kBody.get(bits) | kLateLoad.get(bits) << kBody.width;
    return bits & ((Uint128{1} << kHeaderBits[raw(channel)]) - 1);
  }

  [[nodiscard]] constexpr Uint128 insert(Uint128 header) const {
    return (split ? kBody.get(header) | (header >> kBody.width) << kLateLoad.lsb : header) << lsb;
  }

  static constexpr Field kBody{"ndr", 0, 28};
  static constexpr Field kLateLoad{"dev_load", 58, 2};
};

class SlotFormat {
 public:
  static constexpr std::size_t kMostPlaces = 5;

  /// A reserved encoding.
  constexpr SlotFormat() = default;

  /// Headers follow one another, in an H slot after the flit header. The only gap is one bit after an M2S
  /// header.
  constexpr SlotFormat(std::string_view name, std::initializer_list<Channel> channels) : name_{name} {
    unsigned lsb = name.front() == 'H' ? kFlitHeaderBits : 0;
    for (const Channel channel : channels) {
      if (channel == Channel::kS2mNdr && count_ > 0 && places_[count_ - 1].channel == channel) {
        places_[count_ - 1].split = true;
        lsb -= Place::kLateLoad.width;
      }
      places_[count_++] = {channel, static_cast<std::uint8_t>(lsb)};
      lsb +=
          kHeaderBits[raw(channel)] + (channel == Channel::kM2sReq || channel == Channel::kM2sRwd ? 1U : 0U);
      if (carries_data(channel)) ++data_headers_;
    }
    ensure(lsb <= 8 * kChunkBytes, "a slot holds its headers");
  }

  [[nodiscard]] constexpr std::string_view name() const { return name_; }
  [[nodiscard]] constexpr bool reserved() const { return name_.empty(); }
  [[nodiscard]] constexpr std::span<const Place> places() const { return {places_.data(), count_}; }
  [[nodiscard]] constexpr bool multi_data_header() const { return data_headers_ > 1; }

 private:
  std::string_view name_;
  std::array<Place, kMostPlaces> places_{};
  std::uint8_t count_ = 0;
  std::uint8_t data_headers_ = 0;
};

/// Indexed by the Slot field of the flit header.
using SlotFormats = std::array<SlotFormat, 8>;

namespace slot_table {
using enum Channel;
inline constexpr SlotFormat kReserved;

// H6 holds the MAC of link encryption, and no message.
constexpr SlotFormats kDownH{{
    {"H0", {kH2dReq, kH2dRsp}},
    {"H1", {kH2dData, kH2dRsp, kH2dRsp}},
    {"H2", {kH2dReq, kH2dData}},
    {"H3", {kH2dData, kH2dData, kH2dData, kH2dData}},
    {"H4", {kM2sRwd}},
    {"H5", {kM2sReq}},
    {"H6", {}},
    kReserved,
}};
constexpr SlotFormats kDownG{{
    {"G0", {}},
    {"G1", {kH2dRsp, kH2dRsp, kH2dRsp, kH2dRsp}},
    {"G2", {kH2dReq, kH2dData, kH2dRsp}},
    {"G3", {kH2dData, kH2dData, kH2dData, kH2dData, kH2dRsp}},
    {"G4", {kM2sReq, kH2dData}},
    {"G5", {kM2sRwd, kH2dRsp}},
    kReserved,
    kReserved,
}};
constexpr SlotFormats kUpH{{
    {"H0", {kD2hData, kD2hRsp, kD2hRsp, kS2mNdr}},
    {"H1", {kD2hReq, kD2hData}},
    {"H2", {kD2hData, kD2hData, kD2hData, kD2hData, kD2hRsp}},
    {"H3", {kS2mDrs, kS2mNdr}},
    {"H4", {kS2mNdr, kS2mNdr}},
    {"H5", {kS2mDrs, kS2mDrs}},
    {"H6", {}},
    kReserved,
}};
constexpr SlotFormats kUpG{{
    {"G0", {}},
    {"G1", {kD2hReq, kD2hRsp, kD2hRsp}},
    {"G2", {kD2hReq, kD2hData, kD2hRsp}},
    {"G3", {kD2hData, kD2hData, kD2hData, kD2hData}},
    {"G4", {kS2mDrs, kS2mNdr, kS2mNdr}},
    {"G5", {kS2mNdr, kS2mNdr}},
    {"G6", {kS2mDrs, kS2mDrs, kS2mDrs}},
    kReserved,
}};
}  // namespace slot_table

constexpr const SlotFormats& slot_formats(Direction way, std::size_t slot) {
  if (way == Direction::kDown) return slot == 0 ? slot_table::kDownH : slot_table::kDownG;
  return slot == 0 ? slot_table::kUpH : slot_table::kUpG;
}

inline Uint128 load_slot(std::span<const std::uint8_t> bytes, std::size_t slot) {
  return load<Uint128>(bytes.subspan(slot * kChunkBytes));
}

inline void store_slot(std::span<std::uint8_t> bytes, std::size_t slot, Uint128 bits) {
  store(bytes.subspan(slot * kChunkBytes), pair_of(bits));
}

}  // namespace flitlab::wire
