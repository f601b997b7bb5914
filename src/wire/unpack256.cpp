#include "wire/unpack256.h"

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
  }
  Found found;
  const auto& slots = flit_bytes(layout_).slots;
  const std::size_t end = part == Part256::kEvenHalf ? kEvenHalfSlots : kSlots256;
  for (std::size_t slot = part == Part256::kOddHalf ? kEvenHalfSlots : 0; slot < end && !rest_reserved_;
       ++slot) {
    if (slot % 4 == 0) gaps_ = 0;
    const Uint128 bits = load_slot(flit, slots[slot]);
    const SlotKind kind = slot_kind(layout_, slot);
    if (kind == SlotKind::kG && rollover_ > 0) {
      found.protocol = true;
      take_chunk(bits);
    } else if (bits == kBlankFormat[raw(way_)]) {
      gaps_ |= way_ == Direction::kUp ? 1U << kCacheRsp
                                      : 1U << kCacheReq | (kind == SlotKind::kG ? 1U << kCacheRsp : 0);
    } else if (kind != SlotKind::kG && positions256::kSlotFmt.get(bits) == kControlFormat) {
      take_control(bits, found);
    } else if (bits != 0) {
      take_headers(slot, kind, bits, found);
    }
  }
  return found;
}

void Unpacker256::take_headers(std::size_t slot, SlotKind kind, Uint128 bits, Found& found) {
  const SlotFormat256& format = kSlotFormats256[positions256::kSlotFmt.get(bits)];
  if (!format.travels(way_)) [[unlikely]] {
    found.broken = &rules::kSlotFormat256;
    return;
  }
  const auto places = format.places(kind);
  const bool data = carries_data(places.front().type);
  if (data && rollover_ > kMostRollover) found.broken = &rules::kRollover;

  std::size_t taken = 0;
  for (const auto [type, lsb] : places) {
    const Uint128 header = bits >> lsb;
    if (kValid.get(header) == 0) {
      gaps_ |= 1U << type;
      continue;
    }
    if ((gaps_ >> type & 1U) != 0) found.broken = &rules::kTightlyPacked;
    if (rates_.room(slot, type) <= 0) found.broken = &rules::kMessageRate;
    rates_.count(slot, type);
    take_header(type, header, taken++, found);
  }
  if (data && kValid.get(bits >> places.front().lsb) == 0) found.broken = &rules::kFirstDataHeader;
}

void Unpacker256::take_header(std::size_t type, Uint128 bits, std::size_t place, Found& found) {
  found.protocol = true;
  const HeaderCodec& codec = kHeaderCodecs[raw(way_)][type];
  const Uint128 header = codec.decode(bits);
  if (type == kBackInvalidate) {
    back_invalidates_.push(header);
    return;
  }
  const Channel channel = channel_of(way_, type);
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

void Unpacker256::take_chunk(Uint128 bits) {
  --rollover_;
  const Awaited& awaited = awaited_.front();
  if (chunks_ < kLineChunks) store(std::span{line_}.subspan(chunks_ * kChunkBytes), bits);
  if (++chunks_ < kLineChunks + (awaited.trailer ? 1 : 0)) return;

  const bool enables = awaited.trailer && awaited.channel != Channel::kS2mDrs;
  Message& message = messages_.push();
  message.reset(awaited.channel, awaited.header);
  message.has_byte_enable = enables;
  if (enables) message.byte_enable = static_cast<std::uint64_t>(bits);
  message.data = line_;
  if ((poison_ & 1U) != 0) [[unlikely]] {
    message.set(poison_of(message.channel), 1);
  }
  poison_ >>= 1U;
  chunks_ = 0;
  awaited_.pop();
}

}  // namespace flitlab::wire
