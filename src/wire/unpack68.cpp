#include "wire/unpack68.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/rules/cachemem.h"
#include "wire/header68.h"

namespace flitlab::wire {
namespace {

/// G1, which in either direction may hold nothing.
constexpr unsigned kBlankCode = 1;

}  // namespace

/// What one flit has held so far.
struct Unpacker68::Tally {
  std::uint32_t header = 0;
  ClassCounts messages;
  unsigned data_headers = 0;
  const Rule* broken = nullptr;

  [[nodiscard]] bool half() const { return header68::kSz.get(header) == 0; }
  [[nodiscard]] bool byte_enable() const { return header68::kBe.get(header) != 0; }
  void check(bool holds, const Rule& rule) {
    if (!holds && broken == nullptr) [[unlikely]] {
      broken = &rule;
    }
  }
};

void Unpacker68::resume(unsigned rollover) {
  for (; rollover_ < rollover; rollover_ += kSlots) awaited_.push({.channel = channel_of(way_, kMemData)});
  chunks_taken_ = rollover_ - rollover;
  rollover_ = rollover;
}

[[gnu::always_inline]] inline void Unpacker68::take_headers(const SlotFormat& format, Uint128 slot,
                                                            Tally& tally, Ring<Message>& out) {
  tally.check(!format.places().empty(), rules::kSlotFormat);
  unsigned data_headers = 0;
#pragma GCC unroll 5
  for (const Place& place : format.places()) {
    if (!place.occupied(slot)) continue;
    const Channel channel = place.channel;
    tally.messages.count(credit_class(channel));
    tally.check(tally.messages[credit_class(channel)] <= kMostPerFlit[raw(channel)], rules::kMessagesPerFlit);
    if (!carries_data(channel)) {
      ended_.count(credit_class(channel));
      out.push().reset(channel, place.extract(slot));
      continue;
    }
    const bool may_enable_bytes = channel == Channel::kM2sRwd || channel == Channel::kD2hData;
    tally.check((!tally.half() || channel != Channel::kM2sRwd) && (may_enable_bytes || !tally.byte_enable()),
                rules::kTransferSize);
    const std::size_t chunks = (tally.half() ? 2U : 4U) + (tally.byte_enable() ? 1U : 0U);
    awaited_.push(
        {place.extract(slot), channel, tally.half(), tally.byte_enable(), static_cast<std::uint8_t>(chunks)});
    rollover_ += chunks;
    ++data_headers;
  }
  tally.check(data_headers == 0 || tally.data_headers == 0, rules::kDataHeaders);
  tally.check(!format.multi_data_header() || (data_headers > 1 && !tally.half() && !tally.byte_enable()),
              rules::kDataHeaders);
  tally.check(data_headers < 2 || multi_data_header_, rules::kMdhDisabled);
  tally.data_headers += data_headers;
}

/// Each format has code of its own, in which the places are constants.
template <const SlotFormats& Formats>
inline void Unpacker68::take_slot(std::uint64_t code, Uint128 bits, Tally& tally, Ring<Message>& out) {
  switch (code) {
    case 0: take_headers(Formats[0], bits, tally, out); break;
    case 1: take_headers(Formats[1], bits, tally, out); break;
    case 2: take_headers(Formats[2], bits, tally, out); break;
    case 3: take_headers(Formats[3], bits, tally, out); break;
    case 4: take_headers(Formats[4], bits, tally, out); break;
    case 5: take_headers(Formats[5], bits, tally, out); break;
    case 6: take_headers(Formats[6], bits, tally, out); break;
    default: take_headers(Formats[7], bits, tally, out); break;
  }
}

[[gnu::noinline]] void Unpacker68::finish_partial_line(Ring<Message>& out) {
  const Awaited& awaited = awaited_.front();
  Message& message = out.push();
  message.reset(awaited.channel, awaited.header);
  message.half = awaited.half;
  message.has_byte_enable = awaited.byte_enable;
  std::memcpy(message.data.data(), &chunks_[kFirstChunk], message.data_chunks() * kChunkBytes);
  if (awaited.byte_enable)
    message.byte_enable = load<std::uint64_t>(chunks_[kFirstChunk + message.data_chunks()]);
  std::shift_left(std::next(chunks_.begin(), kFirstChunk), chunks_.end(), awaited.chunks);
}

/// So many more have been put in `chunks_`.
[[gnu::always_inline]] inline void Unpacker68::take_chunks(std::size_t count, Ring<Message>& out) {
  rollover_ -= count;
  chunks_taken_ += count;
  while (chunks_taken_ >= awaited_.front().chunks) {
    const Awaited& awaited = awaited_.front();
    chunks_taken_ -= awaited.chunks;
    ended_.count(credit_class(awaited.channel));
    if (awaited.chunks != kSlots) [[unlikely]] {
      finish_partial_line(out);
    } else {
      Message& message = out.push();
      message.begin(awaited.channel, awaited.header);
      std::memcpy(message.data.data(), &chunks_[kFirstChunk], kLineBytes);
      std::memcpy(&chunks_[kFirstChunk], &chunks_[kFirstChunk + kSlots], kLineBytes - kChunkBytes);
    }
    awaited_.pop();
    if (chunks_taken_ < 2) break;  // No message has fewer, and this one may have been the last.
  }
}

const Rule* Unpacker68::unpack(const Payload& flit, Ring<Message>& out) {
  using namespace slot_table;
  ended_ = {};
  if (!expects_all_data())
    return way_ == Direction::kDown ? take_slots<kDownH, kDownG>(flit, out)
                                    : take_slots<kUpH, kUpG>(flit, out);
  std::memcpy(&chunks_[kFirstChunk + chunks_taken_], flit.data(), flit.size());
  take_chunks(kSlots, out);
  return nullptr;
}

template <const SlotFormats& H, const SlotFormats& G>
const Rule* Unpacker68::take_slots(const Payload& flit, Ring<Message>& out) {
  const std::uint32_t header = header68::of(flit);
  Tally tally{header};
  constexpr Field kCode = header68::kSlot[0];
  take_slot<H>(kCode.get(header), load_slot(flit, 0), tally, out);
  for (std::size_t slot = 1; slot < kSlots;) {
    const std::uint32_t codes = header >> (kCode.lsb + slot * kCode.width);
    if (rollover_ > 0) {
      // Any earlier slots are copied too. They land before kFirstChunk, since then no chunk has been taken.
      std::memcpy(&chunks_[kFirstChunk + chunks_taken_ + 1 - slot], &flit[kChunkBytes],
                  flit.size() - kChunkBytes);
      const std::size_t count = std::min(rollover_, kSlots - slot);
      static_assert(kDataFormat == 0);
      tally.check((codes & ((1U << (count * kCode.width)) - 1)) == 0, rules::kDataSlot);
      take_chunks(count, out);
      slot += count;
    } else {
      const std::uint64_t code = codes & kCode.max();
      const Uint128 bits = load_slot(flit, slot);
      tally.check(code != kDataFormat, rules::kDataSlot);
      if ((bits | (code ^ kBlankCode)) != 0) take_slot<G>(code, bits, tally, out);
      ++slot;
    }
  }
  return tally.broken;
}

}  // namespace flitlab::wire
