#pragma once

#include <array>
#include <cstdint>

#include "base/ids.h"
#include "wire/message.h"
#include "wire/slots68.h"

namespace flitlab::cachemem {

/// All that the choice of slot formats depends on. It takes few values, so plans are worth keeping.
struct Backlog {
  /// By credit class, the messages that could go in this flit. One data class at most has any, and it has
  /// several only if they may share a multi-data-header slot.
  std::array<std::uint8_t, wire::kCreditClasses> ready{};
  std::uint8_t chunks = 0;    ///< Of each of those data messages.
  std::uint8_t rollover = 0;  ///< 0 to 3.
  std::uint8_t overdue = 0;   ///< A bit for each class that has been passed over too often.
};

/// The layout of one protocol flit.
struct Plan {
  struct Slot {
    std::uint8_t format = wire::kDataFormat;
    std::uint8_t places = 0;  ///< A bit for each place of the format that holds a message.
  };

  std::array<Slot, wire::kSlots> slots{};
  std::uint8_t classes = 0;  ///< A bit for each class that has a message in the flit.
};

}  // namespace flitlab::cachemem
