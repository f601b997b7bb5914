#include "check/coherence.h"

#include <utility>

#include "base/rules/cache.h"

namespace flitlab::check {
namespace {

std::uint64_t copy_key(Copy copy) { return raw(copy.line) | copy.cache; }

bool is_cacheable_read(wire::D2hReq opcode) { return is_read(opcode) && opcode != wire::D2hReq::kRdCurr; }

}  // namespace

Coherence::Activity& Coherence::activity_of(Copy copy) {
  // Only requests that were lost can leave so many behind.
  if (activities_.size() > kMostLines) activities_ = {};
  return activities_[copy_key(copy)];
}

void Coherence::forget_if_idle(Copy copy) {
  const auto& [read, data_before_go, eviction, taken, snoop, pull] = activity_of(copy);
  if ((read.era | data_before_go.era | eviction.era | snoop.era | pull.era) == 0)
    activities_.erase(copy_key(copy));
}

void Coherence::forbid(Losses::Stamp stamp, const Rule& rule, Copy copy, std::string_view what) {
  findings_.require(!losses_.in_flight(stamp), rule, "it sent {} for line {:#x} of cache {}", what,
                    raw(copy.line), copy.cache);
}

void Coherence::handle_request(Copy copy, wire::D2hReq opcode) {
  // Every other request is for a line that the cache does not hold, or gives up (Table 24).
  demote(copy, opcode == wire::D2hReq::kRdOwnNoData);
  if (!is_cacheable_read(opcode) && !is_eviction(opcode)) return;
  Activity& activity = activity_of(copy);
  Losses::Stamp& earlier = is_eviction(opcode) ? activity.eviction : activity.read;
  forbid(std::exchange(earlier, losses_.stamp()), rules::kRequestOverlap, copy, "a second request");
}

void Coherence::handle_data_before_go(Copy copy) { activity_of(copy).data_before_go = losses_.stamp(); }

void Coherence::handle_go(Copy copy, wire::D2hReq request, wire::Mesi state) {
  Activity& activity = activity_of(copy);
  forbid(activity.snoop, rules::kSnoopOverlap, copy, "a GO");
  if (is_cacheable_read(request)) activity.read = activity.data_before_go = {};
  if (is_eviction(request)) activity.eviction = {};
  // The WritePull that comes with this GO needs to know.
  if (!losses_.in_flight(activity.taken) || request != wire::D2hReq::kDirtyEvict) forget_if_idle(copy);
  if (is_valid(state)) grant(copy, state);
}

void Coherence::handle_forward(Copy copy) {
  activity_of(copy).read = {};
  forget_if_idle(copy);
}

void Coherence::handle_pull(Copy copy) {
  Activity& activity = activity_of(copy);
  forbid(activity.snoop, rules::kPullOverlap, copy, "a WritePull");
  activity.pull = losses_.stamp();
}

void Coherence::handle_pull_done(Copy copy) {
  Activity& activity = activity_of(copy);
  activity.pull = activity.taken = {};
  forget_if_idle(copy);
}

void Coherence::handle_snoop(Copy copy) {
  Activity& activity = activity_of(copy);
  forbid(std::exchange(activity.snoop, losses_.stamp()), rules::kSnoopOverlap, copy, "a second snoop");
  forbid(activity.pull, rules::kPullOverlap, copy, "a snoop");
  forbid(activity.data_before_go, rules::kSnoopBeforeGo, copy, "a snoop");
}

void Coherence::handle_snoop_response(Copy copy, wire::D2hRsp response) {
  if (!leaves_invalid(response) && !leaves_shared(response)) return;
  demote(copy, leaves_shared(response));
  Activity& activity = activity_of(copy);
  if (forwards_data(response)) activity.taken = activity.eviction;
}

void Coherence::handle_snoop_done(Copy copy) {
  activity_of(copy).snoop = {};
  forget_if_idle(copy);
}

bool Coherence::was_taken(Copy copy) const {
  const Activity* activity = activities_.find(copy_key(copy));
  return activity != nullptr && losses_.in_flight(activity->taken);
}

void Coherence::grant(Copy copy, wire::Mesi state) {
  if (std::exchange(era_, losses_.era()) != losses_.era() || holders_.size() >= kMostLines) holders_ = {};
  Holders& holders = holders_[raw(copy.line)];
  const auto self = static_cast<std::uint16_t>(1U << copy.cache);
  const unsigned others = (is_writable(state) ? holders.any : holders.writers) & ~unsigned{self};
  findings_.require(others == 0, rules::kSingleWriter, "it gave line {:#x} to cache {} while cache {} has it",
                    raw(copy.line), copy.cache, std::countr_zero(others));
  holders.any = is_writable(state) ? self : holders.any | self;
  holders.writers = is_writable(state) ? self : 0;
}

void Coherence::demote(Copy copy, bool keeps_a_copy) {
  if (holders_.find(raw(copy.line)) == nullptr) return;
  Holders& holders = holders_[raw(copy.line)];
  const auto others = static_cast<std::uint16_t>(~(1U << copy.cache));
  holders.writers &= others;
  if (!keeps_a_copy) holders.any &= others;
  if (holders.any == 0) holders_.erase(raw(copy.line));
}

}  // namespace flitlab::check
