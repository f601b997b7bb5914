#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ring.h"
#include "base/rule.h"
#include "wire/flit68.h"
#include "wire/message.h"
#include "wire/slots68.h"

namespace flitlab::wire {

/// Turns one direction's protocol and all-data flits back into messages (CXL 2.0 §4.2.5).
class Unpacker68 {
 public:
  explicit Unpacker68(Direction way, bool multi_data_header = true)
      : way_{way}, multi_data_header_{multi_data_header} {}

  /// The next flit has no header. Only the rollover count tells.
  [[nodiscard]] bool expects_all_data() const { return rollover_ >= kSlots; }
  [[nodiscard]] unsigned rollover() const { return rollover_; }

  /// For a new one that joins a stream: so many data slots are owed to headers that it has not seen. They
  /// come out first of all data, as a message with an empty header for every four or part of four.
  void resume(unsigned rollover);

  /// Appends to `out` each message that ends in this flit. Returns a rule that the flit breaks, or null.
  const Rule* unpack(const Payload& flit, Ring<Message>& out);

 private:
  struct Tally;

  void take_slot(std::size_t slot, std::uint64_t code, Uint128 bits, Tally& tally, Ring<Message>& out);
  template <const SlotFormats& Formats, std::size_t Code>
  static void take_format(Unpacker68& self, Uint128 slot, Tally& tally, Ring<Message>& out);
  void take_headers(const SlotFormat& format, Uint128 slot, Tally& tally, Ring<Message>& out);
  std::size_t take_chunks(const Payload& flit, std::size_t slot, Ring<Message>& out);

  Direction way_;
  bool multi_data_header_;
  Ring<Message> awaiting_data_;
  unsigned chunks_taken_ = 0;  // By the first of those.
  unsigned rollover_ = 0;      // Owed to all of them.
};

}  // namespace flitlab::wire
