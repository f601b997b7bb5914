#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/ring.h"
#include "link/cachemem/line_joiner.h"
#include "link/cachemem/snoop_fence.h"
#include "wire/flit256.h"
#include "wire/message.h"
#include "wire/slots256.h"

namespace flitlab::cachemem {

/// Queues one direction's messages, and packs those that have credits into 256B flits (CXL 3.1 §4.3.4).
class Packer256 {
 public:
  /// The counters saturate, at the size that their registers have.
  static constexpr unsigned kMaxCredits = 1023;

  Packer256(Direction way, wire::Layout256 layout, bool multi_data_header);

  void push(const wire::Message& message) {
    if (SnoopFence::concerns(message.channel) && fence_.hold(message, queued(wire::kCacheRsp))) [[unlikely]] {
      return;
    }
    if (!message.half) [[likely]] {
      enqueue(wire::credit_class(message.channel), message);
    } else if (const auto line = joiner_.join(message)) {
      enqueue(wire::credit_class(message.channel), *line);
    }
  }
  void push_back_invalidate(Uint128 header) { enqueue(wire::kBackInvalidate, {.header = header}); }

  void add_credits(std::size_t type, unsigned credits) {
    credits_[type] = std::min(credits_[type] + credits, kMaxCredits);
    refresh(type);
  }

  [[nodiscard]] std::size_t queued(std::size_t type) const { return queues_[type].size(); }
  [[nodiscard]] unsigned credits(std::size_t type) const { return credits_[type]; }
  /// The data and trailer slots whose headers have gone.
  [[nodiscard]] std::size_t rollover() const { return chunks_.size(); }

  [[nodiscard]] bool has_flit() const { return ready_ != 0 || !chunks_.empty(); }
  /// Writes every slot, and zeros elsewhere.
  void pack(wire::Flit256& flit);
  /// A flit whose slots hold nothing.
  [[nodiscard]] const wire::Flit256& blank() const { return blank_; }

 private:
  /// How many messages of a class a slot could take now, and how many it has places for.
  struct Fill {
    unsigned messages = 0;
    unsigned places = 0;
  };

  void enqueue(std::size_t type, const wire::Message& message) {
    queues_[type].push(message);
    if (credits_[type] > 0) ready_ |= 1U << type;
  }
  void refresh(std::size_t type) {
    const bool ready = !queues_[type].empty() && credits_[type] > 0;
    ready_ = (ready_ & ~(1U << type)) | (ready ? 1U << type : 0);
  }
  [[nodiscard]] std::size_t sendable(std::size_t type) const {
    return std::min<std::size_t>(queues_[type].size(), credits_[type]);
  }

  void pack_headers(wire::Flit256& flit, std::size_t slot, wire::SlotKind kind);
  [[nodiscard]] Fill fill_of(std::size_t slot, wire::SlotKind kind, std::size_t type) const;
  [[nodiscard]] bool suits(wire::SlotKind kind, std::size_t type) const;
  [[nodiscard]] bool would_waste_next_h_slot(std::size_t type, unsigned headers) const;
  Uint128 take_header(std::size_t slot, std::size_t type);

  Direction way_;
  wire::Layout256 layout_;
  bool multi_data_header_;
  wire::Flit256 blank_;
  wire::MessageRates rates_;

  LineJoiner joiner_;
  std::array<Ring<wire::Message>, wire::kClasses256> queues_;
  std::array<unsigned, wire::kClasses256> credits_{};
  unsigned ready_ = 0;    // A bit for each class that has a message and a credit.
  Ring<Uint128> chunks_;  // The rollover.
  std::array<unsigned, wire::kClasses256> passed_over_{};  // In header slots, since the class last went.
  SnoopFence fence_;
};

}  // namespace flitlab::cachemem
