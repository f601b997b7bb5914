#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/word_map.h"
#include "link/cachemem/plan.h"
#include "link/cachemem/rollover.h"
#include "link/cachemem/send_queues.h"
#include "link/cachemem/snoop_fence.h"
#include "wire/flit68.h"
#include "wire/message.h"

namespace flitlab::cachemem {

/// Queues one direction's messages, and packs those that have credits into 68B flits (CXL 2.0 §4.2.5).
///
/// A message of CXL.mem is plain unless it has byte enables or half a line. All others are special. Plain and
/// special ones are packed by the same rules, but while none that waits is special, the plan is known ahead.
class Packer {
 public:
  /// The most all-data flits that can follow one protocol flit.
  static constexpr unsigned kMaxAllDataRun = 4;
  static constexpr unsigned kMaxCredits = SendQueues<wire::kCreditClasses>::kMaxCredits;

  Packer(Direction way, bool multi_data_header);

  [[gnu::always_inline]] void push(const wire::Message& message) {
    const wire::CreditClass type = wire::credit_class(message.channel);
    if (type < wire::kMemReqRsp || !is_whole_line(message)) [[unlikely]] {
      push_special(message);
    } else {
      queues_.push(type, message);
    }
  }

  void add_credits(wire::CreditClass type, unsigned credits) { queues_.add_credits(type, credits); }

  [[nodiscard]] std::size_t queued(std::size_t type) const { return queues_[type].size(); }
  [[nodiscard]] unsigned credits(std::size_t type) const { return queues_.credits(type); }

  /// Brings into the cache what plain messages need, which is about four lines from their queues on.
  void prefetch() const {
    flitlab::prefetch<Ring<wire::Message>, 4 * kCacheLineBytes>(&queues_[wire::kMemReqRsp]);
    queues_[wire::kMemData].prefetch_front();
  }

  [[nodiscard]] bool has_flit() const { return (queues_.ready() | rollover_.size()) != 0; }
  /// The next flit has no header, and nothing may come before it.
  [[nodiscard]] bool all_data_due() const { return rollover_.size() >= wire::kSlots; }

  /// `acks_and_credits` are header bits. An all-data flit has no room for them.
  void pack(std::uint32_t acks_and_credits, wire::Payload& flit) {
    all_data_due() ? pack_all_data(flit) : pack_protocol(acks_and_credits, flit);
  }
  void pack_all_data(wire::Payload& flit) { rollover_.take(std::span{flit}); }
  void pack_protocol(std::uint32_t acks_and_credits, wire::Payload& flit) {
    if (specials_ == 0) [[likely]] {
      pack_plain(acks_and_credits, flit);
    } else {
      pack_any(acks_and_credits, flit);
    }
  }

 private:
  static constexpr bool is_whole_line(const wire::Message& message) {
    return !message.half && !message.has_byte_enable;
  }

  void push_special(const wire::Message& message);
  void pack_any(std::uint32_t header, wire::Payload& flit);
  [[nodiscard]] Backlog backlog() const;
  [[nodiscard]] bool may_share_slot(std::size_t type) const;
  /// Going down it changes nothing, since a flit holds one RwD.
  [[nodiscard]] bool ndrs_lag() const { return queued(wire::kMemReqRsp) > 2 * queued(wire::kMemData); }

  void pack_plain(std::uint32_t header, wire::Payload& flit);
  template <Direction Way, unsigned Index>
  static constexpr auto plain_packer();
  template <Direction Way, std::uint64_t Slots, std::uint8_t Classes>
  [[gnu::flatten]] static void pack_plain_as(Packer& self, std::uint32_t header, wire::Payload& flit);

  template <bool Plain>
  void follow(Direction way, const Plan& plan, std::uint32_t header, wire::Payload& flit);
  template <bool Plain>
  Uint128 take_header(const wire::Place& place, std::uint32_t& header);

  WordMap<Plan> plans_;
  SnoopFence fence_;
  SendQueues<wire::kCreditClasses> queues_;
  Direction way_;
  bool multi_data_header_;
  wire::CreditClass data_turn_ = wire::kMemData;
  unsigned most_mem_data_;    // In one flit.
  unsigned passed_over_ = 0;  // A bit for each class that could have gone in the last protocol flit.
  unsigned overdue_ = 0;      // And in the one before it.
  std::size_t specials_ = 0;  // Queued or behind the fence.
  Rollover<wire::kSlots - 1 + kMaxAllDataRun * wire::kSlots> rollover_;
};

}  // namespace flitlab::cachemem
