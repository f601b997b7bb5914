// A graceful reset of some switches together.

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

}  // namespace

/// An upper switch drains through the lower ones, so it is prepared before them. They are reached through it,
/// so it is reset after them.
Task<Result<Answers>> run_together(Session* session, std::vector<Eid> switches, op::Reset operation) {
  Answers answers;
  std::vector<Eid> ready;
  std::optional<Failure> failure;
  while (!failure && ready.size() < switches.size()) {
    const Address to{.eid = switches[ready.size()]};
    const auto saved = co_await session->ask<cci::Ready>(to, cci::kPrepareForReset);
    if (saved) answers.push_back(ready_answer(session->responder(), *saved));
    if (!saved) failure = saved.error();
    // One that has not answered in time may still become ready.
    if (!failure || failure->kind != Failure::Kind::kRefused) ready.push_back(to.eid);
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
