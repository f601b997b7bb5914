#include "switch/mem/mrtu.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/mem.h"

namespace flitlab::sw {
namespace {

/// The table is a radix tree over the address bits above 4 KiB.
constexpr unsigned kTreeBits = Mrd::kMaxExponent - Mrd::kMinExponent;

constexpr Duration kWindow = std::chrono::seconds{1};

}  // namespace

Mrtu::Mrtu(sim::Scheduler& scheduler, const MemConfig& config, Hooks hooks)
    : config_{config},
      hooks_{std::move(hooks)},
      tlb_{config.tlb_sets, config.tlb_ways},
      timer_{scheduler, this, sim::calls<&Mrtu::on_timer>} {}

void Mrtu::translate(const wire::Message& request) {
  if (timer_.now() >= next_reading_) take_reading();
  const Hpa address = line_address(request);
  if (const Mrd* mrd = tlb_.look_up(address)) {
    ++counters_.hits;
    hand_back(request, mrd);
    return;
  }
  ++counters_.misses;
  walks_.push_back({request, timer_.now() + walk_time(address)});
  timer_.set_no_later_than(walks_.back().due);
}

void Mrtu::hand_back(const wire::Message& request, const Mrd* mrd) {
  if (watcher_ && mrd != nullptr) watcher_(*mrd);
  hooks_.translated(request, mrd);
}

void Mrtu::take_reading() {
  readings_.erase(readings_.begin(), readings_.lower_bound(timer_.now() - kWindow));
  readings_[timer_.now()] = counters_;
  next_reading_ = timer_.now() + kWindow / 100;
}

Mrtu::Counters Mrtu::last_second() const {
  const auto first = readings_.lower_bound(timer_.now() - kWindow);
  if (first == readings_.end()) return {};
  return {.hits = counters_.hits - first->second.hits, .misses = counters_.misses - first->second.misses};
}

/// A larger MRD lies nearer the root. That there is none shows only at the last level.
Duration Mrtu::walk_time(Hpa address) const {
  const Mrd* mrd = table_.find(address);
  const unsigned skipped =
      mrd ? std::min((mrd->exponent - Mrd::kMinExponent) * config_.levels / kTreeBits, config_.levels - 1)
          : 0;
  return config_.walk * (config_.levels - skipped) / config_.levels;
}

void Mrtu::update(Instant at, const Mrd& mrd, std::function<void()> on_effect) {
  updates_.emplace(at, Update{mrd, std::move(on_effect)});
  schedule();
}

Expected<MrdChanges> Mrtu::change(const MrdChanges& changes) {
  Expected<MrdChanges> undo = table_.change(changes);
  if (!undo) return undo;
  counters_.updates += changes.size();
  tlb_.invalidate(changes);
  restart_walks();
  schedule();
  return undo;
}

Expected<> Mrtu::check(const MrdChanges& changes) {
  return table_.change(changes)
      .and_then([this](const MrdChanges& undo) { return table_.change(undo); })
      .map([](const MrdChanges& /*redo*/) {});
}

void Mrtu::restart_walks() {
  counters_.restarts += walks_.size();
  for (Walk& walk : walks_) walk.due = timer_.now() + walk_time(line_address(walk.request));
}

void Mrtu::drop_requests() { walks_.clear(); }

Instant Mrtu::update_due() const {
  return updates_.empty() ? kNever : std::max(updates_.begin()->first, last_update_) + config_.invalidation;
}

Instant Mrtu::update_deadline() const {
  if (!config_.deadlines) return kNever;
  const auto first = std::ranges::find_if(updates_, [](const auto& entry) { return !entry.second.late; });
  return first == updates_.end() ? kNever : first->first + config_.update_deadline;
}

void Mrtu::on_timer() {
  const Instant now = timer_.now();
  while (update_due() <= now) finish_update();
  for (auto entry = updates_.begin();
       config_.deadlines && entry != updates_.end() && entry->first + config_.update_deadline <= now;
       ++entry) {
    if (std::exchange(entry->second.late, true)) continue;
    hooks_.update_failed(fmt::format("the update of the MRD at {:#x} had not taken effect after {}",
                                     raw(entry->second.mrd.base), to_string(config_.update_deadline)));
  }
  const auto finished = std::ranges::find_if(walks_, [now](const Walk& walk) { return walk.due <= now; });
  if (finished != walks_.end()) finish_walk(line_address(finished->request));
  schedule();
}

/// Every request that the MRD covers goes with it, which keeps those to one line in order.
void Mrtu::finish_walk(Hpa address) {
  const Mrd* mrd = table_.find(address);
  if (mrd) tlb_.fill(address, *mrd);
  std::erase_if(walks_, [&](const Walk& walk) {
    const Hpa wanted = line_address(walk.request);
    const bool served = mrd ? mrd->covers(wanted) : wanted == address;
    if (served) hand_back(walk.request, mrd);
    return served;
  });
}

void Mrtu::finish_update() {
  const Update update = std::move(updates_.extract(updates_.begin()).mapped());
  const Mrd& mrd = update.mrd;
  last_update_ = timer_.now();
  if (const Expected<> done = table_.set(mrd); !done) {
    hooks_.update_failed(fmt::format("the MRD at {:#x} was refused: {}", raw(mrd.base), done.error().cause));
    return;
  }
  ++counters_.updates;
  tlb_.invalidate(mrd.base);
  if (update.on_effect) update.on_effect();
  restart_walks();
}

void Mrtu::schedule() {
  Instant next = std::min(update_due(), update_deadline());
  for (const Walk& walk : walks_) next = std::min(next, walk.due);
  timer_.set(std::max(next, timer_.now()));
}

}  // namespace flitlab::sw
