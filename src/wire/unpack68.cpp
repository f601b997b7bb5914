#include "wire/unpack68.h"

#include <array>
#include <cstring>
#include <utility>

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

[[gnu::always_inline]] inline void Unpacker68::take_headers(const SlotFormat& format, Uint128 slot,
                                                            Tally& tally, Ring<Message>& out) {
  tally.check(!format.places().empty(), rules::kSlotFormat);
  unsigned data_headers = 0;
#pragma GCC unroll 5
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

/// Each format has code of its own, in which the places are constants.
template <const SlotFormats& Formats, std::size_t Code>
void Unpacker68::take_format(Unpacker68& self, Uint128 slot, Tally& tally, Ring<Message>& out) {
  self.take_headers(Formats[Code], slot, tally, out);
}

inline void Unpacker68::take_slot(std::size_t slot, std::uint64_t code, Uint128 bits, Tally& tally,
                                  Ring<Message>& out) {
  static constexpr auto kTakers = []<std::size_t... Code>(std::index_sequence<Code...>) {
    using namespace slot_table;
    return std::array{std::array{&take_format<kDownH, Code>...}, std::array{&take_format<kDownG, Code>...},
                      std::array{&take_format<kUpH, Code>...}, std::array{&take_format<kUpG, Code>...}};
  }(std::make_index_sequence<std::tuple_size_v<SlotFormats>>{});
  kTakers[(way_ == Direction::kDown ? 0 : 2) + (slot == 0 ? 0 : 1)][code](*this, bits, tally, out);
}

/// Takes what the first message that awaits data has in this flit from `slot` on. Returns the slot after it.
inline std::size_t Unpacker68::take_chunks(const Payload& flit, std::size_t slot, Ring<Message>& out) {
  Message& message = awaiting_data_.front();
  const unsigned before = chunks_taken_;
  unsigned taken = before;
  for (const unsigned data = message.data_chunks(); taken < data && slot < kSlots; ++taken, ++slot)
    std::memcpy(&message.data[taken * kChunkBytes], &flit[slot * kChunkBytes], kChunkBytes);
  if (message.has_byte_enable && slot < kSlots) [[unlikely]] {
    message.byte_enable = static_cast<std::uint64_t>(load_slot(flit, slot++));
    ++taken;
  }
  rollover_ -= taken - before;
  chunks_taken_ = taken;
  if (taken == message.chunks()) {
    out.push(message);
    awaiting_data_.pop();
    chunks_taken_ = 0;
  }
  return slot;
}

const Rule* Unpacker68::unpack(const Payload& flit, Ring<Message>& out) {
  if (expects_all_data()) {
    for (std::size_t slot = 0; slot < kSlots;) slot = take_chunks(flit, slot, out);
    return nullptr;
  }
  const std::uint32_t header = header68::of(flit);
  Tally tally{.half = header68::kSz.get(header) == 0, .byte_enable = header68::kBe.get(header) != 0};
  constexpr Field kFirst = header68::kSlot[0];
  const std::uint32_t codes = header >> kFirst.lsb;
  for (std::size_t slot = 0; slot < kSlots;) {
    const std::uint64_t rest = codes >> (slot * kFirst.width);
    if (slot > 0 && rollover_ > 0) {
      const std::size_t end = take_chunks(flit, slot, out);
      static_assert(kDataFormat == 0);
      tally.check((rest & ((1U << ((end - slot) * kFirst.width)) - 1)) == 0, rules::kDataSlot);
      slot = end;
    } else {
      const std::uint64_t code = rest & kFirst.max();
      tally.check(slot == 0 || code != kDataFormat, rules::kDataSlot);
      take_slot(slot, code, load_slot(flit, slot), tally, out);
      ++slot;
    }
  }
  return tally.broken;
}

}  // namespace flitlab::wire
