#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/rule.h"

namespace flitlab::check {

/// What a capture may fail to show.
enum class BlindSpot : std::uint8_t {
  kNoTraining,
  kNoPolling,
  kMidStream,
  kNoMode,
  kNoTimes,
  kNoOrder,
  kUnknownProbe,
};

/// What the checker gives up for one of those.
struct Concession {
  BlindSpot spot{};
  std::string_view id;
  std::string_view reason;
  std::span<const Rule* const> unjudged;
  /// These are not judged either, but what looks like a breach is worth a look.
  std::span<const Rule* const> doubted;
  /// What looks like a breach means that something has happened unseen.
  bool disorients = false;
};

/// In the order of BlindSpot.
std::span<const Concession> concessions();

}  // namespace flitlab::check
