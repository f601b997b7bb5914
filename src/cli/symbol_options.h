#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "cli/command.h"
#include "fabric/description.h"

namespace flitlab::cli {

/// --symbols, --from and --blocks.
struct SymbolOptions {
  struct Window {
    PortId port{};
    Instant from;
    std::size_t blocks = 0;
  };

  std::string port;
  std::string from;
  std::string blocks;

  [[nodiscard]] std::vector<Argument> arguments();
  /// None without --symbols.
  [[nodiscard]] Expected<std::optional<Window>> window(const fabric::Description& description) const;
};

}  // namespace flitlab::cli
