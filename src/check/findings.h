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

namespace flitlab::check {

/// A port has broken a rule, and nothing excuses it.
struct Violation {
  Instant at;
  Direction way{};  ///< In which that port sends.
  const Rule* rule = nullptr;
  std::string detail;
};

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
  std::uint64_t skipped = 0;  ///< Flits that could not be judged, since training was not seen.
  std::uint64_t violations = 0;
  std::vector<Excused> excused;
};

/// Where every part of the checker reports. It knows whose bytes are being judged.
class Findings {
 public:
  using Sink = std::function<void(const Violation&)>;

  explicit Findings(Sink sink) : sink_{std::move(sink)} {}

  void begin(Instant at, Direction way) {
    now_ = at;
    way_ = way;
  }
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] Direction way() const { return way_; }

  /// Returns `holds`. The detail is formatted only if it does not.
  template <typename... Args>
  bool require(bool holds, const Rule& rule, fmt::format_string<const Args&...> detail, const Args&... args) {
    if (!holds) [[unlikely]] {
      broken(rule, detail, fmt::make_format_args(args...));
    }
    return holds;
  }
  void broken(const Rule& rule, std::string detail);

  void excuse(Excuse excuse) { excuses_.push_back(std::move(excuse)); }
  /// Counts a breach whose cause is known.
  void excused(Excuse::Kind kind, const Rule& rule, std::string_view cause);
  /// Damage has passed a CRC. The receiver acts on bytes that nobody sent, until the link goes down.
  void set_astray(bool astray) { astray_ = astray; }

  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  void broken(const Rule& rule, fmt::string_view detail, fmt::format_args args);

  Sink sink_;
  Instant now_;
  Direction way_{};
  bool astray_ = false;
  std::vector<Excuse> excuses_;
  Tally tally_;
};

}  // namespace flitlab::check
