#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "wire/almp.h"
#include "wire/rate.h"

namespace flitlab::fault {

enum class Kind : std::uint8_t {
  kCorruptSet,
  kDropSet,
  kKillLane,
  kCapRate,
  kWrongEcho,
  kSilence,
  kRetimerSetsBit,
  kRemove,
  kHotAdd,
  kCorruptProtocolId,
  kRetrain,
  kHotReset,
  kLinkDisable,
  kTargetRate,
  kDropAlmp,
  kCorruptAlmp,
  kDelayAlmp,
  kInsertAlmp,
  kRequest,
  kViral,
  kLatePoison,
  kBadLcrc,
  kBadEcrc,
  kPoisonTlp,
  kUnexpectedCompletion,
};
/// As scenarios spell them.
inline constexpr auto kKindNames = std::to_array<std::string_view>(
    {"corrupt_set",  "drop_set",         "kill_lane",    "cap_rate",    "wrong_echo",
     "silence",      "retimer_sets_bit", "remove",       "hot_add",     "corrupt_protocol_id",
     "retrain",      "hot_reset",        "link_disable", "target_rate", "drop_almp",
     "corrupt_almp", "delay_almp",       "insert_almp",  "request",     "viral",
     "late_poison",  "bad_lcrc",         "bad_ecrc",     "poison_tlp",  "unexpected_completion"});

/// What a trigger counts. A Modified TS counts as a TS1 or TS2 as well.
enum class Subject : std::uint8_t { kTs1, kTs2, kModifiedTs1, kModifiedTs2, kFlit, kAlmp };
inline constexpr auto kSubjectNames =
    std::to_array<std::string_view>({"ts1", "ts2", "modified_ts1", "modified_ts2", "flit", "almp"});

/// With a subject: its `nth` from `at` on. Without: at `at`.
struct Trigger {
  Duration at{};
  std::optional<Subject> subject;
  std::uint64_t nth = 1;
  bool after_traffic_starts = false;  ///< `at` counts from there, and not from power-on.
  std::optional<std::uint32_t> only;  ///< The ALMP that is counted and struck. None: any.

  [[nodiscard]] bool matches(std::uint32_t almp) const { return only.value_or(almp) == almp; }
};

/// Bits that a retimer may be made to set, beside the 24 of symbols 12 to 14.
inline constexpr std::uint32_t kRetimerPresent = 1U << 24U;
inline constexpr std::uint32_t kTwoRetimersPresent = 1U << 25U;

enum class End : std::uint8_t { kBoth, kDsp, kUsp };

struct Fault {
  Kind kind = Kind::kCorruptSet;
  Trigger trigger;
  /// The way that is counted, and that corrupt_set, drop_set, silence and corrupt_protocol_id act on.
  Direction way = Direction::kUp;
  std::optional<Duration> lasts;  ///< For the kinds that persist. None: for ever.
  std::uint64_t count = 1;        ///< Sets, flits, ALMPs or TLPs in a row to corrupt or drop.
  std::optional<unsigned> lane;   ///< Numbered at the Downstream Port. None: all.
  wire::Rate rate = wire::Rate::k2_5;
  /// To flip in an echo, a protocol ID or an ALMP, or for a retimer to set.
  std::uint32_t bits = 0;
  std::uint32_t almp = 0;  ///< To insert.
  Duration delay{};
  std::optional<unsigned> ld;  ///< The one logical device that goes viral, or has a stray completion.

  // A link layer's request to its ARB/MUX: for a state, or else for an L0p width.
  End port = End::kBoth;
  std::optional<wire::VlsmId> layer;  ///< None: both.
  std::optional<wire::VlsmState> state;
  unsigned width = 0;
  bool priority = false;
};

/// One link's faults.
using Plan = std::vector<Fault>;

/// A sentence of `why`.
std::string had_no_effect(const Fault& fault, std::string_view why);
/// "lane 3 dies".
std::string describe(const Fault& fault);

}  // namespace flitlab::fault
