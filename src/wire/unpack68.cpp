#include "wire/unpack68.h"

#include <array>

#include "base/rules/cachemem.h"
#include "wire/header68.h"

namespace flitlab::wire {

/// What one flit has held so far.
struct Unpacker68::Tally {
  bool half = false;
  bool byte_enable = false;
  std::array<std::uint8_t, 2 * kCreditClasses> messages{};
  unsigned data_headers = 0;
  const Rule* broken = nullptr;

  void check(bool holds, const Rule& rule) {
    if (!holds && broken == nullptr) [[unlikely]] {
      broken = &rule;
    }
  }
};

void Unpacker68::resume(unsigned rollover) {
  for (; rollover_ < rollover; rollover_ += kSlots)
    awaiting_data_.push().reset(channel_of(way_, kMemData), 0);
  chunks_taken_ = rollover_ - rollover;
  rollover_ = rollover;
}

const Rule* Unpacker68::unpack(const Payload& flit, Ring<Message>& out) {
  if (expects_all_data()) {
    for (std::size_t slot = 0; slot < kSlots; ++slot) take_chunk(load_slot(flit, slot), out);
    return nullptr;
  }
  const std::uint32_t header = header68::of(flit);
  Tally tally{.half = header68::kSz.get(header) == 0, .byte_enable = header68::kBe.get(header) != 0};
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    const std::uint64_t code = header68::kSlot[slot].get(header);
    const bool data_due = slot > 0 && rollover_ > 0;
    tally.check(slot == 0 || data_due == (code == kDataFormat), rules::kDataSlot);
    if (data_due) {
      take_chunk(load_slot(flit, slot), out);
    } else {
      take_headers(slot_formats(way_, slot)[code], load_slot(flit, slot), tally, out);
    }
  }
  return tally.broken;
}

void Unpacker68::take_headers(const SlotFormat& format, Uint128 slot, Tally& tally, Ring<Message>& out) {
  tally.check(!format.places().empty(), rules::kSlotFormat);
  unsigned data_headers = 0;
  for (const Place& place : format.places()) {
    if (!place.occupied(slot)) continue;
    const Channel channel = place.channel;
    tally.check(++tally.messages[raw(channel)] <= kMostPerFlit[raw(channel)], rules::kMessagesPerFlit);
    if (!carries_data(channel)) {
      out.push().reset(channel, place.extract(slot));
      continue;
    }
    const bool may_enable_bytes = channel == Channel::kM2sRwd || channel == Channel::kD2hData;
    tally.check((!tally.half || channel != Channel::kM2sRwd) && (may_enable_bytes || !tally.byte_enable),
                rules::kTransferSize);
    Message& message = awaiting_data_.push();
    message.reset(channel, place.extract(slot));
    message.half = tally.half;
    message.has_byte_enable = tally.byte_enable;
    rollover_ += message.chunks();
    ++data_headers;
  }
  tally.check(data_headers == 0 || tally.data_headers == 0, rules::kDataHeaders);
  tally.check(!format.multi_data_header() || (data_headers > 1 && !tally.half && !tally.byte_enable),
              rules::kDataHeaders);
  tally.check(data_headers < 2 || multi_data_header_, rules::kMdhDisabled);
  tally.data_headers += data_headers;
}

void Unpacker68::take_chunk(Uint128 chunk, Ring<Message>& out) {
  Message& message = awaiting_data_.front();
  if (chunks_taken_ < message.data_chunks()) {
    store_slot(message.data, chunks_taken_, chunk);
  } else {
    message.byte_enable = static_cast<std::uint64_t>(chunk);
  }
  --rollover_;
  if (++chunks_taken_ == message.chunks()) {
    out.push(message);
    awaiting_data_.pop();
    chunks_taken_ = 0;
  }
}

}  // namespace flitlab::wire
