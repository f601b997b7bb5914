#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace flitlab::sim {

/// What a part tells of itself at any point of a run.
struct Report {
  struct Figure {
    std::string path;  ///< "mem.tlb.misses". Users' scripts read it, so it never changes.
    std::variant<std::uint64_t, double> value;
    bool notable = false;  ///< It is worth a line in the text results too.
  };

  void count(std::string path, std::uint64_t value, bool notable) {
    figures.push_back({std::move(path), value, notable});
  }
  /// Notable unless it is zero.
  void count(std::string path, std::uint64_t value) { count(std::move(path), value, value != 0); }
  void measure(std::string path, double value, bool notable) {
    figures.push_back({std::move(path), value, notable});
  }

  std::vector<Figure> figures;
  /// Each fails the run, and follows the part's name and a colon.
  std::vector<std::string> problems;
  /// The vendor options in use, which depart from the standard on the wire.
  std::vector<std::string> deviations;
};

}  // namespace flitlab::sim
