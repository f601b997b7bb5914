#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/findings.h"
#include "fabric/ladder.h"
#include "link/phy/symbol_tap.h"

namespace flitlab::formats {

/// What was recorded of a run on request, to go with its results.
struct Traces {
  struct Symbols {
    std::string port;  ///< "up.dsp".
    std::vector<phy::SymbolTap::Block> blocks;
  };

  /// What the checker saw of one link. Its violations are among the results'.
  struct Check {
    struct Count {
      std::string name;  ///< "flits".
      std::uint64_t count = 0;
    };
    /// Breaches of one rule that have one known cause.
    struct Excused {
      std::string rule;
      std::string cause;
      std::uint64_t count = 0;
    };

    static Check of(std::string link, const check::Tally& tally);

    std::string link;
    std::vector<Count> counts;
    std::vector<Excused> injected;  ///< By a fault.
    std::vector<Excused> declared;  ///< By a vendor option.
  };

  std::vector<fabric::Ladder> ladders;
  std::optional<Symbols> symbols;
  std::vector<Check> checks;
};

/// Both ends side by side, in 120 columns.
std::string to_text(const fabric::Ladder& ladder);
/// A line for each block and lane.
std::string to_text(const Traces::Symbols& symbols);
/// A row for each link, and a sentence for each excuse. Empty if there are no links.
std::string to_text(const std::vector<Traces::Check>& checks);

/// "KBC KF7 00": hex in wire order, with a K before each K code.
std::string to_hex(const wire::LaneSymbols& lane);
/// "01", "10", or empty for none.
std::string_view to_bits(phy::SymbolTap::Block::SyncHeader header);

}  // namespace flitlab::formats
