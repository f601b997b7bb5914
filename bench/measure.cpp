#include "measure.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace flitlab::bench {
namespace {

double seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Cost measure(std::vector<std::string> command) {
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  // Not posix_spawn, whose child would start with this process's own peak memory.
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat("/dev/null", 0), STDOUT_FILENO);
    execv(argv.front(), argv.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error{fmt::format("this failed: {}", fmt::join(command, " "))};
  }
  const auto peak_kib = usage.ru_maxrss;  // NOLINT(cppcoreguidelines-pro-type-union-access): glibc's union.
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), static_cast<double>(peak_kib) / 1024};
}

Cost measure_run(const std::string& example, const std::vector<std::string>& settings) {
  std::vector<std::string> command{FLITLAB_PROGRAM, "run", example_path(example)};
  for (const std::string& setting : settings) command.insert(command.end(), {"--set", setting});
  return measure(command);
}

std::string example_path(const std::string& example) { return FLITLAB_SOURCE_DIR "/examples/" + example; }

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

const char* verdict(bool met) { return met ? "met" : "MISSED"; }

}  // namespace flitlab::bench
