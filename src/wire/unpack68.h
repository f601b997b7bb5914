#pragma once

#include <array>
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
  [[nodiscard]] unsigned rollover() const { return static_cast<unsigned>(rollover_); }

  /// For a new one that joins a stream: so many data slots are owed to headers that it has not seen. They
  /// come out first of all data, as a message with an empty header for every four or part of four.
  void resume(unsigned rollover);

  /// Appends to `out` each message that ends in this flit. Returns a rule that the flit breaks, or null.
  const Rule* unpack(const Payload& flit, Ring<Message>& out);
  /// The messages that the last flit added to `out`.
  [[nodiscard]] ClassCounts ended() const { return ended_; }

 private:
  struct Tally;
  struct Awaited {
    Uint128 header = 0;
    Channel channel{};
    bool half = false;
    bool byte_enable = false;
    std::uint8_t chunks = kSlots;
  };
  struct alignas(kChunkBytes) Chunk : std::array<std::uint8_t, kChunkBytes> {};
  static constexpr std::size_t kFirstChunk = 2;  // Leaves room for slots 1 and 2, when data begins in slot 3.

  template <const SlotFormats& H, const SlotFormats& G>
  [[gnu::flatten, gnu::noinline]] const Rule* take_slots(const Payload& flit, Ring<Message>& out);
  template <const SlotFormats& Formats>
  void take_slot(std::uint64_t code, Uint128 bits, Tally& tally, Ring<Message>& out);
  void take_headers(const SlotFormat& format, Uint128 slot, Tally& tally, Ring<Message>& out);
  void take_chunks(std::size_t count, Ring<Message>& out);
  void finish_partial_line(Ring<Message>& out);

  Direction way_;
  bool multi_data_header_;
  ClassCounts ended_;
  Ring<Awaited> awaited_;
  std::size_t chunks_taken_ = 0;  // By the first of those.
  std::size_t rollover_ = 0;      // Owed to all of them.
  /// Those chunks, from kFirstChunk on. Slots are copied here several at a time, data or not.
  std::array<Chunk, kFirstChunk + 2 * kSlots> chunks_{};
};

}  // namespace flitlab::wire
