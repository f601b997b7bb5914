// The slot formats of both flit modes. A format counts once it has held a message, or data.

#include "verify/coverage/flits.h"
#include "wire/header68.h"
#include "wire/slots68.h"

namespace flitlab::coverage {
namespace {

using wire::Layout256;
using wire::SlotKind;

std::string_view way_name(Direction way) { return way == Direction::kDown ? "down" : "up"; }

std::string slot68_name(Direction way, bool first, unsigned code) {
  return bin_name("slot", Flits::k68, "{}{} {}", first ? 'H' : 'G', code, way_name(way));
}
std::string all_data_name(Direction way) {
  return bin_name("slot", Flits::k68, "all-data flit {}", way_name(way));
}
std::string slot256_name(Layout256 layout, SlotKind kind, unsigned code) {
  return bin_name("slot", Flits::k256, "{}, {}", wire::describe_format(kind, code),
                  layout == Layout256::kStandard ? "standard" : "latency-optimized");
}

void list_slots68(Bins& bins, Direction way) {
  for (const bool first : {true, false}) {
    const wire::SlotFormats& formats = wire::slot_formats(way, first ? 0 : 1);
    for (unsigned code = 0; code < formats.size(); ++code) {
      if (formats[code].reserved()) continue;
      const bool mac = first && formats[code].places().empty();
      bins.push_back({slot68_name(way, first, code), mac ? "link encryption is not modelled" : ""});
    }
  }
  bins.push_back({all_data_name(way)});
}

void list_slots256(Bins& bins, Layout256 layout, SlotKind kind) {
  for (unsigned code = 0; code < wire::kSlotFormats256.size(); ++code) {
    const auto places = wire::kSlotFormats256[code].places(kind);
    if (code == wire::kControlFormat && kind != SlotKind::kG) {
      bins.push_back({slot256_name(layout, kind, code),
                      kind == SlotKind::kHs ? "our ports put control messages in slot 0" : ""});
    } else if (!places.empty()) {
      bins.push_back({slot256_name(layout, kind, code), places.front().type == wire::kBackInvalidate
                                                            ? "back-invalidation is not modelled"
                                                            : ""});
    }
  }
}

}  // namespace

void list_slots(Bins& bins) {
  for (const Direction way : kWays) list_slots68(bins, way);
  for (const Layout256 layout : {Layout256::kStandard, Layout256::kLatencyOptimized}) {
    list_slots256(bins, layout, SlotKind::kH);
    list_slots256(bins, layout, SlotKind::kG);
  }
  list_slots256(bins, Layout256::kLatencyOptimized, SlotKind::kHs);
}

void SlotsSeen::handle(Direction way, const wire::Payload& flit, unsigned rollover) {
  const std::uint32_t header = wire::header68::of(flit);
  for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
    const auto code = static_cast<unsigned>(wire::header68::kSlot[slot].get(header));
    const Uint128 bits = wire::load_slot(flit, slot);
    const bool data = slot > 0 && slot <= rollover && code == wire::kDataFormat;
    if (data || std::ranges::any_of(wire::slot_formats(way, slot)[code].places(),
                                    [&](const wire::Place& place) { return place.occupied(bits); }))
      formats68_.emplace(way, slot == 0, code);
  }
}

void SlotsSeen::handle(Direction way, Layout256 layout, const wire::Flit256& flit, std::size_t rollover) {
  for (std::size_t slot = 0; slot < wire::kSlots256; ++slot) {
    const SlotKind kind = wire::slot_kind(layout, slot);
    if (kind == SlotKind::kG && rollover > 0) {
      --rollover;
      continue;
    }
    const Uint128 bits = load_slot(flit, wire::flit_bytes(layout).slots[slot]);
    const auto code = static_cast<unsigned>(wire::positions256::kSlotFmt.get(bits));
    if (code == wire::kControlFormat) {
      formats256_.emplace(layout, kind, code);
      return;
    }
    for (const auto [type, lsb] : wire::kSlotFormats256[code].places(kind)) {
      if (wire::kValid.get(bits >> lsb) == 0) continue;
      formats256_.emplace(layout, kind, code);
      if (!wire::carries_data(type)) continue;
      rollover += kLineBytes / wire::kChunkBytes;
      if (wire::kHeaderCodecs[raw(way)][type].has_trailer(bits >> lsb)) ++rollover;
    }
  }
}

void SlotsSeen::report(Hits& hits) const {
  for (const auto& [way, first, code] : formats68_) hits.insert(slot68_name(way, first, code));
  for (const auto& [layout, kind, code] : formats256_) hits.insert(slot256_name(layout, kind, code));
  for (const Direction way : kWays) {
    if (all_data_[raw(way)]) hits.insert(all_data_name(way));
  }
}

}  // namespace flitlab::coverage
