#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "sweep/plan.h"

namespace flitlab::sweep {

/// How one point has ended.
struct Record {
  std::size_t point = 0;
  std::string status;   ///< "ok"; "failed" if the run found a failure; "error" if it was refused, or crashed.
  std::string message;  ///< Why it is not ok.
  std::string result;   ///< JSON. Empty after an error.
};

std::string to_line(const Record& record);
std::optional<Record> record_from_line(std::string_view line);

/// Runs each point in a process of its own, and hands it over as soon as it ends. One that is killed from
/// outside has no record. It stops early if `take` fails, or if `go_on` is false once a point has ended.
/// It fails, without the points under way, once one of the plan's inputs has changed.
Expected<> run_points(const Plan& plan, std::span<const std::size_t> points, unsigned jobs,
                      const std::function<Expected<>(const Record&)>& take,
                      const std::function<bool()>& go_on);

}  // namespace flitlab::sweep
