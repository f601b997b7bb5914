#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "formats/intake/unit.h"
#include "formats/verdict/spool.h"
#include "formats/verdict/verdict.h"
#include "wire/signal.h"

namespace flitlab::formats::verdict {

/// The first pass over another's capture. How it can be judged depends on all of it: whether it has times,
/// training sets and both directions, and whether those take turns.
class Survey final : public intake::Sink {
 public:
  /// One direction.
  struct Stream {
    /// Each lane's sets stand together, so that they cannot be matched with the others'.
    [[nodiscard]] bool lanes_apart() const {
      return wire::width(lanes) > 1 && sets > wire::width(lanes) && lane_changes < wire::width(lanes);
    }

    Spool spool;
    std::uint64_t sets = 0;
    std::uint64_t flits = 0;
    bool trains = false;
    wire::Lanes lanes = 0;
    std::uint64_t lane_changes = 0;
    unsigned last_lane = 0;
    Instant last_time;
    bool gap = false;
  };

  explicit Survey(Verdict& verdict) : verdict_{verdict} {}

  /// `file` must outlive the reading.
  void begin(const intake::Lines& file) { file_ = &file; }
  void take(const intake::Unit& unit) override;
  void reject(const intake::BadLine& bad) override;
  [[nodiscard]] bool done() const override { return refusal_.has_value(); }
  /// Adds its notes, and rewinds the spools.
  [[nodiscard]] Expected<> finish();

  [[nodiscard]] Stream& stream(Direction way) { return streams_[way]; }
  [[nodiscard]] bool timed() const { return untimed_ == 0; }
  /// It has both directions, and shows which of two events came first.
  [[nodiscard]] bool ordered() const { return turns_ > (timed() ? 0U : 1U); }
  [[nodiscard]] bool shows_recovery() const;

 private:
  Verdict& verdict_;
  const intake::Lines* file_ = nullptr;
  check::Both<Stream> streams_;
  std::optional<Direction> last_way_;
  std::uint64_t units_ = 0;
  std::uint64_t turns_ = 0;
  std::uint64_t untimed_ = 0;
  std::uint64_t unknown_ = 0;
  std::uint64_t passed_over_ = 0;
  bool crc_absent_ = false;
  std::optional<Error> refusal_;
};

}  // namespace flitlab::formats::verdict
