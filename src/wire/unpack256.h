#pragma once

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
  /// The data and trailer slots still to come.
  [[nodiscard]] std::size_t rollover() const { return rollover_; }

 private:
  struct Awaited {
    Uint128 header = 0;
    Channel channel{};
    bool trailer = false;
  };

  void take_headers(std::size_t slot, SlotKind kind, Uint128 bits, Found& found);
  void take_header(std::size_t type, Uint128 bits, std::size_t place, Found& found);
  void take_control(Uint128 bits, Found& found);
  void take_chunk(Uint128 bits);

  Direction way_;
  Layout256 layout_;
  MessageRates rates_;
  unsigned gaps_ = 0;           // The classes that left a place vacant in this group of four slots.
  bool rest_reserved_ = false;  // After a control message.

  Ring<Awaited> awaited_;
  std::size_t rollover_ = 0;
  Line line_{};  // Of the first that is awaited.
  std::size_t chunks_ = 0;
  unsigned poison_ = 0;  // Bit n is for the nth data message from here.

  Ring<Message> messages_;
  Ring<Uint128> back_invalidates_;
};

}  // namespace flitlab::wire
