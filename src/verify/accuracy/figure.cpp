#include "verify/accuracy/figure.h"

#include <algorithm>
#include <cmath>

namespace flitlab::accuracy {

std::optional<double> Figure::error() const {
  if (!ours) return std::nullopt;
  if (*ours > theirs.high) return *ours / theirs.high - 1;
  return theirs.low && *ours < *theirs.low ? *ours / *theirs.low - 1 : 0;
}

Verdict Figure::verdict() const {
  if (!ours) return Verdict::kNotModelled;
  if (!std::isfinite(*ours)) return Verdict::kFailed;
  if (!tolerance) return Verdict::kNoTarget;
  if (std::abs(*error()) <= *tolerance) return Verdict::kOk;
  return miss.empty() ? Verdict::kFailed : Verdict::kKnownMiss;
}

std::size_t count(const Sections& sections, Verdict verdict) {
  std::ptrdiff_t all = 0;
  for (const Section& section : sections)
    all += std::ranges::count(section.figures, verdict, &Figure::verdict);
  return static_cast<std::size_t>(all);
}

}  // namespace flitlab::accuracy
