#include "cli/drive.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "formats/table.h"

namespace flitlab::cli {
namespace {

using fabric::Simulation;
using Clock = std::chrono::steady_clock;

// A signal handler can reach nothing but a global.
volatile std::sig_atomic_t interrupted = 0;  // NOLINT(*-avoid-non-const-global-variables)

std::string describe(const Simulation::Progress& progress) {
  if (progress.phase == Simulation::Phase::kTraining) return "Training the links";
  if (progress.phase == Simulation::Phase::kEnumeration) return "Enumerating";
  return fmt::format("{} of {} requests ({}%)", formats::grouped(progress.completed),
                     formats::grouped(progress.requests),
                     progress.requests == 0 ? 100 : 100 * progress.completed / progress.requests);
}

}  // namespace

fabric::Results drive(Simulation& simulation) {
  constexpr std::chrono::milliseconds kRefresh{250};
  constexpr std::string_view kEraseLine = "\r\x1b[K";
  const bool terminal = isatty(STDERR_FILENO) != 0;
  bool shown = false;
  auto due = Clock::now() + kRefresh;

  const auto previous = std::signal(SIGINT, [](int) { interrupted = 1; });
  while (interrupted == 0 && simulation.advance()) {
    if (!terminal || Clock::now() < due) continue;
    fmt::print(stderr, "{}{}", kEraseLine, describe(simulation.progress()));
    shown = true;
    due = Clock::now() + kRefresh;
  }
  std::signal(SIGINT, previous);
  if (shown) fmt::print(stderr, "{}", kEraseLine);
  return simulation.results();
}

}  // namespace flitlab::cli
