#pragma once

#include <cstdint>
#include <optional>

#include "base/ids.h"
#include "wire/flit256.h"
#include "wire/flit68.h"

namespace flitlab::check {

/// Finds the rollover of a CXL.cachemem stream that is joined in its middle, where data cannot be told from
/// headers. It follows every possible value, and drops each under which a flit would break a packing rule.
class Footing {
 public:
  explicit Footing(Direction way) : way_{way} {}

  /// Each returns the data slots that were owed before `flit`, once only one number is left.
  /// `flit` is not a RETRY flit.
  std::optional<unsigned> step(const wire::Payload& flit);
  std::optional<unsigned> step(const wire::Flit256& flit, wire::Layout256 layout);

 private:
  /// `after` gives the rollover that follows from one before the flit, or none.
  template <typename After>
  std::optional<unsigned> follow(unsigned most, const After& after);

  Direction way_;
  std::uint64_t possible_ = 0;  // A bit for each value. None: any.
};

}  // namespace flitlab::check
