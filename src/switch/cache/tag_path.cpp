#include "switch/cache/tag_path.h"

#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"
#include "coherence/home.h"

namespace flitlab::sw {
namespace {

/// Its snoops have the UQIDs that no home uses.
constexpr unsigned kFirstUqid = coherence::Home::kUqids;

}  // namespace

TagPath::TagPath(sim::Scheduler& scheduler, VcsPorts& ports, IoRouter& router, const CacheRoutes& routes,
                 coherence::SnoopFilter& filter, std::function<Duration()> delay)
    : ports_{ports},
      router_{router},
      routes_{routes},
      filter_{filter},
      delay_{std::move(delay)},
      arrivals_{scheduler, [this](const WriteBack& arrived) {
                  lanes_[arrived.vppb].queue.push(arrived);
                  advance(arrived.vppb);
                }} {}

/// Completions, and write-backs for a switch further down, go on as CXL.io with their prefixes.
bool TagPath::handle_tlp(std::size_t port, wire::Tlp& tlp) {
  const std::optional<wire::TagPrefixes> prefixes = find_tag(tlp);
  if (!prefixes) return false;
  if (tlp.is_completion() && lanes_.contains(port)) log_completion(*prefixes);
  const std::optional<wire::Push> push = read_push(tlp);
  if (port != kUpstream || !push) return false;
  for (const auto& [vppb, lane] : lanes_) {
    if (!router_.bridge(vppb).in_window(tlp.address())) continue;
    strip_tag(tlp);
    arrivals_.push(delay_(), {vppb, tlp, prefixes->tag, push->line});
    return true;
  }
  return false;
}

void TagPath::advance(std::size_t vppb) {
  const std::optional<unsigned> cache = routes_.up(vppb, 0);
  if (!cache || !ports_.is_present(vppb)) return;
  auto& [bus, queue, looked_up] = lanes_[vppb];
  for (; looked_up < queue.size() && kFirstUqid + snoops_.size() < wire::kQueueIds; ++looked_up) {
    WriteBack& next = queue[looked_up];
    next.awaits_snoop = filter_.look_up(next.line, *cache);
    if (!next.awaits_snoop) continue;
    ++snooped_;
    ports_[vppb].port->send(make_snoop(wire::Snoop::kInv, next.line, kFirstUqid + snoops_.add(next.line)));
  }
  for (; looked_up > 0 && !queue.front().awaits_snoop; --looked_up, queue.pop()) {
    ++forwarded_;
    filter_.record(queue.front().line, *cache, wire::Mesi::kShared);
    coherence::TagBus::TagBytes bytes{};
    store(bytes, queue.front().tag.bits);
    bus->send(bytes);
    ports_.send(vppb, std::move(queue.front().write));
  }
}

/// The host has made the line Shared ahead of the push, so no data follows the response.
bool TagPath::handle_snoop_response(std::size_t vppb, const wire::Message& response) {
  if (response.channel != wire::Channel::kD2hRsp || !lanes_.contains(vppb)) return false;
  const unsigned id = queue_id(response) - kFirstUqid;
  const Hpa* line = snoops_.find(id);
  if (line == nullptr) return false;
  Lane& lane = lanes_[vppb];
  for (std::size_t i = 0; i < lane.looked_up; ++i) {
    if (lane.queue[i].line == *line && std::exchange(lane.queue[i].awaits_snoop, false)) break;
  }
  snoops_.free(id);
  for (const auto& other : lanes_) advance(other.first);
  return true;
}

void TagPath::log_completion(const wire::TagPrefixes& echo) {
  if (echo.verdict == wire::TagVerdict::kGood || echo.verdict == wire::TagVerdict::kStray ||
      mismatches_++ > 0)
    return;
  first_mismatch_ = fmt::format(
      "{} found {} in the Coherency Tag {:#018x}", to_string(echo.tag.device()),
      echo.verdict == wire::TagVerdict::kWrongAddress ? "a wrong address" : "a gap in the sequence",
      echo.tag.bits);
}

void TagPath::report(const std::string& prefix, sim::Report& report) const {
  report.count(prefix + "forwarded", forwarded_);
  report.count(prefix + "snoops", snooped_);
  report.count(prefix + "mismatches", mismatches_);
  if (mismatches_ == 0) return;
  report.problems.push_back(fmt::format("{} Tag Mismatch{} {}", mismatches_,
                                        mismatches_ == 1 ? ":" : "es; at first,", first_mismatch_));
}

}  // namespace flitlab::sw
