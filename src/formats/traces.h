#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/ladder.h"
#include "link/phy/symbol_tap.h"

namespace flitlab::formats {

/// What was recorded of a run on request, to go with its results.
struct Traces {
  struct Symbols {
    std::string port;  ///< "up.dsp".
    std::vector<phy::SymbolTap::Block> blocks;
  };

  std::vector<fabric::Ladder> ladders;
  std::optional<Symbols> symbols;
};

/// Both ends side by side, in 120 columns.
std::string to_text(const fabric::Ladder& ladder);
/// A line for each block and lane.
std::string to_text(const Traces::Symbols& symbols);

/// "KBC KF7 00": hex in wire order, with a K before each K code.
std::string to_hex(const wire::LaneSymbols& lane);
/// "01", "10", or empty for none.
std::string_view to_bits(phy::SymbolTap::Block::SyncHeader header);

}  // namespace flitlab::formats
