#include "serve/guest/session.h"

#include <termios.h>
#include <unistd.h>

#include <algorithm>

#include "fabric/system.h"
#include "host/guest/agent.h"
#include "serve/clients.h"
#include "serve/guest/leash.h"
#include "serve/serving.h"

namespace flitlab::serve {
namespace {

/// QEMU makes the terminal raw, and cannot undo that when it is killed.
class TerminalKeeper {
 public:
  explicit TerminalKeeper(bool wanted) : saved_{wanted && tcgetattr(STDIN_FILENO, &mode_) == 0} {}
  TerminalKeeper(const TerminalKeeper&) = delete;
  TerminalKeeper(TerminalKeeper&&) = delete;
  TerminalKeeper& operator=(const TerminalKeeper&) = delete;
  TerminalKeeper& operator=(TerminalKeeper&&) = delete;
  ~TerminalKeeper() {
    if (saved_) tcsetattr(STDIN_FILENO, TCSANOW, &mode_);
  }

 private:
  termios mode_{};
  bool saved_;
};

class Session {
 public:
  Session(fabric::Simulation& simulation, std::span<Seat> seats, const SessionOptions& options,
          Descriptor signals)
      : simulation_{simulation},
        seats_{seats},
        options_{options},
        signals_{std::move(signals)},
        bus_{simulation.system()} {}

  Expected<std::optional<Ending>> run() {
    if (!options_.addresses.empty() && bus_.endpoints().empty())
      return fail("--mctp", "the scenario has nothing to manage: no switch, and no device with an eid");
    fabric::System& system = simulation_.system();
    std::vector<host::Bridge*> bridges;
    for (const Seat& seat : seats_) bridges.push_back(&system.hosts[seat.host]->start_guest(seat.map));
    log_events(system, log_);
    while (simulation_.advance()) {
      pollfd signals{.fd = signals_.get(), .events = POLLIN};
      if (poll(&signals, 1, 0) > 0) return Ending::kSignal;
    }

    auto listeners = open_listeners(options_.addresses);
    if (!listeners) return tl::unexpected{listeners.error()};
    for (const fabric::Results::Link& link : simulation_.results().links) {
      if (!link.outcome) log_.say(fmt::format("Link {} is down.", link.name));
    }
    for (const Listener& listener : *listeners) log_.say("Listening on " + to_text(listener.address()));
    for (mgmt::Endpoint* endpoint : bus_.endpoints()) pacer_.pace(endpoint->component().notifier());
    Clients clients{std::move(*listeners), bus_, log_};

    const TerminalKeeper terminal{options_.interactive};
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      if (auto started = seats_[i].guest->start(*bridges[i], seats_[i].sink); !started)
        return tl::unexpected{started.error()};
    }
    return serve(clients);
  }

 private:
  Expected<std::optional<Ending>> serve(Clients& clients) {
    sim::Scheduler& scheduler = simulation_.system().scheduler;
    std::vector<pollfd> watched;
    while (!is_over()) {
      const WallTime now = std::chrono::steady_clock::now();
      bool busy = leash_.run(scheduler, now);
      if (scheduler.next() >= kEndOfTime && scheduler.next() != kNever) {
        log_.say("Simulated time has run out, so the guests are stopped.");
        return Ending::kOutOfTime;
      }
      busy = pacer_.advance(now) || busy;
      clients.flush(!busy);

      watched.assign(1, {.fd = signals_.get(), .events = POLLIN});
      for (const Seat& seat : seats_) seat.guest->watch(watched);
      const std::size_t first_client = watched.size();
      clients.watch(watched);
      if (poll(watched.data(), watched.size(), busy ? 0 : milliseconds_until(next_due())) <= 0) continue;
      if (watched.front().revents != 0) return Ending::kSignal;
      clients.take_input(std::span{watched}.subspan(first_client));
      for (const Seat& seat : seats_) {
        if (auto served = seat.guest->serve(watched); !served) return tl::unexpected{served.error()};
      }
    }
    return std::nullopt;
  }

  /// Guests may wait for each other, so one that fails ends them all.
  [[nodiscard]] bool is_over() const {
    const auto has_ended = [](const Seat& seat) { return seat.guest->has_ended(); };
    if (options_.interactive) return has_ended(seats_.front());
    return std::ranges::all_of(seats_, has_ended) || std::ranges::any_of(seats_, [&](const Seat& seat) {
             return has_ended(seat) && !seat.guest->status();
           });
  }

  [[nodiscard]] std::optional<WallTime> next_due() const {
    const std::optional<WallTime> paced = pacer_.next();
    const std::optional<WallTime> held = leash_.next();
    return paced && held ? std::min(paced, held) : paced ? paced : held;
  }

  fabric::Simulation& simulation_;
  std::span<Seat> seats_;
  const SessionOptions& options_;
  Descriptor signals_;
  Bus bus_;
  Log log_;
  Pacer pacer_;
  Leash leash_;
};

}  // namespace

Expected<std::optional<Ending>> run_guests(fabric::Simulation& simulation, std::span<Seat> seats,
                                           const SessionOptions& options) {
  auto signals = watch_signals();
  if (!signals) return tl::unexpected{signals.error()};
  return Session{simulation, seats, options, std::move(*signals)}.run();
}

}  // namespace flitlab::serve
