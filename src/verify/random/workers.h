#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::stimulus {

/// How the crash of a worker begins that has used up its processor time.
inline constexpr std::string_view kEndless = "it had not ended";

/// What a worker process has left behind.
struct Remains {
  std::vector<std::string> notes;
  std::string crash;    ///< Why it did not reach its end, in its last words if it had any. Empty if it did.
  bool killed = false;  ///< From outside, so the crash says nothing of the job.
};

/// A worker's notes outlive it.
class Notebook {
 public:
  explicit Notebook(std::FILE* file) : file_{file} {}

  /// It has no NUL.
  void write(std::string_view note);

 private:
  std::FILE* file_;
};

struct Jobs {
  std::uint64_t count = 0;
  unsigned at_once = 1;
  /// Runs in a process of its own, so that an `ensure` or an endless loop ends only that.
  std::function<void(std::uint64_t, Notebook&)> work;
  /// False: no more are wanted.
  std::function<bool(std::uint64_t, const Remains&)> take;
  /// The jobs are short. They are taken in order, whichever ends first, and one that does not end is stopped.
  bool brief = true;
};

/// An Error if the system has no process or temporary file to give.
Expected<> run_jobs(const Jobs& jobs);

}  // namespace flitlab::stimulus
