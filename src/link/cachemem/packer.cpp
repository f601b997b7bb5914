#include "link/cachemem/packer.h"

#include <algorithm>
#include <bit>

#include "wire/header68.h"
#include "wire/slots68.h"

namespace flitlab::cachemem {
namespace {

/// The standard asks for fairness and leaves the means open. Ours: a class that could have gone in this many
/// protocol flits in a row, and did not, goes in the next.
constexpr unsigned kPatience = 2;

bool is_whole_line(const wire::Message& message) { return !message.half && !message.has_byte_enable; }

}  // namespace

void Packer::pack(std::uint32_t acks_and_credits, wire::Payload& flit) {
  if (all_data_due()) {
#pragma GCC unroll 4
    for (std::size_t slot = 0; slot < wire::kSlots; ++slot) wire::store_slot(flit, slot, take_chunk());
    return;
  }
  const Plan& plan = plan_for(backlog());
  note_service(plan);
  std::uint32_t header = acks_and_credits;
  for (std::size_t slot = 0; slot < wire::kSlots; ++slot) {
    const auto [format, places] = plan.slots[slot];
    header |= wire::header68::kSlot[slot].of(format);
    const bool is_data = slot > 0 && format == wire::kDataFormat;
    wire::store_slot(
        flit, slot,
        is_data ? take_chunk() : take_headers(wire::slot_formats(way_, slot)[format], places, header));
  }
  store(flit, header);
  if (!fence_.empty()) [[unlikely]] {
    fence_.release(queued(wire::kCacheRsp), [this](const wire::Message& snoop) { enqueue(snoop); });
  }
}

/// The bytes of a Backlog. They are gathered in a register, since reading them back from memory would stall.
std::uint64_t Packer::backlog() const {
  const auto at = [](std::size_t offset, std::uint64_t value) { return value << 8 * offset; };
  std::uint64_t backlog =
      at(offsetof(Backlog, rollover), chunks_.size()) | at(offsetof(Backlog, overdue), overdue_);
  // A flit holds the data headers of one protocol, so the two take turns.
  constexpr unsigned kDataClasses = 1U << wire::kCacheData | 1U << wire::kMemData;
  const unsigned offered =
      (ready_ & kDataClasses) == kDataClasses ? (ready_ & ~kDataClasses) | 1U << data_turn_ : ready_;
  for (unsigned rest = offered; rest != 0; rest &= rest - 1) {
    const auto type = static_cast<std::size_t>(std::countr_zero(rest));
    const Ring<wire::Message>& queue = queues_[type];
    const unsigned most =
        std::min<unsigned>(credits_[type], wire::kMostPerFlit[raw(wire::channel_of(way_, type))]);
    std::size_t count = std::min<std::size_t>(queue.size(), most);
    if (wire::carries_data(type)) {
      std::size_t whole = 0;
      while (may_share_slot(type) && whole < count && is_whole_line(queue[whole])) ++whole;
      count = std::max<std::size_t>(whole, 1);
      backlog |= at(offsetof(Backlog, chunks), queue.front().chunks());
    }
    backlog |= at(offsetof(Backlog, ready) + type, count);
  }
  return backlog;
}

/// Shared slots carry two NDRs for three DRSs at best. With more writes than that, the DRSs would run out and
/// leave the NDRs to go alone in empty flits, so while NDRs are twice as many each DRS takes one along.
///
/// CXL.cache data likewise takes along the D2H requests or H2D responses that outnumber it. Those start the
/// data of the other direction, which would stand idle while they waited behind shared slots.
bool Packer::may_share_slot(std::size_t type) const {
  if (type == wire::kCacheData) [[unlikely]] {
    const std::size_t others = queued(way_ == Direction::kUp ? wire::kCacheReq : wire::kCacheRsp);
    return multi_data_header_ && others <= queued(type);
  }
  const bool ndrs_lag = way_ == Direction::kUp && queued(wire::kMemReqRsp) > 2 * queued(type);
  return multi_data_header_ && !ndrs_lag;
}

const Plan& Packer::plan_for(std::uint64_t backlog) {
  const Plan* known = plans_.find(backlog);
  return known ? *known : plans_[backlog] = plan_flit(way_, std::bit_cast<Backlog>(backlog));
}

void Packer::note_service(const Plan& plan) {
  const unsigned waiting = ready_ & ~unsigned{plan.classes};
  overdue_ = 0;
  if (waiting == 0) {
    passed_over_ = {};
    return;
  }
  for (std::size_t type = 0; type < wire::kCreditClasses; ++type) {
    const unsigned times = (waiting >> type & 1U) != 0 ? std::min(passed_over_[type] + 1U, kPatience) : 0;
    passed_over_[type] = static_cast<std::uint8_t>(times);
    if (times == kPatience) overdue_ |= static_cast<std::uint8_t>(1U << type);
  }
}

Uint128 Packer::take_headers(const wire::SlotFormat& format, unsigned places, std::uint32_t& header) {
  Uint128 slot = 0;
  for (; places != 0; places &= places - 1) {
    const wire::Place& place = format.places()[static_cast<std::size_t>(std::countr_zero(places))];
    const wire::CreditClass type = wire::credit_class(place.channel);
    const wire::Message& message = queues_[type].front();
    slot |= place.insert(message.header);
    if (wire::carries_data(type)) {
      header |= wire::header68::kSz.of(message.half ? 0 : 1) |
                wire::header68::kBe.of(message.has_byte_enable ? 1 : 0);
      for (unsigned chunk = 0; chunk < message.data_chunks(); ++chunk)
        chunks_.push(wire::load_slot(message.data, chunk));
      if (message.has_byte_enable) chunks_.push(message.byte_enable);
      data_turn_ = type == wire::kMemData ? wire::kCacheData : wire::kMemData;
    }
    queues_[type].pop();
    --credits_[type];
    refresh(type);
  }
  return slot;
}

Uint128 Packer::take_chunk() {
  const Uint128 chunk = chunks_.front();
  chunks_.pop();
  return chunk;
}

}  // namespace flitlab::cachemem
