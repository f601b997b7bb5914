#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "link/cachemem/line_joiner.h"
#include "link/cachemem/rollover.h"
#include "link/cachemem/send_queues.h"
#include "link/cachemem/snoop_fence.h"
#include "wire/flit256.h"
#include "wire/message.h"
#include "wire/slots256.h"

namespace flitlab::cachemem {

/// Queues one direction's messages, and packs those that have credits into 256B flits (CXL 3.1 §4.3.4).
class Packer256 {
 public:
  static constexpr unsigned kMaxCredits = SendQueues<wire::kClasses256>::kMaxCredits;

  Packer256(Direction way, wire::Layout256 layout, bool multi_data_header);

  [[gnu::always_inline]] void push(const wire::Message& message) {
    if (SnoopFence::concerns(message.channel) || message.half) [[unlikely]] {
      push_special(message);
    } else {
      queues_.push(wire::credit_class(message.channel), message);
    }
  }
  void push_back_invalidate(Uint128 header) { queues_.push(wire::kBackInvalidate, {.header = header}); }

  void add_credits(std::size_t type, unsigned credits) { queues_.add_credits(type, credits); }

  [[nodiscard]] std::size_t queued(std::size_t type) const { return queues_[type].size(); }
  [[nodiscard]] unsigned credits(std::size_t type) const { return queues_.credits(type); }
  /// The data and trailer slots whose headers have gone.
  [[nodiscard]] std::size_t rollover() const { return rollover_.size(); }

  [[nodiscard]] bool has_flit() const { return (queues_.ready() | rollover_.size()) != 0; }
  /// Writes every slot, and zeros elsewhere.
  void pack(wire::Flit256& flit);
  /// A flit whose slots hold nothing.
  [[nodiscard]] const wire::Flit256& blank() const { return *blank_; }

 private:
  /// How many messages of a class a slot could take now, and how many it has places for.
  struct Fill {
    unsigned messages = 0;
    unsigned places = 0;
  };

  void push_special(const wire::Message& message);

  // Each direction, and each set of classes that may be ready, has code of its own.
  template <Direction Way, unsigned Classes>
  [[gnu::flatten, gnu::noinline]] void pack_slots(wire::Flit256& flit);
  template <Direction Way, unsigned Classes>
  void pack_headers(wire::Flit256& flit, std::size_t slot, wire::SlotKind kind);
  [[nodiscard]] Fill fill_of(Direction way, std::size_t slot, wire::SlotKind kind, std::size_t type) const;
  [[nodiscard]] bool suits(wire::SlotKind kind, std::size_t type) const;
  [[nodiscard]] bool would_waste_next_h_slot(std::size_t type, unsigned headers) const;
  template <Direction Way, std::size_t Type>
  Uint128 take_headers(std::size_t slot, wire::SlotKind kind, unsigned messages);
  Uint128 take_header(Direction way, std::size_t slot, std::size_t type);

  Direction way_;
  wire::Layout256 layout_;
  bool multi_data_header_;
  const wire::Flit256* blank_;
  wire::MessageRates rates_;
  std::array<unsigned, wire::kClasses256> passed_over_{};  // In header slots, since the class last went.
  SendQueues<wire::kClasses256> queues_;
  SnoopFence fence_;
  LineJoiner joiner_;
  Rollover<48> rollover_;  // Up to kMostRollover, and a slot of four headers with their trailers.
};

}  // namespace flitlab::cachemem
