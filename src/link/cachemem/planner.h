#pragma once

#include <bit>
#include <compare>
#include <optional>

#include "link/cachemem/plan.h"

namespace flitlab::cachemem {
namespace planning {

/// A flit, laid out up to some slot.
struct Draft {
  Plan plan;
  std::array<std::uint8_t, wire::kCreditClasses> ready{};
  unsigned chunks_due = 0;
  int empty_slots = 0;
  int header_slots = 0;
  int messages = 0;
  int worth = 0;
  int vacant_places = 0;
};

/// Headers that leave together cost the fewest slots. A DRS counts double because three can share a slot, but
/// only if slot 0 goes to something else: two NDRs and three DRSs in two slots beat any other use of them.
constexpr int worth_of(wire::Channel channel) { return channel == wire::Channel::kS2mDrs ? 2 : 1; }

class Search {
 public:
  constexpr Search(Direction way, const Backlog& backlog) : way_{way}, backlog_{backlog} {}

  constexpr Plan best() {
    extend({.ready = backlog_.ready, .chunks_due = backlog_.rollover}, 0);
    ensure(best_.has_value(), "some layout is legal");
    return best_.value_or(Draft{}).plan;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): four slots deep.
  constexpr void extend(Draft draft, std::size_t slot) {
    for (; slot > 0 && slot < wire::kSlots && draft.chunks_due > 0; ++slot) --draft.chunks_due;
    if (slot == wire::kSlots) {
      if (!best_ || beats(draft, *best_)) best_ = draft;
      return;
    }
    std::optional<Draft> empty;
    bool filled = false;
    for (std::size_t code = 0; code < wire::SlotFormats{}.size(); ++code) {
      const std::optional<Draft> next = fill(draft, slot, code);
      if (!next) continue;
      if (next->plan.slots[slot].places != 0) {
        filled = true;
        extend(*next, slot + 1);
      } else if (!empty) {
        empty = next;
      }
    }
    if (!filled && empty) extend(*empty, slot + 1);
  }

  /// Puts into the slot all that this format takes, which is what packs messages tightly.
  [[nodiscard]] constexpr std::optional<Draft> fill(Draft draft, std::size_t slot, std::size_t code) const {
    const wire::SlotFormat& format = wire::slot_formats(way_, slot)[code];
    if (format.places().empty()) return std::nullopt;
    unsigned places = 0;
    unsigned place_bit = 1;
    unsigned data_headers = 0;
    for (const wire::Place& place : format.places()) {
      const wire::CreditClass type = wire::credit_class(place.channel);
      if (draft.ready[type] > 0) {
        --draft.ready[type];
        places |= place_bit;
        draft.plan.classes |= static_cast<std::uint8_t>(1U << type);
        ++draft.messages;
        draft.worth += worth_of(place.channel);
        if (wire::carries_data(type)) ++data_headers;
      } else {
        ++draft.vacant_places;
      }
      place_bit <<= 1U;
    }
    if (format.multi_data_header() && data_headers < 2) return std::nullopt;
    if (data_headers > 0) draft.ready[wire::kCacheData] = draft.ready[wire::kMemData] = 0;
    draft.chunks_due += data_headers * backlog_.chunks;
    ++(places == 0 ? draft.empty_slots : draft.header_slots);
    draft.plan.slots[slot] = {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(places)};
    return draft;
  }

  [[nodiscard]] constexpr int overdue_served(const Draft& draft) const {
    return std::popcount(static_cast<unsigned>(draft.plan.classes & backlog_.overdue));
  }

  [[nodiscard]] constexpr bool beats(const Draft& a, const Draft& b) const {
    if (overdue_served(a) != overdue_served(b)) return overdue_served(a) > overdue_served(b);
    if (a.empty_slots != b.empty_slots) return a.empty_slots < b.empty_slots;
    const auto density = a.worth * b.header_slots <=> b.worth * a.header_slots;
    if (std::is_neq(density)) return std::is_gt(density);
    if (a.messages != b.messages) return a.messages > b.messages;
    // Data can fill any flit, while requests alone leave half of one empty. So data is what waits.
    if (a.chunks_due != b.chunks_due) return a.chunks_due < b.chunks_due;
    return a.vacant_places < b.vacant_places;
  }

  Direction way_;
  Backlog backlog_;
  std::optional<Draft> best_;
};

}  // namespace planning

/// The best of the layouts that the packing rules allow (CXL 2.0 §4.2.5).
constexpr Plan plan_flit(Direction way, const Backlog& backlog) {
  return planning::Search{way, backlog}.best();
}

}  // namespace flitlab::cachemem
