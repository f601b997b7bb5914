#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/ring.h"
#include "base/word_map.h"
#include "link/cachemem/plan.h"
#include "link/cachemem/snoop_fence.h"
#include "wire/flit68.h"
#include "wire/message.h"

namespace flitlab::cachemem {

/// Queues one direction's messages, and packs those that have credits into 68B flits (CXL 2.0 §4.2.5).
class Packer {
 public:
  /// The most all-data flits that can follow one protocol flit.
  static constexpr unsigned kMaxAllDataRun = 4;
  /// The counters saturate (§4.2.7), at the size that their registers have.
  static constexpr unsigned kMaxCredits = 1023;

  Packer(Direction way, bool multi_data_header) : way_{way}, multi_data_header_{multi_data_header} {}

  void push(const wire::Message& message) {
    if (SnoopFence::concerns(message.channel) && fence_.hold(message, queued(wire::kCacheRsp))) [[unlikely]] {
      return;
    }
    enqueue(message);
  }

  void add_credits(wire::CreditClass type, unsigned credits) {
    credits_[type] = std::min(credits_[type] + credits, kMaxCredits);
    refresh(type);
  }

  [[nodiscard]] std::size_t queued(std::size_t type) const { return queues_[type].size(); }
  [[nodiscard]] unsigned credits(std::size_t type) const { return credits_[type]; }

  [[nodiscard]] bool has_flit() const { return ready_ != 0 || !chunks_.empty(); }
  /// The next flit has no header, and nothing may come before it.
  [[nodiscard]] bool all_data_due() const { return chunks_.size() >= wire::kSlots; }

  /// `acks_and_credits` are header bits. An all-data flit has no room for them.
  void pack(std::uint32_t acks_and_credits, wire::Payload& flit);

 private:
  void enqueue(const wire::Message& message) {
    const wire::CreditClass type = wire::credit_class(message.channel);
    queues_[type].push(message);
    if (credits_[type] > 0) ready_ |= 1U << type;
  }
  void refresh(std::size_t type) {
    const bool ready = !queues_[type].empty() && credits_[type] > 0;
    ready_ = (ready_ & ~(1U << type)) | (ready ? 1U << type : 0);
  }

  [[nodiscard]] std::uint64_t backlog() const;
  [[nodiscard]] bool may_share_slot(std::size_t type) const;
  const Plan& plan_for(std::uint64_t backlog);
  Uint128 take_headers(const wire::SlotFormat& format, unsigned places, std::uint32_t& header);
  Uint128 take_chunk();
  void note_service(const Plan& plan);

  Direction way_;
  bool multi_data_header_;
  std::array<Ring<wire::Message>, wire::kCreditClasses> queues_;
  std::array<unsigned, wire::kCreditClasses> credits_{};
  unsigned ready_ = 0;    // A bit for each class that has a message and a credit.
  Ring<Uint128> chunks_;  // Data whose header has gone: the rollover.

  std::array<std::uint8_t, wire::kCreditClasses> passed_over_{};
  std::uint8_t overdue_ = 0;
  wire::CreditClass data_turn_ = wire::kMemData;
  WordMap<Plan> plans_;
  SnoopFence fence_;
};

}  // namespace flitlab::cachemem
