#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace flitlab::coverage {

/// One thing that can happen in a run.
struct Bin {
  std::string name;              ///< "GROUP/FLIT/what happens".
  std::string_view unreachable;  ///< Why no scenario can hit it. Empty if one can.

  [[nodiscard]] std::string_view group() const { return std::string_view{name}.substr(0, name.find('/')); }
};

using Bins = std::vector<Bin>;
/// The names of what did happen.
using Hits = std::set<std::string, std::less<>>;

/// Group by group.
Bins all_bins();

/// What a run has hit that no run should: a bin that is unreachable, or that is not listed. Empty if nothing.
std::string impossible_hit(const Bins& bins, const Hits& hits);

}  // namespace flitlab::coverage
