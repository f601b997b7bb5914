#pragma once

#include <algorithm>
#include <array>

#include "base/rules/catalogue.h"

namespace flitlab::check {

/// The rules that only a port, a switch, a cache or a scoreboard judges, since that takes more than the bytes
/// of one link.
inline constexpr std::array kNotJudged{&rules::kRetimerMismatch, &rules::kPmTimeout,  &rules::kMdhDisabled,
                                       &rules::kLatestValue,     &rules::kCacheRoute, &rules::kVlsmState};

inline bool judges(const Rule& rule) { return std::ranges::count(kNotJudged, &rule) == 0; }

}  // namespace flitlab::check
