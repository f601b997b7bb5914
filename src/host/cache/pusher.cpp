#include "host/cache/pusher.h"

#include <fmt/core.h>

#include <utility>

namespace flitlab::host {
namespace {

using wire::CoherencyTag;

/// The address is left out, since a wrong one comes back as it went.
std::uint64_t key_of(std::size_t port, CoherencyTag tag) {
  CoherencyTag::kPage.set(tag.bits, port);
  return tag.bits;
}

}  // namespace

Pusher::Pusher(sim::Scheduler& scheduler, Duration timeout, const link::Ports& ports, coherence::Home& home)
    : timeout_{timeout},
      ports_{ports},
      home_{home},
      submitted_{scheduler,
                 [this](const Push& push) {
                   home_.recall({.line = push.operation.line,
                                 .snoop = wire::Snoop::kData,
                                 .reads = true,
                                 .keeps = true,
                                 .token = pushes_.add(push)});
                 }},
      deadlines_{scheduler, [this](const Deadline& deadline) { on_deadline(deadline); }} {}

unsigned Pusher::add(const Target& target) {
  streams_.push_back({target});
  return static_cast<unsigned>(streams_.size() - 1);
}

void Pusher::submit(unsigned target, const coherence::Operation& operation) {
  Push push{target, operation};
  push.operation.made = submitted_.now();
  submitted_.push({}, push);
}

void Pusher::handle_line(unsigned token, const wire::Block& block) {
  Push& push = pushes_[token];
  auto& [target, pushes] = streams_[push.target];
  std::uint64_t& sequence = sequences_[target.agent];
  if (++pushes == target.faults.sequence_gap_at) ++sequence;
  CoherencyTag tag = CoherencyTag::of(push.operation.line, target.id, sequence++);
  if (pushes == target.faults.wrong_tag_at) tag.bits ^= CoherencyTag::kPage.of<std::uint64_t>(1);

  push.serial = ++sent_;
  unanswered_[key_of(target.port, tag)] = token;
  deadlines_.push(timeout_, {key_of(target.port, tag), push.serial});
  wire::Tlp write = wire::make_push(target.bar, {push.operation.line, block});
  add_tag(write, {tag});
  if (!ports_[target.port].is_down()) ports_[target.port].send(std::move(write));
}

/// Only an echo frees the line: a push that has timed out may still be on its way, with data that a store
/// would make stale. Even after a failure the device may have the line, and is snooped for it.
bool Pusher::handle_tlp(std::size_t port, const wire::Tlp& tlp) {
  const std::optional<wire::TagPrefixes> echo = find_tag(tlp);
  if (!echo || !tlp.is_completion()) return false;
  const std::uint64_t key = key_of(port, echo->tag);
  if (unanswered_.find(key) == nullptr) return true;
  Push& push = pushes_[unanswered_[key]];
  if (std::exchange(push.echoed, true)) return true;
  const bool ends = !push.timed_out && echo->verdict != wire::TagVerdict::kStray;
  const bool ok = tlp.status() == wire::CompletionStatus::kSuccess;
  const Push echoed = push;
  if (ends || push.timed_out) forget(key);
  if (ends && !ok) ++mismatches_;
  home_.release(echoed.operation.line, streams_[echoed.target].target.agent);
  if (ends) echoed.operation.issuer->on_complete(echoed.operation, {.failed = !ok});
  return true;
}

void Pusher::on_deadline(const Deadline& deadline) {
  const unsigned* token = unanswered_.find(deadline.key);
  if (token == nullptr || pushes_[*token].serial != deadline.serial) return;
  pushes_[*token].timed_out = true;
  const Push push = pushes_[*token];
  if (timeouts_++ == 0) {
    first_timeout_ =
        fmt::format("the write-back of {:#x} to {} had no completion within {}", raw(push.operation.line),
                    to_string(streams_[push.target].target.id), flitlab::to_string(timeout_));
  }
  if (push.echoed) forget(deadline.key);
  push.operation.issuer->on_complete(push.operation, {.failed = true});
}

void Pusher::forget(std::uint64_t key) {
  pushes_.free(unanswered_[key]);
  unanswered_.erase(key);
}

void Pusher::report(sim::Report& report) const {
  report.count("tagged_writeback.pushes", sent_);
  report.count("tagged_writeback.mismatches", mismatches_);
  report.count("tagged_writeback.timeouts", timeouts_);
  if (timeouts_ == 0) return;
  report.problems.push_back(fmt::format("{} coherency timeout{} {}", timeouts_,
                                        timeouts_ == 1 ? ":" : "s; at first,", first_timeout_));
}

}  // namespace flitlab::host
