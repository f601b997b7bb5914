#include "link/cachemem/packer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "link/cachemem/planner.h"
#include "wire/header68.h"
#include "wire/slots68.h"

namespace flitlab::cachemem {
namespace {

using wire::kMemData;
using wire::kMemReqRsp;

constexpr unsigned kDataClasses = 1U << wire::kCacheData | 1U << kMemData;

constexpr unsigned most_per_flit(Direction way, std::size_t type) {
  return wire::kMostPerFlit[raw(wire::channel_of(way, type))];
}

/// A Backlog of plain messages fits a byte, so all of their plans are made when this file is compiled.
namespace plain {
constexpr Field kHeaders{"headers", 0, 2};
constexpr Field kLines{"lines", 2, 2};
constexpr Field kRollover{"rollover", 4, 2};
constexpr Field kOverdue{"overdue", 6, 2};
constexpr std::size_t kBacklogs = 256;

constexpr Plan plan(Direction way, unsigned index) {
  const auto field = [index](const Field& which, unsigned most = 3) {
    return static_cast<std::uint8_t>(std::min<std::uint64_t>(which.get(index), most));
  };
  Backlog backlog{.chunks = kLineBytes / wire::kChunkBytes,
                  .rollover = field(kRollover),
                  .overdue = static_cast<std::uint8_t>(field(kOverdue) << kMemReqRsp)};
  backlog.ready[kMemReqRsp] = field(kHeaders, most_per_flit(way, kMemReqRsp));
  backlog.ready[kMemData] = field(kLines, most_per_flit(way, kMemData));
  return plan_flit(way, backlog);
}

/// Each is evaluated alone, which keeps within the compilers' limits.
template <Direction Way, unsigned Index>
constexpr Plan kPlan = plan(Way, Index);  // NOLINT(modernize-avoid-c-style-cast): it takes `Way` for one.
}  // namespace plain

}  // namespace

Packer::Packer(Direction way, bool multi_data_header)
    : way_{way},
      multi_data_header_{multi_data_header},
      most_mem_data_{multi_data_header ? most_per_flit(way, kMemData) : 1} {}

[[gnu::noinline]] void Packer::push_special(const wire::Message& message) {
  ++specials_;
  if (SnoopFence::concerns(message.channel) && fence_.hold(message, queued(wire::kCacheRsp))) return;
  queues_.push(wire::credit_class(message.channel), message);
}

// Writing a flit by its plan.

template <bool Plain>
inline Uint128 Packer::take_header(const wire::Place& place, std::uint32_t& header) {
  const wire::CreditClass type = wire::credit_class(place.channel);
  const wire::Message& message = queues_[type].front();
  const Uint128 bits = place.insert(message.header);
  const bool half = !Plain && message.half;
  const bool enables = !Plain && message.has_byte_enable;
  if (!Plain && (type < kMemReqRsp || half || enables)) --specials_;
  queues_.pop(type);
  if (wire::carries_data(type)) {
    header |= wire::header68::kSz.of(half ? 0 : 1) | wire::header68::kBe.of(enables ? 1 : 0);
    const std::span data{message.data};
    half ? rollover_.push(data.first<kLineBytes / 2>()) : rollover_.push(data);
    if (enables) rollover_.push(message.byte_enable);
    data_turn_ = type == kMemData ? wire::kCacheData : kMemData;
  }
  return bits;
}

template <bool Plain>
inline void Packer::follow(Direction way, const Plan& plan, std::uint32_t header, wire::Payload& flit) {
  // The standard asks for fairness and leaves the means open. Ours: a class that could have gone in two
  // protocol flits in a row, and did not, goes in the next.
  const unsigned waiting = queues_.ready() & ~unsigned{plan.classes};
  overdue_ = waiting & std::exchange(passed_over_, waiting);

  if ((plan.classes & kDataClasses) != 0) rollover_.rewind();
  Uint128 first = 0;
#pragma GCC unroll 4
  for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
    const auto [format, used] = plan.slots[slot];
    header |= wire::header68::kSlot[slot].of(format);
    if (slot > 0 && format == wire::kDataFormat) {
      rollover_.take(std::span{flit}.subspan(slot * wire::kChunkBytes).first<wire::kChunkBytes>());
      continue;
    }
    const std::span places = wire::slot_formats(way, slot)[format].places();
    Uint128 bits = 0;
#pragma GCC unroll 5
    for (std::size_t place = 0; place < wire::SlotFormat::kMostPlaces; ++place) {
      if ((used >> place & 1U) != 0) bits |= take_header<Plain>(places[place], header);
    }
    slot == 0 ? void(first = bits) : wire::store_slot(flit, slot, bits);
  }
  wire::store_slot(flit, 0, first | header);
}

// Plain messages. Each plan has code of its own, in which the places are constants.

/// The Plan comes as integers, since g++ 12 confuses template arguments that differ in where their zeros are.
template <Direction Way, std::uint64_t Slots, std::uint8_t Classes>
void Packer::pack_plain_as(Packer& self, std::uint32_t header, wire::Payload& flit) {
  static constexpr Plan kLayout{std::bit_cast<decltype(Plan::slots)>(Slots), Classes};
  self.follow<true>(Way, kLayout, header, flit);
}

template <Direction Way, unsigned Index>
constexpr auto Packer::plain_packer() {
  using plain::kPlan;
  return &pack_plain_as<Way, std::bit_cast<std::uint64_t>(kPlan<Way, Index>.slots),
                        kPlan<Way, Index>.classes>;
}

void Packer::pack_plain(std::uint32_t header, wire::Payload& flit) {
  static constexpr auto kPackers = []<unsigned... Index>(std::integer_sequence<unsigned, Index...>) {
    return std::array{std::array{plain_packer<Direction::kDown, Index>()...},
                      std::array{plain_packer<Direction::kUp, Index>()...}};
  }(std::make_integer_sequence<unsigned, plain::kBacklogs>{});
  static_assert(most_per_flit(Direction::kDown, kMemReqRsp) == most_per_flit(Direction::kUp, kMemReqRsp));
  static_assert(most_per_flit(Direction::kDown, kMemData) == 1);
  constexpr std::size_t kMostHeaders = most_per_flit(Direction::kUp, kMemReqRsp);

  const std::size_t most_lines = ndrs_lag() ? 1 : most_mem_data_;
  const std::size_t index = std::min(queues_.sendable(kMemReqRsp), kMostHeaders) << plain::kHeaders.lsb |
                            std::min(queues_.sendable(kMemData), most_lines) << plain::kLines.lsb |
                            rollover_.size() << plain::kRollover.lsb |
                            overdue_ >> kMemReqRsp << plain::kOverdue.lsb;
  kPackers[raw(way_)][index](*this, header, flit);
}

// Any messages.

[[gnu::noinline]] void Packer::pack_any(std::uint32_t header, wire::Payload& flit) {
  const Backlog waiting = backlog();
  const auto key = std::bit_cast<std::uint64_t>(waiting);
  const Plan* known = plans_.find(key);
  follow<false>(way_, known ? *known : plans_[key] = plan_flit(way_, waiting), header, flit);
  fence_.release(queued(wire::kCacheRsp),
                 [this](const wire::Message& snoop) { queues_.push(wire::kCacheReq, snoop); });
}

Backlog Packer::backlog() const {
  Backlog backlog{.rollover = static_cast<std::uint8_t>(rollover_.size()),
                  .overdue = static_cast<std::uint8_t>(overdue_)};
  // A flit holds the data headers of one protocol, so the two take turns.
  const unsigned ready = queues_.ready();
  const unsigned offered =
      (ready & kDataClasses) == kDataClasses ? (ready & ~kDataClasses) | 1U << data_turn_ : ready;
  for (unsigned rest = offered; rest != 0; rest &= rest - 1) {
    const auto type = static_cast<std::size_t>(std::countr_zero(rest));
    const Ring<wire::Message>& queue = queues_[type];
    std::size_t count = std::min<std::size_t>(queues_.sendable(type), most_per_flit(way_, type));
    if (wire::carries_data(type)) {
      std::size_t whole = 0;
      while (may_share_slot(type) && whole < count && is_whole_line(queue[whole])) ++whole;
      count = std::max<std::size_t>(whole, 1);
      backlog.chunks = static_cast<std::uint8_t>(queue.front().chunks());
    }
    backlog.ready[type] = static_cast<std::uint8_t>(count);
  }
  return backlog;
}

/// Shared slots carry two NDRs for three DRSs at best. With more writes than that, the DRSs would run out and
/// leave the NDRs to go alone in empty flits, so while NDRs are twice as many each DRS takes one along.
///
/// CXL.cache data likewise takes along the D2H requests or H2D responses that outnumber it. Those start the
/// data of the other direction, which would stand idle while they waited behind shared slots.
bool Packer::may_share_slot(std::size_t type) const {
  if (type == kMemData) return multi_data_header_ && !ndrs_lag();
  const std::size_t others = queued(way_ == Direction::kUp ? wire::kCacheReq : wire::kCacheRsp);
  return multi_data_header_ && others <= queued(type);
}

}  // namespace flitlab::cachemem
