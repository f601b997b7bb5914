#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/ring.h"
#include "base/rule.h"
#include "wire/control256.h"
#include "wire/flit256.h"
#include "wire/message.h"
#include "wire/slots256.h"

namespace flitlab::wire {

/// Takes the slots of one direction's 256B flits apart, and checks the packing rules (CXL 3.1 §4.3.4).
class Unpacker256 {
 public:
  /// What a flit, or a half of one, held beside messages.
  struct Found {
    std::optional<Control256> control;  ///< Late poison has been applied already.
    bool protocol = false;              ///< A valid header or a data slot.
    const Rule* broken = nullptr;
  };

  /// `way` is the direction in which the flits travel.
  Unpacker256(Direction way, Layout256 layout) : way_{way}, layout_{layout}, rates_{way, layout} {}

  /// As for an Unpacker68.
  void resume(std::size_t rollover);

  /// Appends each message to messages() once its last slot has come.
  Found unpack(const Flit256& flit, Part256 part);

  [[nodiscard]] Ring<Message>& messages() { return messages_; }
  /// The headers of BISnps or BIRsps.
  [[nodiscard]] Ring<Uint128>& back_invalidates() { return back_invalidates_; }
  /// What the last unpack() added to those two.
  [[nodiscard]] ClassCounts ended() const { return ended_; }
  /// The data and trailer slots still to come.
  [[nodiscard]] std::size_t rollover() const { return rollover_; }

 private:
  struct Awaited {
    Uint128 header = 0;
    Channel channel{};
    bool trailer = false;
  };

  template <Layout256 Layout, std::size_t First, std::size_t End>
  [[gnu::flatten]] void take_slots(const Flit256& flit, Found& found);
  void take_slot(std::size_t slot, SlotKind kind, Uint128 bits, Found& found);
  template <std::size_t Code>
  [[gnu::flatten]] static void take_format(Unpacker256& self, std::size_t slot, SlotKind kind, Uint128 bits,
                                           Found& found);
  template <std::size_t Code>
  void take_headers(std::size_t slot, SlotKind kind, Uint128 bits, Found& found);
  void take_header(Direction way, std::size_t type, Uint128 bits, std::size_t place, Found& found);
  void take_control(Uint128 bits, Found& found);
  void finish_line();

  Direction way_;
  Layout256 layout_;
  MessageRates rates_;
  std::array<unsigned, 4> gaps_{};  // By group of four slots: the classes that have left a place vacant.
  bool rest_reserved_ = false;      // After a control message.

  ClassCounts ended_;
  Ring<Awaited> awaited_;
  std::size_t rollover_ = 0;
  std::array<WordPair, 5> line_{};  // The chunks of the first that is awaited.
  std::size_t chunks_ = 0;
  unsigned poison_ = 0;  // Bit n is for the nth data message from here.

  Ring<Message> messages_;
  Ring<Uint128> back_invalidates_;
};

}  // namespace flitlab::wire
