#include "serve/server.h"

#include "fabric/system.h"
#include "serve/clients.h"
#include "serve/pacer.h"
#include "serve/serving.h"

namespace flitlab::serve {
namespace {

using WallClock = std::chrono::steady_clock;

/// Input waits for the fabric to go quiet, but not for longer than this, since a bind may start much traffic.
constexpr std::chrono::milliseconds kPatience{250};

class Server {
 public:
  Server(fabric::Simulation& simulation, Descriptor signals)
      : simulation_{simulation}, signals_{std::move(signals)}, bus_{simulation.system()} {}

  Expected<Ending> run(const Options& options) {
    if (bus_.endpoints().empty())
      return fail("flitlab serve",
                  "the scenario has nothing to manage: no switch, and no device with an eid");
    log_events(simulation_.system(), log_);
    while (simulation_.advance()) {
      pollfd signals{.fd = signals_.get(), .events = POLLIN};
      if (poll(&signals, 1, 0) > 0) return Ending::kSignal;
    }

    auto listeners = open_listeners(options.addresses);
    if (!listeners) return tl::unexpected{listeners.error()};
    announce(*listeners);
    set_pace(options.background_time);
    Clients clients{std::move(*listeners), bus_, log_};
    return serve(clients);
  }

 private:
  void announce(const std::vector<Listener>& listeners) {
    const fabric::Results results = simulation_.results();
    for (const fabric::Results::Link& link : results.links) {
      if (!link.outcome) log_.say(fmt::format("Link {} is down.", link.name));
    }
    const fabric::Simulation::Progress progress = simulation_.progress();
    log_.say(fmt::format("At {}, {} of the scenario's {} requests are answered.", to_string(results.elapsed),
                         progress.completed, progress.requests));
    log_.say(bus_.describe() + '.');
    for (const Listener& listener : listeners) log_.say("Listening on " + to_text(listener.address()));
  }

  void set_pace(std::chrono::nanoseconds background_time) {
    for (mgmt::Endpoint* endpoint : bus_.endpoints()) pacer_.pace(endpoint->component().notifier());
    if (background_time.count() == 0) return;
    for (const auto& part : simulation_.system().switches) {
      if (part) pacer_.pace(part->endpoint().component().cci(), background_time);
    }
    for (const auto& part : simulation_.system().devices) {
      if (!part) continue;
      for (mgmt::Cci* cci : part->interfaces()) pacer_.pace(*cci, background_time);
    }
  }

  Ending serve(Clients& clients) {
    std::vector<pollfd> watched;
    for (WallTime last_input = WallClock::now();;) {
      bool busy = simulation_.settle();
      const bool out_of_time = !busy && simulation_.system().scheduler.next() != kNever;
      busy = pacer_.advance(WallClock::now()) || busy;
      clients.flush(!busy);
      if (out_of_time) {
        log_.say("Simulated time has run out, so the server stops.");
        return Ending::kOutOfTime;
      }

      const bool listening = !busy || WallClock::now() - last_input > kPatience;
      watched.assign(1, {.fd = signals_.get(), .events = POLLIN});
      if (listening) clients.watch(watched);
      if (poll(watched.data(), watched.size(), busy ? 0 : milliseconds_until(pacer_.next())) <= 0) continue;
      if (watched.front().revents != 0) return Ending::kSignal;
      if (clients.take_input(std::span{watched}.subspan(1)) && !busy) last_input = WallClock::now();
    }
  }

  fabric::Simulation& simulation_;
  Descriptor signals_;
  Bus bus_;
  Log log_;
  Pacer pacer_;
};

}  // namespace

Expected<Ending> run_server(fabric::Simulation& simulation, const Options& options) {
  auto signals = watch_signals();
  if (!signals) return tl::unexpected{signals.error()};
  return Server{simulation, std::move(*signals)}.run(options);
}

}  // namespace flitlab::serve
