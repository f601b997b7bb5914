#include "c/handle.h"
#include "fabric/system.h"
#include "formats/results.h"

using flitlab::capi::when_loaded;

flitlab_status flitlab_advance_to(flitlab_fabric* fabric, int64_t time) {
  using namespace flitlab;
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    const Instant end{Duration{time}};
    const Instant now = self.built().system().scheduler.now();
    if (end < now) {
      return self.refuse(FLITLAB_OUT_OF_ORDER, "{} fs is past: the time is {} fs", time,
                         now.time_since_epoch().count());
    }
    if (end >= kEndOfTime) return self.refuse(FLITLAB_BAD_INPUT, "simulated time ends after an hour");
    while (self.built().step(end)) {
    }
    self.built().system().scheduler.run_until(end);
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
    const flitlab::Instant next = self.built().system().scheduler.next();
    *time = next < flitlab::kEndOfTime ? next.time_since_epoch().count() : FLITLAB_NEVER;
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_results(flitlab_fabric* fabric, const char** json) {
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    if (json == nullptr) return self.refuse_null("json");
    return self.give(flitlab::formats::to_json(self.built().results()), json);
  });
}
