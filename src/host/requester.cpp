#include "host/requester.h"

#include <optional>

#include "traffic/pacer.h"
#include "wire/mem.h"

namespace flitlab::host {

struct Requester::Source {
  Source(Requester& owner, const traffic::Config& config, std::span<const traffic::Range> ranges,
         Random random, traffic::Stats& kept)
      : requester{owner},
        accesses{config, ranges, random},
        pacer{config, random, owner.scheduler_.now()},
        room{config.outstanding},
        stats{kept},
        timer{owner.scheduler_, this, sim::calls<&Source::on_due>} {}

  void on_due() { requester.issue(*this); }

  Requester& requester;
  traffic::Source accesses;
  traffic::Pacer pacer;
  unsigned room;  // For more requests in flight.
  traffic::Stats& stats;
  sim::Timer timer;
};

Requester::Requester(sim::Scheduler& scheduler, const link::Ports& ports, const RootComplex& root_complex)
    : scheduler_{scheduler}, ports_{ports}, root_complex_{root_complex} {}

Requester::~Requester() = default;

void Requester::start(const traffic::Config& config, const RegionPlan& region, Random random,
                      traffic::Stats& stats) {
  const std::size_t known = requests_.size();
  requests_.resize(known + config.outstanding);
  ensure(requests_.size() <= kMaxOutstanding, "each request has a tag of its own");
  for (std::size_t tag = requests_.size(); tag-- > known;)
    free_tags_.push_back(static_cast<std::uint16_t>(tag));
  salt_ = std::uint64_t{raw(ports_[0].id())} << 51U;
  lines_.set_tags(requests_.size());

  std::vector<traffic::Range> ranges;
  ranges.reserve(region.sets.size());
  for (const RegionPlan::Set& set : region.sets) ranges.push_back({set.base, set.size});
  stats.start(scheduler_.now(), config.requests);
  issue(*sources_.emplace_back(std::make_unique<Source>(*this, config, ranges, random, stats)));
}

/// Hosts use the same addresses, so each has its own data, or a line that leaked could pass for right.
Line Requester::contents_of(const Request& request) const {
  return contents(Hpa{raw(request.access.line) ^ salt_}, request.version);
}

void Requester::issue(Source& source) {
  const Instant now = source.timer.now();
  while (source.room > 0 && !source.accesses.exhausted()) {
    if (source.pacer.due() > now) {
      source.timer.set_no_later_than(source.pacer.due());
      break;
    }
    source.pacer.advance();
    --source.room;
    const std::uint16_t tag = free_tags_.back();
    free_tags_.pop_back();
    requests_[tag] = {.source = &source, .access = source.accesses.next(), .made = now};
    lines_.prefetch(source.accesses.upcoming().line);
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
    ports_[*port].send(request.access.write ? wire::mem_wr(line, tag, contents_of(request))
                                            : wire::mem_rd(line, tag));
  }
  granted_.clear();
}

bool Requester::handle_response(const wire::Message& response) {
  const auto tag = static_cast<std::uint16_t>(response.get(wire::s2m::kTag));
  const bool is_completion = response.channel == wire::Channel::kS2mNdr;
  if (tag >= requests_.size() || !requests_[tag].sent || requests_[tag].access.write != is_completion)
      [[unlikely]] {
    return false;
  }
  Request& request = requests_[tag];
  Source& source = *request.source;
  traffic::Stats& stats = source.stats;
  stats.last_completion = source.timer.now();
  if (is_completion) {
    stats.writes.add(stats.last_completion - request.made);
  } else if (response.get(wire::s2m_drs::kPoison) != 0 || is_nxm(response)) {
    ++stats.failed;
  } else {
    stats.reads.add(stats.last_completion - request.made);
    if (response.data != contents_of(request) && !lines_.is_void(request.access.line)) ++stats.data_errors;
  }

  request.sent = false;
  free_tags_.push_back(tag);
  ++source.room;
  lines_.end(request.access.line, granted_);
  issue(source);
  return true;
}

}  // namespace flitlab::host
