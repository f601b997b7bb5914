#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sweep/axis.h"
#include "sweep/input.h"
#include "verify/random/options.h"

namespace flitlab::sweep {

/// All that is needed to run any point of a sweep. Points count from 0, and the last axis changes fastest.
struct Plan {
  std::vector<Axis> axes;
  std::string release;  ///< Of flitlab. Another may give other numbers.

  // Each point is a `flitlab run`,
  std::string file;
  std::string scenario;
  std::vector<std::string> settings;
  bool check = false;
  std::string folder;  ///< Where the settings were typed, and their names of files count from.
  std::vector<Input> inputs;

  // or else a seed of `flitlab verify random`, whose result gives its hits as indices into `bins`.
  stimulus::Options constraints;
  std::vector<std::string> bins;

  [[nodiscard]] bool is_random() const { return !bins.empty(); }
  [[nodiscard]] std::size_t points() const;
  /// One for each axis.
  [[nodiscard]] std::vector<std::string> values_of(std::size_t point) const;
  /// As `--set` takes them: the fixed ones, and then the point's.
  [[nodiscard]] std::vector<std::string> settings_of(std::size_t point) const;
  /// What makes its points mean something else than those of `other`. Empty if nothing does.
  [[nodiscard]] std::string difference_from(const Plan& other) const;
};

/// `seeds` may be empty. A point that the scenario refuses fails alone, unless all of a sample do.
Expected<Plan> plan_runs(const std::string& path, const std::vector<std::string>& settings,
                         const std::vector<std::string>& varied, const std::string& seeds, bool check);
Expected<Plan> plan_random(const stimulus::Options& constraints, const std::string& seeds);

std::string to_json(const Plan& plan);
Expected<Plan> plan_from_json(std::string_view text, const std::string& file);

}  // namespace flitlab::sweep
