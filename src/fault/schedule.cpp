#include "fault/schedule.h"

#include <algorithm>

#include "base/assert.h"

namespace flitlab::fault {
namespace {

bool counts(const Schedule::Entry& entry, Subject subject, Direction way, Instant now) {
  const std::optional<Subject> wanted = entry.fault.trigger.subject;
  const bool matches = wanted == subject || (wanted == Subject::kTs1 && subject == Subject::kModifiedTs1) ||
                       (wanted == Subject::kTs2 && subject == Subject::kModifiedTs2);
  return matches && entry.to_pass > 0 && entry.fault.way == way && entry.start <= now;
}

}  // namespace

Schedule::Schedule(const Plan& plan) {
  for (const Fault& fault : plan) add(fault);
}

void Schedule::add(const Fault& fault) {
  ensure(fault.trigger.nth > 0, "a trigger counts from 1");
  entries_.push_back({fault, fault.trigger.subject ? fault.trigger.nth : 0,
                      fault.trigger.after_traffic_starts ? kNever : Instant{} + fault.trigger.at});
}

std::uint64_t Schedule::allowance(Subject subject, Direction way, Instant now) const {
  std::uint64_t least = kUnlimited;
  for (const Entry& entry : entries_) {
    if (counts(entry, subject, way, now)) least = std::min(least, entry.to_pass - 1);
  }
  return least;
}

void Schedule::handle_passed(Subject subject, Direction way, std::uint64_t count, Instant now) {
  for (Entry& entry : entries_) {
    if (!counts(entry, subject, way, now)) continue;
    ensure(count <= entry.to_pass, "no trigger is overrun");
    entry.to_pass -= count;
  }
}

void Schedule::handle_almp(std::uint32_t word, Direction way, Instant now) {
  for (Entry& entry : entries_) {
    if (counts(entry, Subject::kAlmp, way, now) && entry.fault.trigger.matches(word)) --entry.to_pass;
  }
}

void Schedule::handle_traffic_start(Instant now) {
  for (Entry& entry : entries_) {
    if (entry.fault.trigger.after_traffic_starts) entry.start = now + entry.fault.trigger.at;
  }
}

Schedule::Entry* Schedule::poll_fired(Instant now) {
  for (Entry& entry : entries_) {
    if (entry.fired == kNever && entry.to_pass == 0 && entry.start <= now) {
      entry.fired = now;
      return &entry;
    }
  }
  return nullptr;
}

Instant Schedule::poll_timeout(Instant now) const {
  Instant next = kNever;
  for (const Entry& entry : entries_) {
    const Instant due = entry.fired == kNever ? entry.start : entry.end();
    if (due > now) next = std::min(next, due);
  }
  return next;
}

}  // namespace flitlab::fault
