#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "sweep/store.h"

namespace flitlab::sweep {

/// Some figures of each point that has ended. A figure is named by its path in the result, as in
/// traffic.load.read_latency_ns.mean.
struct Sheet {
  struct Cell {
    std::string text;  ///< Empty if that point lacks the figure.
    std::optional<double> number;
  };
  struct Row {
    std::size_t point = 0;
    std::string status;
    std::string message;
    std::vector<Cell> cells;
  };

  std::vector<std::string> columns;
  std::vector<Row> rows;
  /// Of a random sweep: by bin of the plan, whether any seed has hit it.
  std::vector<bool> hit;
};

/// A pattern takes in the figures whose paths begin with it, and a * stands for any text. One that no point
/// has is refused if it is `required`.
Expected<Sheet> read_sheet(const Store& store, const std::vector<std::string>& patterns, bool required);

}  // namespace flitlab::sweep
