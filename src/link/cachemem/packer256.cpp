#include "link/cachemem/packer256.h"

#include <bit>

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

}  // namespace

Packer256::Packer256(Direction way, wire::Layout256 layout, bool multi_data_header)
    : way_{way}, layout_{layout}, multi_data_header_{multi_data_header}, rates_{way, layout} {
  for (const auto& where : wire::flit_bytes(layout).slots)
    store_slot(blank_, where, wire::kBlankFormat[raw(way)]);
}

void Packer256::pack(wire::Flit256& flit) {
  flit = blank_;
  // We are not told what the ARB/MUX sent in between, so group DA is always honoured.
  rates_.next_flit(true);
  const auto& slots = wire::flit_bytes(layout_).slots;
  for (std::size_t slot = 0; slot < slots.size() && has_flit(); ++slot) {
    const SlotKind kind = wire::slot_kind(layout_, slot);
    if (kind == SlotKind::kG && !chunks_.empty()) {
      store_slot(flit, slots[slot], chunks_.front());
      chunks_.pop();
    } else {
      pack_headers(flit, slot, kind);
    }
  }
  if (!fence_.empty()) [[unlikely]] {
    fence_.release(queued(wire::kCacheRsp),
                   [this](const wire::Message& snoop) { enqueue(wire::kCacheReq, snoop); });
  }
}

void Packer256::pack_headers(wire::Flit256& flit, std::size_t slot, SlotKind kind) {
  std::size_t chosen = 0;
  unsigned messages = 0;
  unsigned best_claim = 0;
  for (unsigned rest = ready_; rest != 0; rest &= rest - 1) {
    const auto type = static_cast<std::size_t>(std::countr_zero(rest));
    const Fill fill = fill_of(slot, kind, type);
    if (fill.messages == 0) continue;
    const unsigned waited = ++passed_over_[type];
    const bool full = fill.messages == fill.places || waited > kPatience256;
    const unsigned claim = waited + (full ? kPatience256 + (suits(kind, type) ? kHeadStart : 0) : 0);
    if (claim <= best_claim) continue;
    best_claim = claim;
    chosen = type;
    messages = fill.messages;
  }
  if (messages == 0) return;
  if (slot == 0 && would_waste_next_h_slot(chosen, messages)) --messages;

  const unsigned format = kHomes[raw(way_)][chosen].format;
  Uint128 bits = wire::positions256::kSlotFmt.of(format);
  for (const auto [type, lsb] : wire::kSlotFormats256[format].places(kind)) {
    if (type == chosen) {
      if (messages == 0) continue;
      --messages;
    } else if (sendable(type) == 0 || rates_.room(slot, type) == 0) {
      continue;
    }
    bits |= take_header(slot, type) << lsb;
  }
  store_slot(flit, wire::flit_bytes(layout_).slots[slot], bits);
}

Packer256::Fill Packer256::fill_of(std::size_t slot, SlotKind kind, std::size_t type) const {
  const bool data = wire::carries_data(type);
  if (data && chunks_.size() > wire::kMostRollover) return {};
  if (kind == SlotKind::kHs) {
    // An M2S header is longer than the slot, and goes there only if the bits cut off are zero.
    const Uint128 header = wire::kHeaderCodecs[raw(way_)][type].encode(queues_[type].front());
    if (header >> (wire::slot_bits(kind) - wire::positions256::kSlotFmt.width) != 0) return {};
  }
  const unsigned places = data && !multi_data_header_ ? 1 : kHomes[raw(way_)][type].places[raw(kind)];
  const auto room = static_cast<std::size_t>(rates_.room(slot, type));
  return {.messages = static_cast<unsigned>(std::min({sendable(type), room, std::size_t{places}})),
          .places = places};
}

/// In a latency-optimized flit, a G slot of data headers bars their class from the next H or HS slot. So they
/// take those slots in time to keep the G slots in data, and leave G slots to other messages.
bool Packer256::suits(SlotKind kind, std::size_t type) const {
  if (layout_ != wire::Layout256::kLatencyOptimized) return false;
  if (kind == SlotKind::kG) return !wire::carries_data(type);
  const std::size_t g_slots_that_follow = kind == SlotKind::kH ? 7 : 6;
  return wire::carries_data(type) && chunks_.size() < g_slots_that_follow;
}

/// A full G slot of data headers in group D uses up group DA, and so bars their class from the next H slot.
/// One header fewer now brings that G slot forward into group C, and costs less.
bool Packer256::would_waste_next_h_slot(std::size_t type, unsigned headers) const {
  if (headers < 2 || !wire::carries_data(type) || layout_ != wire::Layout256::kStandard) return false;
  const std::size_t next_free_slot = 1 + chunks_.size() + headers * kLineChunks;
  const bool in_group_d = next_free_slot >= kFirstSlotOfGroupD && next_free_slot < wire::kSlots256;
  return in_group_d && sendable(type) > headers + 1;
}

Uint128 Packer256::take_header(std::size_t slot, std::size_t type) {
  const wire::Message& message = queues_[type].front();
  const Uint128 header = wire::kHeaderCodecs[raw(way_)][type].encode(message);
  if (wire::carries_data(type)) {
    for (std::size_t at = 0; at < kLineBytes; at += wire::kChunkBytes) {
      chunks_.push(load<Uint128>(std::span{message.data}.subspan(at)));
    }
    if (message.has_byte_enable) chunks_.push(message.byte_enable);
  }
  queues_[type].pop();
  --credits_[type];
  refresh(type);
  rates_.count(slot, type);
  passed_over_[type] = 0;
  return header;
}

}  // namespace flitlab::cachemem
