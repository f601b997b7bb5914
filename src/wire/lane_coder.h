#pragma once

#include <cstdint>

#include "wire/ordered_set.h"
#include "wire/rate.h"
#include "wire/scrambler.h"

namespace flitlab::wire {

/// Up to a block's worth of one lane, as it goes to the serialiser: before the 8b/10b code, or the sync
/// header.
struct LaneSymbols {
  OrderedSet symbols{};
  std::uint8_t length = 16;
  std::uint16_t k_codes = 0;  ///< With 8b/10b: bit n says that symbol n is a K code.

  bool operator==(const LaneSymbols&) const = default;
};

/// One lane's transmitter: scrambling, DC balance and the contents of SKP Ordered Sets (PCIe 6.2 §4.2.1.3,
/// §4.2.2.4, §4.2.3.1, §4.2.5.1 and §4.2.8). It does no precoding, and no DC balance with 1b/1b.
class LaneCoder {
 public:
  enum class Skp : std::uint8_t { kAfterOrderedSet, kAfterData, kControl };

  /// On leaving electrical idle. `lane` is the physical one, whatever number it is given in the link.
  explicit LaneCoder(Rate rate = Rate::k2_5, unsigned lane = 0);

  LaneSymbols training_set(const OrderedSet& set);
  LaneSymbols electrical_idle();
  LaneSymbols electrical_idle_exit();
  LaneSymbols start_of_data();
  /// Not with 1b/1b.
  LaneSymbols skp(Skp kind);
  LaneSymbols data(const OrderedSet& symbols);

 private:
  LaneSymbols unscrambled(const OrderedSet& set, std::uint8_t length, std::uint16_t k_codes);
  void balance(OrderedSet& scrambled);

  Rate rate_;
  unsigned lane_;
  Scrambler8b10b short_ = scrambler_8b10b();
  Scrambler128b130b long_;
  int balance_ = 0;  // Ones less zeros, over training sets.
  bool after_data_ = false;
  unsigned parity_ = 0;
};

}  // namespace flitlab::wire
