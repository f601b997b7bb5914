#include "host/requester.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/rules/cachemem.h"
#include "wire/mem.h"

namespace flitlab::host {
namespace {

std::size_t tags_for(std::span<const Workload> workloads) {
  std::size_t tags = 0;
  for (const Workload& workload : workloads) tags += workload.config.outstanding;
  ensure(tags <= kMaxOutstanding, "each request has a tag of its own");
  return tags;
}

}  // namespace

struct Requester::Source {
  Source(sim::Scheduler& scheduler, Requester& owner, const Workload& load)
      : requester{owner},
        workload{load},
        spacing{load.config.offered ? transfer_time(kLineBytes, *load.config.offered) : Duration{}},
        timer{scheduler, this, sim::calls<&Source::on_due>} {}

  void on_due() { requester.issue(*this); }

  /// Finds when the request after this one is due.
  void pace() {
    next_due = later(next_due, spacing);
    const TrafficConfig& config = workload.config;
    if (++made_in_burst != config.burst) return;
    made_in_burst = 0;
    const auto jitter = jitter_random.below(static_cast<std::uint64_t>(config.burst_jitter.count()) + 1);
    burst_began = later(burst_began, config.burst_period + Duration{jitter});
    next_due = std::max(next_due, burst_began);
  }

  Requester& requester;
  Workload workload;
  std::optional<TrafficSource> accesses;
  Duration spacing;
  Instant next_due;  // A source that `outstanding` has held back catches up.
  Instant burst_began;
  std::uint64_t made_in_burst = 0;
  Random jitter_random = workload.random.fork("bursts");
  unsigned outstanding = 0;
  TrafficStats stats;
  sim::Timer timer;
};

Requester::Requester(sim::Scheduler& scheduler, const link::Ports& ports, const RootComplex& root_complex,
                     std::span<const Workload> workloads)
    : ports_{ports}, root_complex_{root_complex}, requests_(tags_for(workloads)), lines_{requests_.size()} {
  for (const Workload& workload : workloads)
    sources_.push_back(std::make_unique<Source>(scheduler, *this, workload));
  for (std::size_t tag = requests_.size(); tag-- > 0;) free_tags_.push_back(static_cast<std::uint16_t>(tag));
}

Requester::~Requester() = default;

const TrafficStats& Requester::stats(std::size_t source) const { return sources_[source]->stats; }

void Requester::start() {
  for (const auto& source : sources_) {
    const Workload& workload = source->workload;
    const Expected<RegionPlan>& region = root_complex_.region(workload.region);
    if (!region) continue;
    source->accesses.emplace(workload.config, region->sets, workload.random);
    source->next_due = source->burst_began = source->timer.now();
    source->stats.first_request = source->stats.last_completion = source->timer.now();
    unanswered_ += workload.config.requests;
    issue(*source);
  }
}

void Requester::issue(Source& source) {
  const Instant now = source.timer.now();
  while (source.outstanding < source.workload.config.outstanding && !source.accesses->exhausted()) {
    if (source.next_due > now) {
      source.timer.set_no_later_than(source.next_due);
      break;
    }
    source.pace();
    ++source.outstanding;
    const std::uint16_t tag = free_tags_.back();
    free_tags_.pop_back();
    requests_[tag] = {.source = &source, .access = source.accesses->next(), .made = now};
    lines_.prefetch(source.accesses->upcoming().line);
    lines_.begin(tag, requests_[tag].access, granted_);
  }
  send_granted();
}

void Requester::send_granted() {
  for (const auto [tag, version] : granted_) {
    Request& request = requests_[tag];
    request.version = version;
    request.sent = true;
    const Hpa line = request.access.line;
    const std::optional<std::size_t> port = root_complex_.decode(line);
    ensure(port.has_value(), "a region lies in a window of its host");
    ports_[*port].send(request.access.write ? wire::mem_wr(line, tag, contents(line, version))
                                            : wire::mem_rd(line, tag));
  }
  granted_.clear();
}

void Requester::handle_response(link::Port& port, const wire::Message& response) {
  const auto tag = static_cast<std::uint16_t>(response.get(wire::s2m::kTag));
  const bool is_completion = response.channel == wire::Channel::kS2mNdr;
  if (tag >= requests_.size() || !requests_[tag].sent || requests_[tag].access.write != is_completion)
      [[unlikely]] {
    port.violation(rules::kMemResponse, fmt::format("{} with tag {}", name(response.channel), tag));
    return;
  }
  Request& request = requests_[tag];
  Source& source = *request.source;
  TrafficStats& stats = source.stats;
  stats.last_completion = source.timer.now();
  if (is_completion) {
    stats.writes.add(stats.last_completion - request.made);
  } else if (response.get(wire::s2m_drs::kPoison) != 0) {
    ++stats.poisoned;
  } else {
    stats.reads.add(stats.last_completion - request.made);
    if (response.data != contents(request.access.line, request.version)) ++stats.data_errors;
  }

  request.sent = false;
  free_tags_.push_back(tag);
  --source.outstanding;
  --unanswered_;
  lines_.end(request.access.line, granted_);
  issue(source);
}

}  // namespace flitlab::host
