#include "verify/coverage/bins.h"

#include <fmt/core.h>

#include <algorithm>

#include "verify/coverage/watcher.h"

namespace flitlab::coverage {

Bins all_bins() {
  Bins bins;
  for (const auto list :
       {list_ltssm, list_negotiation, list_vlsms, list_almps, list_slots, list_retry, list_coherence})
    list(bins);
  return bins;
}

std::string impossible_hit(const Bins& bins, const Hits& hits) {
  for (const std::string& hit : hits) {
    const auto bin = std::ranges::find(bins, hit, &Bin::name);
    if (bin == bins.end()) return fmt::format("\"{}\" happened, and is in none of the model's tables", hit);
    if (!bin->unreachable.empty()) return fmt::format("\"{}\" happened, although {}", hit, bin->unreachable);
  }
  return {};
}

}  // namespace flitlab::coverage
