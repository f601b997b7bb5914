// What a cache does for its client: hits, misses and evictions.

#include "coherence/cache.h"

namespace flitlab::coherence {
namespace {

using wire::D2hReq;
using wire::Mesi;

bool keeps_copy(D2hReq opcode) { return is_read(opcode) && opcode != D2hReq::kRdCurr; }

/// A miss may need one for itself and one for its victim.
constexpr std::size_t kCqidsPerMiss = 2;

}  // namespace

Cache::Cache(const CacheConfig& config, Client& client)
    : client_{&client},
      clean_eviction_{config.clean_eviction},
      lines_{config.size / kLineBytes, config.ways} {}

Copy* Cache::find(Hpa line) {
  Way* way = lines_.find(line);
  return way != nullptr && is_valid(way->item.state) ? &way->item : nullptr;
}

void Cache::access(const Access& access) {
  if (Busy* busy = busy_.find(access.line)) {
    busy->waiters.push_back(access);
  } else if (try_hit(access)) {
    return;
  } else if (cqids_.size() + kCqidsPerMiss > wire::kQueueIds) {
    starved_.push(access);
  } else {
    miss(access, lines_.find(access.line));
  }
}

bool Cache::try_hit(const Access& access) {
  Way* way = lines_.find(access.line);
  if (way == nullptr || !is_read(access.opcode)) return false;
  if (access.opcode == D2hReq::kRdOwn ? !is_writable(way->item.state) : !is_valid(way->item.state))
    return false;
  ++counters_.hits;
  lines_.touch(*way);
  client_->on_line(access.token, way->item);
  return true;
}

/// A cache asks only for what it does not hold (§3.2.5.14), so a Shared copy is upgraded, and a write or a
/// flush evicts first.
void Cache::miss(const Access& access, Way* held) {
  if (access.opcode == D2hReq::kDirtyEvict) {
    if (held != nullptr && held->item.state == Mesi::kModified) make_room(*held);
    return;
  }
  const bool upgrade = held != nullptr && access.opcode == D2hReq::kRdOwn;
  if (held != nullptr && !upgrade) {
    make_room(*held);
    if (Busy* busy = busy_.find(access.line)) {
      busy->waiters.push_back(access);
      return;
    }
  } else if (!upgrade && keeps_copy(access.opcode)) {
    Way& way = lines_.victim(access.line, [this](Hpa line) { return busy_.find(line) != nullptr; });
    if (!make_room(way)) {
      busy_[way.line].waiters.push_back(access);
      return;
    }
    lines_.fill(way, access.line);
  }
  ++counters_.misses;
  request(access, upgrade ? D2hReq::kRdOwnNoData : access.opcode, cqids_.add(access.line));
}

/// False if the way is not empty yet. Its line is then busy.
bool Cache::make_room(Way& way) {
  if (way.empty()) return true;
  if (busy_.find(way.line) != nullptr) return false;
  const unsigned cqid = cqids_.add(way.line);
  if (!client_->recall(way.line, wire::Snoop::kInv)) {
    evict(way, cqid);
    return true;
  }
  Busy& busy = busy_[way.line];
  busy.recalling = true;
  busy.evicting = cqid;
  return false;
}

void Cache::evict(Way& way, unsigned cqid) {
  const Copy copy = way.item;
  const Hpa line = way.line;
  set_state(way, Mesi::kInvalid);
  way.clear();
  ++counters_.evictions;
  if (copy.state == Mesi::kModified) {
    ++counters_.dirty_evictions;
    request({.line = line}, D2hReq::kDirtyEvict, cqid, copy);
  } else if (!is_valid(copy.state) || clean_eviction_ == CleanEviction::kSilent) {
    cqids_.free(cqid);
  } else {
    const bool with_data = copy.state == Mesi::kExclusive && clean_eviction_ == CleanEviction::kWithData;
    request({.line = line}, with_data ? D2hReq::kCleanEvict : D2hReq::kCleanEvictNoData, cqid, copy);
  }
}

void Cache::handle_recalled(Hpa line) {
  Busy& busy = busy_[line];
  busy.recalling = false;
  if (busy.snoop) answer_snoop(line, busy);
  if (const std::optional<unsigned> cqid = std::exchange(busy.evicting, std::nullopt))
    evict(*lines_.find(line), *cqid);
  settle(line);
}

bool Cache::offer(Hpa line, const wire::Block& block) {
  if (busy_.find(line) != nullptr || cqids_.size() == wire::kQueueIds) return false;
  if (lines_.find(line) != nullptr) return true;
  Way& way = lines_.victim(line, [this](Hpa other) { return busy_.find(other) != nullptr; });
  if (!make_room(way)) return false;
  lines_.fill(way, line);
  way.item.block = block;
  set_state(way, Mesi::kShared);
  return true;
}

void Cache::request(const Access& access, D2hReq opcode, unsigned cqid, const Copy& copy) {
  busy_[access.line].request = {.access = {opcode, access.line, access.token}, .cqid = cqid, .copy = copy};
  client_->send(make_request(opcode, access.line, cqid), access.line);
}

void Cache::set_state(Way& way, Mesi state) {
  client_->on_state(way.line, std::exchange(way.item.state, state), state);
}

/// Lets those who waited for a line try again. An eviction does not hold up those who only want its way.
void Cache::settle(Hpa line) {
  Busy& busy = busy_[line];
  if (busy.snoop || busy.recalling) return;
  if (busy.request && !is_eviction(busy.request->access.opcode)) return;
  woken_.swap(busy.waiters);
  if (!busy.request) busy_.erase(line);
  if (Way* way = lines_.find(line); way != nullptr && !is_valid(way->item.state)) way->clear();
  for (const Access& waiter : woken_) access(waiter);
  woken_.clear();
  for (; !starved_.empty() && cqids_.size() + kCqidsPerMiss <= wire::kQueueIds; starved_.pop())
    access(starved_.front());
}

}  // namespace flitlab::coherence
