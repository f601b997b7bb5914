#include "wire/unpack256.h"

#include <cstring>

#include "base/rules/cachemem.h"
#include "wire/message_fields.h"

namespace flitlab::wire {
namespace {

constexpr std::size_t kLineChunks = kLineBytes / kChunkBytes;

const Field& poison_of(Channel channel) {
  switch (channel) {
    case Channel::kH2dData: return h2d_data::kPoison;
    case Channel::kD2hData: return d2h_data::kPoison;
    case Channel::kM2sRwd: return m2s_rwd::kPoison;
    default: return s2m_drs::kPoison;
  }
}

}  // namespace

void Unpacker256::resume(std::size_t rollover) {
  for (; rollover_ < rollover; rollover_ += kLineChunks)
    awaited_.push({.channel = channel_of(way_, kMemData)});
  chunks_ = rollover_ - rollover;
  rollover_ = rollover;
}

Unpacker256::Found Unpacker256::unpack(const Flit256& flit, Part256 part) {
  if (part != Part256::kOddHalf) {
    // Other flits may have come between this one and the last, so group DA cannot be judged here.
    rates_.next_flit(false);
    rest_reserved_ = false;
    gaps_ = {};
  }
  Found found;
  ended_ = {};
  using enum Layout256;
  if (layout_ == kStandard) {
    if (part != Part256::kOddHalf) take_slots<kStandard, 0, kEvenHalfSlots>(flit, found);
    if (part != Part256::kEvenHalf) take_slots<kStandard, kEvenHalfSlots, kSlots256>(flit, found);
  } else {
    if (part != Part256::kOddHalf) take_slots<kLatencyOptimized, 0, kEvenHalfSlots>(flit, found);
    if (part != Part256::kEvenHalf) take_slots<kLatencyOptimized, kEvenHalfSlots, kSlots256>(flit, found);
  }
  return found;
}

template <Layout256 Layout, std::size_t First, std::size_t End>
void Unpacker256::take_slots(const Flit256& flit, Found& found) {
  if (rest_reserved_) return;
  const Uint128 blank = kBlankFormat[raw(way_)];
  // The classes of a blank slot. Going down, only a G slot has a place for a response.
  const unsigned h_gaps = way_ == Direction::kUp ? 1U << kCacheRsp : 1U << kCacheReq;
#pragma GCC unroll 8
  for (std::size_t slot = First; slot < End; ++slot) {
    const SlotKind kind = slot_kind(Layout, slot);
    const Uint128 bits = load_slot(flit, flit_bytes(Layout).slots[slot]);
    if (kind == SlotKind::kG && rollover_ > 0) {
      found.protocol = true;
      --rollover_;
      line_[chunks_] = pair_of(bits);
      if (++chunks_ >= kLineChunks) finish_line();
    } else if (bits == blank) {
      gaps_[slot / 4] |= kind == SlotKind::kG ? h_gaps | 1U << kCacheRsp : h_gaps;
    } else {
      take_slot(slot, kind, bits, found);
      if (rest_reserved_) return;
    }
  }
}

inline void Unpacker256::take_slot(std::size_t slot, SlotKind kind, Uint128 bits, Found& found) {
  static constexpr auto kTakers = []<std::size_t... Code>(std::index_sequence<Code...>) {
    return std::array{&take_format<Code>...};
  }(std::make_index_sequence<kSlotFormats256.size()>{});
  kTakers[positions256::kSlotFmt.get(bits)](*this, slot, kind, bits, found);
}

/// Each format has code of its own, in which the places are constants.
template <std::size_t Code>
void Unpacker256::take_format(Unpacker256& self, std::size_t slot, SlotKind kind, Uint128 bits,
                              Found& found) {
  if (Code == kControlFormat && kind != SlotKind::kG) {
    self.take_control(bits, found);
  } else if (!kSlotFormats256[Code].travels(self.way_)) [[unlikely]] {
    if (bits != 0) found.broken = &rules::kSlotFormat256;
  } else if constexpr (!kSlotFormats256[Code].places(SlotKind::kG).empty()) {
    self.take_headers<Code>(slot, kind, bits, found);
  }
}

template <std::size_t Code>
void Unpacker256::take_headers(std::size_t slot, SlotKind kind, Uint128 bits, Found& found) {
  constexpr const SlotFormat256& kFormat = kSlotFormats256[Code];
  constexpr Direction kWay = kFormat.travels(Direction::kDown) ? Direction::kDown : Direction::kUp;
  constexpr std::size_t kPlaces = kFormat.places(SlotKind::kG).size();
  constexpr SlotFormat256::Place kFirst = kFormat.places(SlotKind::kG).front();
  if (carries_data(kFirst.type) && rollover_ > kMostRollover) found.broken = &rules::kRollover;
  unsigned& gaps = gaps_[slot / 4];
  std::size_t taken = 0;
#pragma GCC unroll 4
  for (std::size_t place = 0; place < kPlaces; ++place) {
    if (place > 0 && place >= kFormat.places(kind).size()) break;
    const auto [type, lsb] = kFormat.places(SlotKind::kG)[place];
    const Uint128 header = bits >> lsb;
    if (kValid.get(header) == 0) {
      gaps |= 1U << type;
      continue;
    }
    if ((gaps >> type & 1U) != 0) found.broken = &rules::kTightlyPacked;
    if (rates_.room(slot, type) <= 0) found.broken = &rules::kMessageRate;
    rates_.count(slot, type);
    take_header(kWay, type, header, taken++, found);
  }
  if (carries_data(kFirst.type) && kValid.get(bits >> kFirst.lsb) == 0)
    found.broken = &rules::kFirstDataHeader;
}

[[gnu::always_inline]] inline void Unpacker256::take_header(Direction way, std::size_t type, Uint128 bits,
                                                            std::size_t place, Found& found) {
  found.protocol = true;
  const HeaderCodec& codec = kHeaderCodecs[raw(way)][type];
  const Uint128 header = codec.decode(bits);
  if (!carries_data(type)) ended_.count(type);
  if (type == kBackInvalidate) {
    back_invalidates_.push(header);
    return;
  }
  const Channel channel = channel_of(way, type);
  if (!carries_data(type)) {
    messages_.push().reset(channel, header);
    return;
  }
  awaited_.push({.header = header, .channel = channel});
  rollover_ += kLineChunks;
  if (!codec.has_trailer(bits)) [[likely]] {
    return;
  }
  // The DRSs of one slot share a trailer, after the data of the first (§4.3.3.2).
  const bool shared = channel == Channel::kS2mDrs;
  if (shared) found.broken = &rules::kTrailer;
  if (!std::exchange(awaited_[awaited_.size() - 1 - (shared ? place : 0)].trailer, true)) ++rollover_;
}

void Unpacker256::take_control(Uint128 bits, Found& found) {
  const Control256 control = decode_control256(bits);
  found.control = control;
  rest_reserved_ = control.kind != Control256::Kind::kIdeMac;
  if (control.kind == Control256::Kind::kPoison)
    poison_ |= 1U << Control256::kPoisonOffset.get(control.payload);
}

/// Four chunks have come, or those and a trailer.
[[gnu::noinline]] void Unpacker256::finish_line() {
  const Awaited& awaited = awaited_.front();
  if (awaited.trailer && chunks_ == kLineChunks) return;

  const bool enables = awaited.trailer && awaited.channel != Channel::kS2mDrs;
  Message& message = messages_.push();
  message.begin(awaited.channel, awaited.header);
  std::memcpy(message.data.data(), line_.data(), kLineBytes);
  if (enables) [[unlikely]] {
    message.has_byte_enable = true;
    message.byte_enable = line_[kLineChunks][0];
  }
  if ((poison_ & 1U) != 0) [[unlikely]] {
    message.set(poison_of(message.channel), 1);
  }
  poison_ >>= 1U;
  chunks_ = 0;
  ended_.count(credit_class(awaited.channel));
  awaited_.pop();
}

}  // namespace flitlab::wire
