#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/rule.h"
#include "base/time.h"
#include "check/blind_spots.h"

namespace flitlab::wire {
struct Tlp;
}

namespace flitlab::check {

/// A port has broken a rule, and nothing excuses it.
struct Violation {
  Instant at;
  Direction way{};  ///< In which that port sends.
  const Rule* rule = nullptr;
  std::string detail;
  std::uint64_t line = 0;  ///< Of its record.
};

/// Each is optional.
struct Listeners {
  /// What looks like a violation, but could be explained by something that the records do not show.
  std::function<void(const Violation&)> on_doubt;
  /// These two are not told of replays.
  std::function<void(Direction, std::uint32_t)> on_almp;
  std::function<void(Direction, const wire::Tlp&)> on_tlp;
};

inline constexpr std::string_view kUndetectedDamage = "damage that its receiver could not detect";

/// Breaches that the user has asked for.
struct Excuse {
  enum class Kind : std::uint8_t { kInjected, kDeclared };

  Kind kind = Kind::kInjected;
  std::string cause;
  std::vector<const Rule*> rules;  ///< Empty: any.
  std::optional<Direction> way;    ///< None: either.
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
};

/// How much has been checked. Each count adds both directions.
struct Tally {
  struct Excused {
    Excuse::Kind kind{};
    const Rule* rule = nullptr;
    std::string cause;
    std::uint64_t count = 0;
  };

  std::uint64_t ordered_sets = 0;  ///< On one lane.
  std::uint64_t flits = 0;
  std::uint64_t almps = 0;
  std::uint64_t dllps = 0;
  std::uint64_t tlps = 0;  ///< Replays left out, as for the next.
  std::uint64_t messages = 0;
  std::uint64_t pairs = 0;    ///< Requests and snoops that have had their last response.
  std::uint64_t replays = 0;  ///< Flits and TLPs that were compared with their first copy.
  std::uint64_t damaged = 0;  ///< Flits that the channel changed.
  std::uint64_t skipped = 0;  ///< Flits that could not be judged, for lack of what came before them.
  std::uint64_t violations = 0;
  std::vector<Excused> excused;
};

/// The requests and snoops that still wait for a response.
struct Unanswered {
  /// `line` is that of its record, and 0 for none.
  void add(std::uint64_t line, std::string_view what) {
    if (line == 0) return;
    if (++count > 1 && line >= oldest_line) return;
    oldest_line = line;
    oldest = what;
  }

  std::uint64_t count = 0;
  std::uint64_t oldest_line = 0;
  std::string_view oldest;  ///< "CXL.mem read".
};

/// Where every part of the checker reports. It knows whose bytes are being judged.
class Findings {
 public:
  using Sink = std::function<void(const Violation&)>;

  /// Which record.
  struct Mark {
    Instant at;
    Direction way{};
    std::uint64_t line = 0;
  };

  explicit Findings(Sink sink, Listeners listeners = {})
      : sink_{std::move(sink)}, listeners_{std::move(listeners)} {}

  void begin(Instant at, Direction way, std::uint64_t line = 0) { mark_ = {at, way, line}; }
  [[nodiscard]] const Mark& mark() const { return mark_; }
  [[nodiscard]] Instant now() const { return mark_.at; }
  [[nodiscard]] Direction way() const { return mark_.way; }
  [[nodiscard]] const Listeners& listeners() const { return listeners_; }

  /// Returns `holds`. The detail is formatted only if it does not.
  template <typename... Args>
  bool require(bool holds, const Rule& rule, fmt::format_string<const Args&...> detail, const Args&... args) {
    if (!holds) [[unlikely]] {
      broken(rule, detail, fmt::make_format_args(args...));
    }
    return holds;
  }
  void broken(const Rule& rule, std::string detail) { broken(mark_, rule, std::move(detail)); }
  void broken(const Mark& mark, const Rule& rule, std::string detail);
  void doubt(const Mark& mark, const Rule& rule, std::string detail) const;
  /// Bytes fail their check. That breaks `rule` if they are known to have been sent so.
  void damaged(const Rule& rule, std::string detail);
  /// Runs `judge` on bytes that may be misread. Nothing is reported, and false is returned if anything would
  /// be.
  template <typename Judge>
  bool on_trial(const Judge& judge) {
    trial_ = Trial::kRunning;
    judge();
    return std::exchange(trial_, Trial::kNone) == Trial::kRunning;
  }

  void set_blind(BlindSpot spot, bool blind) { blind_ = blind ? blind_ | bit(spot) : blind_ & ~bit(spot); }
  [[nodiscard]] bool blind(BlindSpot spot) const { return (blind_ & bit(spot)) != 0; }
  [[nodiscard]] bool mid_stream() const { return blind(BlindSpot::kMidStream); }
  /// The present blind spots have kept something from being judged.
  void note_blindness() { was_blind_ |= blind_; }
  [[nodiscard]] bool was_blind(BlindSpot spot) const { return (was_blind_ & bit(spot)) != 0; }

  /// The link layers must find their footing anew after this record.
  void lose_track() { lost_track_ = true; }
  [[nodiscard]] bool take_lost_track() { return std::exchange(lost_track_, false); }
  /// This flit could not be read, for lack of what came before it.
  void skip() { skipped_ = true; }
  [[nodiscard]] bool take_skipped() { return std::exchange(skipped_, false); }

  void excuse(Excuse excuse) { excuses_.push_back(std::move(excuse)); }
  /// Counts a breach whose cause is known.
  void excused(Excuse::Kind kind, const Rule& rule, std::string_view cause);
  /// Damage has passed a CRC. The receiver acts on bytes that nobody sent, until the link goes down.
  void set_astray(bool astray) { astray_ = astray; }
  [[nodiscard]] bool astray() const { return astray_; }

  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  enum class Standing : std::uint8_t { kJudged, kDoubted, kUnjudged };
  enum class Trial : std::uint8_t { kNone, kRunning, kFailed };

  static constexpr unsigned bit(BlindSpot spot) { return 1U << raw(spot); }
  void broken(const Rule& rule, fmt::string_view detail, fmt::format_args args);
  /// Of a rule that seems broken.
  Standing standing(const Rule& rule);

  Sink sink_;
  Listeners listeners_;
  Mark mark_;
  unsigned blind_ = 0;
  unsigned was_blind_ = 0;
  Trial trial_ = Trial::kNone;
  bool lost_track_ = false;
  bool skipped_ = false;
  bool astray_ = false;
  std::vector<Excuse> excuses_;
  Tally tally_;
};

}  // namespace flitlab::check
