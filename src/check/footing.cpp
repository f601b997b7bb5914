#include "check/footing.h"

#include <bit>

#include "wire/control68.h"
#include "wire/header68.h"
#include "wire/unpack256.h"
#include "wire/unpack68.h"

namespace flitlab::check {
namespace {

/// Four lines from one slot, in 256B flits each with a trailer, on top of the most that allows a header.
constexpr unsigned kMostRollover68 = 16;
constexpr unsigned kMostRollover256 = wire::kMostRollover + 20;

bool is_plain_control(const wire::Payload& flit) {
  const wire::Control68 control = wire::decode_control68(flit);
  return !name(control.kind).empty() && encode(control) == flit;
}

/// Data is most unlikely to hold a valid header, with zeros wherever that leaves a slot unused.
bool is_plain_protocol(const wire::Payload& flit, Direction way) {
  constexpr std::uint32_t kReservedHeaderBits = 0x000E'0002;
  const std::uint32_t header = wire::header68::of(flit);
  bool any = false;
  for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
    const std::uint64_t code = wire::header68::kSlot[slot].get(header);
    if (slot > 0 && code == wire::kDataFormat) continue;
    const Uint128 bits = wire::load_slot(flit, slot);
    Uint128 used = slot == 0 ? header & ~kReservedHeaderBits : 0;
    for (const wire::Place& place : wire::slot_formats(way, slot)[code].places()) {
      if (!place.occupied(bits)) continue;
      used |= place.insert(place.extract(bits));
      any = true;
    }
    if (used != bits) return false;
  }
  // With data in three slots, one zero byte and a number would do.
  return any && (header >> 8U & 0x1FFU) != 0;
}

}  // namespace

template <typename After>
std::optional<unsigned> Footing::follow(unsigned most, const After& after) {
  if (std::has_single_bit(possible_)) return std::countr_zero(possible_);
  std::uint64_t survivors = 0;
  std::uint64_t next = 0;
  for (unsigned before = 0; before <= most; ++before) {
    if (possible_ != 0 && (possible_ >> before & 1U) == 0) continue;
    const std::optional<std::size_t> owed = after(before);
    if (!owed || *owed > most) continue;
    survivors |= std::uint64_t{1} << before;
    next |= std::uint64_t{1} << *owed;
  }
  possible_ = next;
  return std::has_single_bit(survivors) ? std::optional<unsigned>{std::countr_zero(survivors)} : std::nullopt;
}

std::optional<unsigned> Footing::step(const wire::Payload& flit) {
  const bool control = wire::header68::kType.get(wire::header68::of(flit)) != 0;
  const bool has_header = control ? is_plain_control(flit) : is_plain_protocol(flit, way_);
  return follow(kMostRollover68, [&](unsigned before) -> std::optional<std::size_t> {
    if (before >= wire::kSlots) return has_header ? std::nullopt : std::optional{before - wire::kSlots};
    if (control) return has_header ? std::optional{before} : std::nullopt;
    wire::Unpacker68 unpacker{way_};
    Ring<wire::Message> messages;
    unpacker.resume(before);
    return unpacker.unpack(flit, messages) == nullptr ? std::optional{unpacker.rollover()} : std::nullopt;
  });
}

std::optional<unsigned> Footing::step(const wire::Flit256& flit, wire::Layout256 layout) {
  const bool empty = wire::crd::says_empty(wire::crd::of(flit, layout));
  return follow(kMostRollover256, [&](unsigned before) -> std::optional<std::size_t> {
    wire::Unpacker256 unpacker{way_, layout};
    unpacker.resume(before);
    const wire::Unpacker256::Found found = unpacker.unpack(flit, wire::Part256::kWhole);
    const bool first = found.control && found.control->kind == wire::Control256::Kind::kInitParam;
    if (found.broken != nullptr || (empty && found.protocol) || (first && before > 0)) return std::nullopt;
    return unpacker.rollover();
  });
}

}  // namespace flitlab::check
