#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.h"
#include "wire/decoded.h"
#include "wire/rate.h"

namespace flitlab::wire {

/// One lane's symbols before scrambling. With 8b/10b, an EIOS or a SKP fills the first four only.
using OrderedSet = std::array<std::uint8_t, 16>;

inline constexpr std::uint8_t kCom = 0xBC;  ///< K28.5.
inline constexpr std::uint8_t kPad = 0xF7;  ///< K23.7, and the same byte in the other codings.
inline constexpr std::uint16_t kCxlVendorId = 0x1E98;

/// Symbols 12 to 14 of a Modified TS (CXL 3.1 Table 6-11).
namespace flex {

inline constexpr std::uint32_t kPcie = 1U << 0U;
inline constexpr std::uint32_t kIo = 1U << 1U;
inline constexpr std::uint32_t kMem = 1U << 2U;
inline constexpr std::uint32_t kCache = 1U << 3U;
inline constexpr std::uint32_t kVh = 1U << 4U;
inline constexpr std::uint32_t kMld = 1U << 8U;
inline constexpr std::uint32_t kSyncBypass = 1U << 10U;
inline constexpr std::uint32_t kLatencyOptimized = 1U << 11U;
inline constexpr std::uint32_t kRetimer1Aware = 1U << 12U;
inline constexpr std::uint32_t kRetimer2Aware = 1U << 14U;
inline constexpr std::uint32_t kIoThrottle = 1U << 15U;
inline constexpr Field kNopHint{.name = "CXL NOP Hint Info", .lsb = 16, .width = 2};
inline constexpr std::uint32_t kPbr = 1U << 18U;

struct Bit {
  std::string_view name;
  std::uint32_t mask;
};
inline constexpr auto kBits = std::to_array<Bit>({{"pcie", kPcie},
                                                  {"io", kIo},
                                                  {"mem", kMem},
                                                  {"cache", kCache},
                                                  {"vh68", kVh},
                                                  {"mld", kMld},
                                                  {"sync_bypass", kSyncBypass},
                                                  {"lopt", kLatencyOptimized},
                                                  {"retimer1", kRetimer1Aware},
                                                  {"retimer2", kRetimer2Aware},
                                                  {"io_throttle", kIoThrottle},
                                                  {"nop_hint0", kNopHint.of(1)},
                                                  {"nop_hint1", kNopHint.of(2)},
                                                  {"pbr", kPbr}});

/// "io+mem+vh68", or "none".
std::string describe(std::uint32_t bits);

}  // namespace flex

/// Symbols 8 to 14 of a Modified TS (PCIe 6.2 Tables 4-27 and 4-30, CXL 3.1 Table 6-9).
struct ModifiedFields {
  enum class Usage : std::uint8_t { kPcie, kMessage, kAlternateProtocol };
  enum class Status : std::uint8_t { kNone, kUnsupported, kSupported };

  Usage usage = Usage::kPcie;
  Status status = Status::kNone;
  std::uint8_t protocol = 0;  ///< 0: Flex Bus.
  bool common_clock = false;
  std::uint16_t vendor = 0;
  std::uint32_t flex = 0;

  [[nodiscard]] bool flex_bus() const {
    return usage == Usage::kAlternateProtocol && protocol == 0 && vendor == kCxlVendorId;
  }
  /// Symbols 8 to 11, as the Modified TS Data 1 registers hold them.
  [[nodiscard]] std::uint32_t symbols_8_to_11() const;

  bool operator==(const ModifiedFields&) const = default;
};

/// A TS1 or TS2 (PCIe 6.2 Tables 4-25 to 4-28). Presets and coefficients are sent as zero.
struct TrainingSet {
  enum class Kind : std::uint8_t { kTs1, kTs2 };
  /// Enhanced Link Behavior Control, symbol 5 bits 7:6.
  enum class Behavior : std::uint8_t { kFullEqualization, kEqualizationBypass, kNoEqualization, kModifiedTs };

  Kind kind = Kind::kTs1;
  std::uint8_t link = kPad;
  std::uint8_t lane = kPad;
  std::uint8_t n_fts = 0;
  // Symbol 4.
  bool flit_mode = false;
  Rate top_rate = Rate::k2_5;
  bool upconfigure = false;
  bool speed_change = false;  ///< SRIS Clocking in Configuration.
  // Symbol 5.
  bool hot_reset = false;
  bool disable = false;
  bool equalization_bypass = false;  ///< A Modified TS has these two where the others have the two above.
  bool no_equalization = false;
  bool retimer = false;  ///< TS2 only, as is the next.
  bool two_retimers = false;
  Behavior behavior = Behavior::kFullEqualization;
  // Symbols 6 and 7.
  std::uint8_t phase = 0;  ///< Equalization Control, in a TS1 from 8 GT/s up.
  bool equalize = false;   ///< An EQ TS2: equalization follows the change of speed.

  std::optional<ModifiedFields> modified;  ///< With 8b/10b only.

  [[nodiscard]] bool ts1() const { return kind == Kind::kTs1; }
  [[nodiscard]] bool ts2() const { return kind == Kind::kTs2; }

  bool operator==(const TrainingSet&) const = default;
};

/// With 1b/1b, symbol 1 holds the link number or else `phase`, so a decoded TS1 has it in both.
OrderedSet encode(const TrainingSet& set, Coding coding);
/// None for another kind of set, a wrong identifier, bad parity or a reserved rate.
std::optional<TrainingSet> decode_training_set(const OrderedSet& symbols, Coding coding);

/// "TS1", "Modified TS2".
std::string_view name(const TrainingSet& set);
/// The fields that say something, after the link and lane numbers.
std::vector<Decoded> decoded_fields(const TrainingSet& set);

/// PCIe 6.2 Tables 4-31 to 4-38 and 4-41 to 4-43.
OrderedSet electrical_idle_set(Coding coding);
OrderedSet electrical_idle_exit_set(Rate rate);
OrderedSet start_of_data_set(Rate rate);

}  // namespace flitlab::wire
