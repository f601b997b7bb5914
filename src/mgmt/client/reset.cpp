// A graceful reset of some switches together.

#include <algorithm>

#include "mgmt/client/operations.h"
#include "mgmt/client/values.h"

namespace flitlab::mgmt::client {
namespace {

Answer ready_answer(Eid eid, const cci::Ready& saved) {
  return {.eid = eid,
          .fields = {{"saved_bindings", number(saved.bindings)},
                     {"saved_mrds", number(saved.mrds)},
                     {"saved_filter_entries", number(saved.filter_entries)}}};
}

/// Gives the failure that made it necessary, with any of its own.
Task<Failure> resume(Session* session, std::vector<Eid> ready, Failure cause) {
  // Unless it refused, the switch that failed is the last, and nobody knows whether it ever stopped.
  for (bool in_doubt = cause.kind != Failure::Kind::kRefused; !ready.empty(); in_doubt = false) {
    const Address to{.eid = ready.back()};
    ready.pop_back();
    const auto done = co_await session->ask<wire::NoPayload>(to, cci::kResume);
    if (!done) {
      cause.message += "; " + done.error().message;
    } else if (in_doubt) {
      cause.message += "; it did answer the Resume that followed, so it is not left waiting for a reset";
    } else {
      cause.message += "; " + to_string(session->identified(to)) + " has resumed";
    }
  }
  co_return cause;
}

/// A device's request ends above, so the lower switches stop theirs first. None if all have.
Task<std::optional<Failure>> stop_devices(Session* session, std::vector<Eid> switches) {
  std::vector<Eid> stopped;
  for (; !switches.empty(); switches.pop_back()) {
    const Address to{.eid = switches.back()};
    const auto done = co_await session->ask<wire::NoPayload>(to, cci::kStopDevices);
    if (done || done.error().kind != Failure::Kind::kRefused) stopped.push_back(to.eid);
    if (done) continue;
    const Failure whole = co_await resume(session, stopped, done.error());
    co_return whole;
  }
  co_return std::nullopt;
}

}  // namespace

/// An upper switch drains through the lower ones, so it is prepared before them. They are reached through it,
/// so it is reset after them.
Task<Result<Answers>> run_together(Session* session, std::vector<Eid> switches, op::Reset operation) {
  Answers answers;
  std::vector<Eid> ready;
  std::optional<Failure> failure;
  if (switches.size() > 1) failure = co_await stop_devices(session, switches);
  if (failure) co_return tl::unexpected{*failure};
  while (!failure && ready.size() < switches.size()) {
    const Address to{.eid = switches[ready.size()]};
    const auto saved = co_await session->ask<cci::Ready>(to, cci::kPrepareForReset);
    if (saved) answers.push_back(ready_answer(session->responder(), *saved));
    if (!saved) failure = saved.error();
    // One that has not answered in time may still become ready.
    if (!failure || failure->kind != Failure::Kind::kRefused) ready.push_back(to.eid);
  }
  // The others have stopped their devices.
  for (const Eid eid : switches) {
    if (switches.size() > 1 && std::ranges::count(ready, eid) == 0) ready.insert(ready.begin(), eid);
  }
  using enum cci::Reset::Scope;
  const cci::Reset reset{operation.keep_links ? kKeepLinks : kConventional};
  while (!failure && !ready.empty()) {
    const Address to{.eid = ready.back()};
    const auto done = co_await session->ask<wire::NoPayload>(to, cci::kReset, reset);
    if (done) ready.pop_back();
    if (!done) failure = done.error();
  }
  if (!failure) co_return answers;
  const Failure whole = co_await resume(session, ready, *failure);
  co_return tl::unexpected{whole};
}

}  // namespace flitlab::mgmt::client
