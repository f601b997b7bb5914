#include "c/device_memory.h"
#include "c/handle.h"
#include "fabric/checkers.h"
#include "fabric/system.h"
#include "formats/results.h"

namespace flitlab::capi {
namespace {

constexpr unsigned kEventsPerQuestion = 1U << 15U;

struct Checking : Part {
  std::optional<fabric::Checkers> checkers;
  bool finished = false;
};

flitlab_status note_interrupt(flitlab_fabric& fabric) {
  return fabric.refuse(FLITLAB_INTERRUPTED, "interrupted at {}",
                       to_string(fabric.built().system().scheduler.now().time_since_epoch()));
}

/// FLITLAB_FAILED if nothing more is due by `limit`.
template <typename Done>
flitlab_status step_until(flitlab_fabric& fabric, Instant limit, const Done& done) {
  fabric::Simulation& simulation = fabric.built();
  fabric.has_run = true;
  for (unsigned events = 1; !done(); ++events) {
    if (!simulation.step(limit)) return done() ? FLITLAB_OK : FLITLAB_FAILED;
    if (events % kEventsPerQuestion == 0 && fabric.is_interrupted()) return note_interrupt(fabric);
  }
  return FLITLAB_OK;
}

flitlab_status run_to_end(flitlab_fabric& fabric) {
  if (const flitlab_status status = may_wait(fabric); status != FLITLAB_OK) return status;
  if (fabric.part<DeviceMemories>().any())
    return fabric.refuse(FLITLAB_OUT_OF_ORDER,
                         "the caller serves a device's memory, so it must advance time");
  fabric.has_run = true;
  while (fabric.built().advance()) {
    if (fabric.is_interrupted()) return note_interrupt(fabric);
  }
  auto& checking = fabric.part<Checking>();
  if (checking.checkers && !std::exchange(checking.finished, true)) checking.checkers->finish();
  return FLITLAB_OK;
}

}  // namespace

flitlab_status may_wait(flitlab_fabric& fabric) {
  if (!fabric.has_external_end) return FLITLAB_OK;
  return fabric.refuse(FLITLAB_OUT_OF_ORDER, "the caller is an end of a link, so it must advance time");
}

flitlab_status wait_until(flitlab_fabric& fabric, const std::function<bool()>& done) {
  return step_until(fabric, kEndOfTime, done);
}

fabric::Checkers& checkers(flitlab_fabric& fabric) {
  fabric::System& system = fabric.built().system();
  auto& checking = fabric.part<Checking>();
  if (!checking.checkers) checking.checkers.emplace(system);
  return *checking.checkers;
}

}  // namespace flitlab::capi

using namespace flitlab;
using capi::when_loaded;

flitlab_status flitlab_check(flitlab_fabric* fabric) {
  return when_loaded(fabric, [](flitlab_fabric& self) {
    if (self.has_run)
      return self.refuse(FLITLAB_OUT_OF_ORDER, "the checker must see the links from power-on");
    capi::checkers(self);
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_boot(flitlab_fabric* fabric) {
  return when_loaded(fabric, [](flitlab_fabric& self) {
    const fabric::Simulation& simulation = self.built();
    const auto booted = [&] { return simulation.phase() >= fabric::Simulation::Phase::kTraffic; };
    if (booted()) return FLITLAB_OK;
    flitlab_status status = capi::may_wait(self);
    if (status == FLITLAB_OK) status = capi::step_until(self, kEndOfTime, booted);
    return status == FLITLAB_FAILED ? self.refuse(status, "enumeration can make no progress") : status;
  });
}

flitlab_status flitlab_run(flitlab_fabric* fabric) { return when_loaded(fabric, capi::run_to_end); }

flitlab_status flitlab_advance_to(flitlab_fabric* fabric, int64_t time) {
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    const Instant end{Duration{time}};
    sim::Scheduler& scheduler = self.built().system().scheduler;
    if (end < scheduler.now()) {
      return self.refuse(FLITLAB_OUT_OF_ORDER, "{} fs is past: the time is {} fs", time,
                         scheduler.now().time_since_epoch().count());
    }
    if (end >= kEndOfTime) return self.refuse(FLITLAB_BAD_INPUT, "simulated time ends after an hour");
    if (capi::step_until(self, end, [] { return false; }) == FLITLAB_INTERRUPTED) return FLITLAB_INTERRUPTED;
    scheduler.run_until(end);
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_now(flitlab_fabric* fabric, int64_t* time) {
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    if (time == nullptr) return self.refuse_null("time");
    *time = self.simulation ? self.simulation->system().scheduler.now().time_since_epoch().count() : 0;
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_next_time(flitlab_fabric* fabric, int64_t* time) {
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    if (time == nullptr) return self.refuse_null("time");
    const Instant next = self.built().system().scheduler.next();
    *time = next < kEndOfTime ? next.time_since_epoch().count() : FLITLAB_NEVER;
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_on_interrupt(flitlab_fabric* fabric, int (*interrupted)(void*), void* context) {
  return capi::guarded(fabric, [&](flitlab_fabric& self) {
    self.interrupted = interrupted;
    self.interrupt_context = context;
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_results(flitlab_fabric* fabric, const char** json) {
  capi::clear_text(json);
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    if (json == nullptr) return self.refuse_null("json");
    const fabric::Results results = self.built().results();
    const std::optional<fabric::Checkers>& checkers = self.part<capi::Checking>().checkers;
    formats::Traces traces;
    for (std::size_t link = 0; checkers && link < results.links.size(); ++link)
      traces.checks.push_back(formats::Traces::Check::of(results.links[link].name, checkers->tally(link)));
    return self.give(formats::to_json(results, traces), json);
  });
}
