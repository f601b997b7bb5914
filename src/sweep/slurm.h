#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "sweep/store.h"

namespace flitlab::sweep {

struct Array {
  std::size_t tasks = 0;             ///< At most.
  std::vector<std::string> options;  ///< For sbatch.
};

/// Where the tasks of a job array find their orders, and leave their points and logs.
std::string parts_folder(const Store& store);

/// Takes in what the tasks of a job array have left so far, if there ever was one.
Expected<> merge_parts(Store& store);

/// Submits the points that are pending, unless an earlier array is still in the queue, and merges them as
/// they end. `go_on` is told how many are pending; if it says no, the array is left to run.
Expected<> run_on_slurm(Store& store, const Array& array, const std::function<bool(std::size_t)>& go_on);

/// What one task of the array does, in the parts' folder. If it is run again, it goes on where it stopped.
Expected<> run_task(std::size_t task, unsigned jobs);

}  // namespace flitlab::sweep
