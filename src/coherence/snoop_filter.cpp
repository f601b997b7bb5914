#include "coherence/snoop_filter.h"

#include <fmt/core.h>

#include <bit>

#include "base/rules/cache.h"

namespace flitlab::coherence {
namespace {

using wire::Channel;
using wire::Message;

std::uint64_t request_key(const Message& message) {
  return std::uint64_t{cache_id(message)} * wire::kQueueIds + queue_id(message);
}

}  // namespace

std::optional<SnoopFilter::Finding> SnoopFilter::follow(const Message& message) {
  switch (message.channel) {
    case Channel::kD2hReq:
      look_up(cache_line(message));
      requests_[request_key(message)] = {cache_line(message), request_opcode(message)};
      return std::nullopt;
    case Channel::kH2dReq: return follow_snoop(message);
    case Channel::kH2dRsp: return follow_h2d_response(message);
    case Channel::kD2hRsp: return follow_d2h_response(message);
    case Channel::kH2dData: follow_h2d_data(message); return std::nullopt;
    default: return std::nullopt;
  }
}

/// RdCurr gets no GO.
void SnoopFilter::follow_h2d_data(const Message& data) {
  const Request* found = requests_.find(request_key(data));
  if (found != nullptr && found->opcode == wire::D2hReq::kRdCurr) requests_.erase(request_key(data));
}

std::vector<TrackedLine> SnoopFilter::save() const {
  std::vector<TrackedLine> lines;
  for (const auto& way : entries_.in_use()) lines.push_back({.line = way.line, .holders = way.item});
  return lines;
}

void SnoopFilter::load(std::span<const TrackedLine> lines) {
  entries_.clear();
  requests_ = {};
  snoops_ = {};
  snooped_ = {};
  for (const TrackedLine& tracked : lines) {
    if (tracked.holders.agents != 0) entries_.insert(tracked.line, tracked.holders);
  }
}

Holders SnoopFilter::look_up(Hpa line) {
  ++counters_.lookups;
  auto* way = entries_.find(line);
  if (way == nullptr) return {};
  ++counters_.hits;
  entries_.touch(*way);
  return way->item;
}

bool SnoopFilter::look_up(Hpa line, Agent cache) { return look_up(line).has(cache); }

void SnoopFilter::record(Hpa line, Agent cache, wire::Mesi state) {
  auto* way = entries_.find(line);
  if (way == nullptr) {
    if (!is_valid(state)) return;
    way = &entries_.victim(line, [](Hpa) { return false; });
    if (!way->empty()) ++counters_.evictions;
    entries_.fill(*way, line);
  }
  way->item.set(cache, state);
  if (way->item.agents == 0) way->clear();
}

std::optional<SnoopFilter::Finding> SnoopFilter::follow_snoop(const Message& snoop) {
  const Question question{cache_line(snoop), cache_id(snoop), snoop_opcode(snoop)};
  look_up(question.line);
  snoops_[queue_id(snoop)] = question;
  if (!std::exchange(snooped_[key(question.line, question.cache)], true)) return std::nullopt;
  return Finding{&rules::kSnoopOverlap,
                 fmt::format("a second snoop of {:#x} for CacheID {}", raw(question.line), question.cache)};
}

std::optional<SnoopFilter::Finding> SnoopFilter::follow_d2h_response(const Message& response) {
  const Question* asked = snoops_.find(queue_id(response));
  const wire::D2hRsp opcode = d2h_opcode(response);
  if (asked == nullptr || !answers(opcode, asked->opcode))
    return Finding{&rules::kD2hResponse, describe_cache(response)};
  if (leaves_invalid(opcode)) record(asked->line, asked->cache, wire::Mesi::kInvalid);
  if (leaves_shared(opcode)) record(asked->line, asked->cache, wire::Mesi::kShared);
  snooped_.erase(key(asked->line, asked->cache));
  snoops_.erase(queue_id(response));
  return std::nullopt;
}

std::optional<SnoopFilter::Finding> SnoopFilter::follow_h2d_response(const Message& response) {
  const Request* found = requests_.find(request_key(response));
  if (found == nullptr || !answers(response, found->opcode))
    return Finding{&rules::kH2dResponse, describe_cache(response)};
  const auto [line, opcode] = *found;
  if (is_last(response, opcode)) requests_.erase(request_key(response));

  const Agent cache = cache_id(response);
  const wire::Mesi state = granted(response);
  const auto* way = entries_.find(line);
  const Holders before = way ? way->item : Holders{};
  if (state != wire::Mesi::kError) record(line, cache, state);
  if (snooped_.find(key(line, cache)) != nullptr) {
    return Finding{&rules::kSnoopOverlap,
                   fmt::format("{} for {:#x}, which is being snooped", describe_cache(response), raw(line))};
  }
  const bool conflicts = is_writable(state) || (is_valid(state) && before.exclusive);
  if (!conflicts || before.others(cache) == 0) return std::nullopt;
  return Finding{&rules::kSingleWriter,
                 fmt::format("CacheID {} was granted {:#x}, which CacheID {} holds", cache, raw(line),
                             std::countr_zero(before.others(cache)))};
}

}  // namespace flitlab::coherence
