#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "sweep/plan.h"
#include "sweep/point.h"

struct sqlite3;

namespace flitlab::sweep {

/// The SQLite file of one sweep (docs/sweep.md). It holds the plan, and a row for each point that has ended.
class Store {
 public:
  static Expected<Store> open(const std::string& path);
  /// Makes the file, or opens it if it holds the same sweep. Any other file is refused, and left as it is.
  static Expected<Store> open_for(const Plan& plan, const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// All of them or none. A point that is there already stays as it is.
  Expected<> add(std::span<const Record> records);
  [[nodiscard]] Expected<std::vector<std::size_t>> pending() const;
  /// In the order of the points.
  Expected<> visit(const std::function<void(const Record&)>& visitor) const;

 private:
  using OnRow = std::function<void(const std::vector<std::string>&)>;

  static Expected<Store> connect(const std::string& path, int flags);
  Expected<> create(const Plan& plan);
  Expected<> read_plan();
  /// One statement.
  [[nodiscard]] Expected<> execute(const std::string& sql, const std::vector<std::string>& parameters = {},
                                   const OnRow& on_row = {}) const;
  [[nodiscard]] Expected<std::string> value_of(const std::string& sql) const;

  std::string path_;
  std::shared_ptr<sqlite3> database_;
  Plan plan_;
};

}  // namespace flitlab::sweep
