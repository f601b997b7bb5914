#include "serve/serving.h"

#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "fabric/gather.h"
#include "fabric/system.h"

namespace flitlab::serve {

Expected<Descriptor> watch_signals() {
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGINT);
  sigaddset(&stopping, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  Descriptor signals{signalfd(-1, &stopping, SFD_CLOEXEC)};
  if (!signals.is_open()) return fail("flitlab", "cannot watch for signals");
  return signals;
}

Expected<std::vector<Listener>> open_listeners(std::span<const Address> addresses) {
  std::vector<Listener> listeners;
  for (const Address& address : addresses) {
    auto listener = Listener::open(address);
    if (!listener) return tl::unexpected{listener.error()};
    listeners.push_back(std::move(*listener));
  }
  return listeners;
}

void log_events(fabric::System& system, Log& log) {
  system.events.refusals.subscribe([&log](const events::Refusal& refusal) {
    log.say(fmt::format("{}: {} refused {} with {}: {}", to_string(refusal.at.time_since_epoch()),
                        refusal.component, wire::cci::describe(refusal.opcode), name(refusal.code),
                        refusal.reason));
  });
  system.events.violations.subscribe([&system, &log](const events::Violation& violation) {
    const fabric::Results::Violation told = fabric::describe(system, violation);
    log.say(fmt::format("Violation of {} at {}: {}", told.rule, told.where, told.message));
  });
}

int milliseconds_until(std::optional<WallTime> due) {
  if (!due) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*due - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max()));
}

}  // namespace flitlab::serve
