#include "link/cachemem/packer256.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <type_traits>

namespace flitlab::cachemem {
namespace {

using wire::SlotKind;

/// The standard asks for fairness and leaves the means open. Ours: of the classes that can fill a slot, the
/// one that has waited longest goes. One that cannot fill it joins them once passed over this many times.
constexpr unsigned kPatience256 = 6;
/// A class that suits the slot counts as having waited this much longer.
constexpr unsigned kHeadStart = 3;

constexpr std::size_t kLineChunks = kLineBytes / wire::kChunkBytes;
constexpr std::size_t kFirstSlotOfGroupD = 12;

/// The format that begins with a class, and the places that the class has in it.
struct Home {
  std::uint8_t format = 0;
  std::array<std::uint8_t, 3> places{};  // By SlotKind.
};

/// By direction and class.
constexpr auto kHomes = [] {
  std::array<std::array<Home, wire::kClasses256>, 2> homes{};
  for (std::size_t code = 0; code < wire::kSlotFormats256.size(); ++code) {
    const wire::SlotFormat256& format = wire::kSlotFormats256[code];
    for (const Direction way : {Direction::kDown, Direction::kUp}) {
      if (!format.travels(way)) continue;
      const std::uint8_t type = format.places(SlotKind::kG).front().type;
      Home& home = homes[raw(way)][type];
      home.format = static_cast<std::uint8_t>(code);
      for (const SlotKind kind : {SlotKind::kG, SlotKind::kH, SlotKind::kHs}) {
        home.places[raw(kind)] = static_cast<std::uint8_t>(
            std::ranges::count(format.places(kind), type, &wire::SlotFormat256::Place::type));
      }
    }
  }
  return homes;
}();

constexpr unsigned kMemClasses = 1U << wire::kMemReqRsp | 1U << wire::kMemData;
constexpr unsigned kAllClasses = (1U << wire::kClasses256) - 1;

/// By layout: a bit for each slot that is the first of four whole G slots, which lie end to end.
constexpr auto kLineStarts = [] {
  std::array<unsigned, 2> starts{};
  for (std::size_t layout = 0; layout < starts.size(); ++layout) {
    const std::span slots{wire::positions256::kFlits[layout].slots};
    for (std::size_t slot = 0; slot + kLineChunks <= slots.size(); ++slot) {
      const auto four = slots.subspan(slot, kLineChunks);
      const bool whole =
          std::ranges::all_of(four, [](auto where) { return where.bytes == wire::kChunkBytes; });
      if (whole && four.back().at - four.front().at == kLineBytes - wire::kChunkBytes)
        starts[layout] |= 1U << slot;
    }
  }
  return starts;
}();

/// By direction and layout.
constexpr auto kBlankFlits = [] {
  std::array<std::array<wire::Flit256, 2>, 2> flits{};
  for (std::size_t way = 0; way < 2; ++way) {
    for (std::size_t layout = 0; layout < 2; ++layout) {
      for (const auto& where : wire::positions256::kFlits[layout].slots)
        flits[way][layout].bytes[where.at] = static_cast<std::uint8_t>(wire::kBlankFormat[way]);
    }
  }
  return flits;
}();

/// Calls `visit` with each class of a set, as a constant.
template <unsigned Classes, typename Visit>
[[gnu::always_inline]] inline void for_each_class(const Visit& visit) {
  if constexpr (Classes != 0) {
    visit(std::integral_constant<std::size_t, std::countr_zero(Classes)>{});
    for_each_class<Classes&(Classes - 1)>(visit);
  }
}

}  // namespace

Packer256::Packer256(Direction way, wire::Layout256 layout, bool multi_data_header)
    : way_{way},
      layout_{layout},
      multi_data_header_{multi_data_header},
      blank_{&kBlankFlits[raw(way)].at(raw(layout))},
      rates_{way, layout} {}

[[gnu::noinline]] void Packer256::push_special(const wire::Message& message) {
  if (SnoopFence::concerns(message.channel) && fence_.hold(message, queued(wire::kCacheRsp))) return;
  if (const std::optional<wire::Message> whole = message.half ? joiner_.join(message) : message)
    queues_.push(wire::credit_class(message.channel), *whole);
}

void Packer256::pack(wire::Flit256& flit) {
  using enum Direction;
  flit = blank();
  // We are not told what the ARB/MUX sent in between, so group DA is always honoured.
  rates_.next_flit(true);
  if (rollover_.size() < kLineChunks) rollover_.rewind();
  if ((queues_.ready() & ~kMemClasses) == 0) [[likely]] {
    way_ == kDown ? pack_slots<kDown, kMemClasses>(flit) : pack_slots<kUp, kMemClasses>(flit);
  } else {
    way_ == kDown ? pack_slots<kDown, kAllClasses>(flit) : pack_slots<kUp, kAllClasses>(flit);
  }
  if (!fence_.empty()) [[unlikely]] {
    fence_.release(queued(wire::kCacheRsp),
                   [this](const wire::Message& snoop) { queues_.push(wire::kCacheReq, snoop); });
  }
}

template <Direction Way, unsigned Classes>
void Packer256::pack_slots(wire::Flit256& flit) {
  const wire::Layout256 layout = layout_;
  const auto& slots = wire::flit_bytes(layout).slots;
  for (std::size_t slot = 0; slot < slots.size();) {
    const wire::positions256::SlotBytes where = slots[slot];
    if (rollover_.size() >= kLineChunks && (kLineStarts[raw(layout)] >> slot & 1U) != 0) {
      rollover_.take(std::span{flit.bytes}.subspan(where.at).first<kLineBytes>());
      slot += kLineChunks;
      continue;
    }
    const SlotKind kind = wire::slot_kind(layout, slot);
    if (kind == SlotKind::kG && !rollover_.empty()) {
      store_slot(flit, where, rollover_.take());
    } else if (has_flit()) {
      pack_headers<Way, Classes>(flit, slot, kind);
    } else {
      return;
    }
    ++slot;
  }
}

template <Direction Way, unsigned Classes>
[[gnu::always_inline]] inline void Packer256::pack_headers(wire::Flit256& flit, std::size_t slot,
                                                           SlotKind kind) {
  std::size_t chosen = 0;
  unsigned messages = 0;
  unsigned best_claim = 0;
  for_each_class<Classes>([&](std::size_t type) {
    if ((queues_.ready() >> type & 1U) == 0) return;
    const Fill fill = fill_of(Way, slot, kind, type);
    if (fill.messages == 0) return;
    const unsigned waited = ++passed_over_[type];
    const bool full = fill.messages == fill.places || waited > kPatience256;
    const unsigned claim = waited + (full ? kPatience256 + (suits(kind, type) ? kHeadStart : 0) : 0);
    if (claim <= best_claim) return;
    best_claim = claim;
    chosen = type;
    messages = fill.messages;
  });
  for_each_class<Classes>([&](auto type) {
    if (type != chosen || messages == 0) return;
    if (slot == 0 && would_waste_next_h_slot(type, messages)) --messages;
    store_slot(flit, wire::flit_bytes(layout_).slots[slot], take_headers<Way, type>(slot, kind, messages));
  });
}

[[gnu::always_inline]] inline Packer256::Fill Packer256::fill_of(Direction way, std::size_t slot,
                                                                 SlotKind kind, std::size_t type) const {
  const bool data = wire::carries_data(type);
  if (data && rollover_.size() > wire::kMostRollover) return {};
  if (kind == SlotKind::kHs) {
    // An M2S header is longer than the slot, and goes there only if the bits cut off are zero.
    const Uint128 header = wire::kHeaderCodecs[raw(way)][type].encode(queues_[type].front());
    if (header >> (wire::slot_bits(kind) - wire::positions256::kSlotFmt.width) != 0) return {};
  }
  const unsigned places = data && !multi_data_header_ ? 1 : kHomes[raw(way)][type].places[raw(kind)];
  const auto room = static_cast<std::size_t>(rates_.room(slot, type));
  const std::size_t most = std::min<std::size_t>(room, places);
  return {.messages = static_cast<unsigned>(std::min(queues_.sendable(type), most)), .places = places};
}

/// In a latency-optimized flit, a G slot of data headers bars their class from the next H or HS slot. So they
/// take those slots in time to keep the G slots in data, and leave G slots to other messages.
inline bool Packer256::suits(SlotKind kind, std::size_t type) const {
  if (layout_ != wire::Layout256::kLatencyOptimized) return false;
  if (kind == SlotKind::kG) return !wire::carries_data(type);
  const std::size_t g_slots_that_follow = kind == SlotKind::kH ? 7 : 6;
  return wire::carries_data(type) && rollover_.size() < g_slots_that_follow;
}

/// A full G slot of data headers in group D uses up group DA, and so bars their class from the next H slot.
/// One header fewer now brings that G slot forward into group C, and costs less.
inline bool Packer256::would_waste_next_h_slot(std::size_t type, unsigned headers) const {
  if (headers < 2 || !wire::carries_data(type) || layout_ != wire::Layout256::kStandard) return false;
  const std::size_t next_free_slot = 1 + rollover_.size() + headers * kLineChunks;
  const bool in_group_d = next_free_slot >= kFirstSlotOfGroupD && next_free_slot < wire::kSlots256;
  return in_group_d && queues_.sendable(type) > headers + 1;
}

/// The slot of the format that begins with a class: so many of its messages, and any others that may join.
template <Direction Way, std::size_t Type>
[[gnu::always_inline]] inline Uint128 Packer256::take_headers(std::size_t slot, SlotKind kind,
                                                              unsigned messages) {
  constexpr unsigned kFormat = kHomes[raw(Way)][Type].format;
  constexpr const wire::SlotFormat256& kRow = wire::kSlotFormats256[kFormat];
  constexpr std::size_t kPlaces = kRow.places(SlotKind::kG).size();
  Uint128 bits = wire::positions256::kSlotFmt.of(kFormat);
#pragma GCC unroll 4
  for (std::size_t place = 0; place < kPlaces; ++place) {
    const auto [type, lsb] = kRow.places(SlotKind::kG)[place];
    const bool goes = type == Type ? place < messages
                                   : place < kRow.places(kind).size() && queues_.sendable(type) > 0 &&
                                         rates_.room(slot, type) != 0;
    if (goes) bits |= take_header(Way, slot, type) << lsb;
  }
  return bits;
}

[[gnu::always_inline]] inline Uint128 Packer256::take_header(Direction way, std::size_t slot,
                                                             std::size_t type) {
  const wire::Message& message = queues_[type].front();
  const Uint128 header = wire::kHeaderCodecs[raw(way)][type].encode(message);
  if (wire::carries_data(type)) {
    rollover_.push(std::span{message.data});
    if (message.has_byte_enable) [[unlikely]] {
      rollover_.push(message.byte_enable);
    }
  }
  queues_.pop(type);
  rates_.count(slot, type);
  passed_over_[type] = 0;
  return header;
}

}  // namespace flitlab::cachemem
