#include "host/requester.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "host/cache/memory.h"
#include "traffic/pacer.h"
#include "wire/mem.h"

namespace flitlab::host {

/// The transfers to one region, which have a source that makes no requests of its own.
struct Requester::Caller {
  static constexpr std::size_t kMostOutstanding = 1024;

  struct Submitted {
    Transfer transfer;
    std::function<void(const Transfer&)> done;
  };

  Source* source = nullptr;
  traffic::Stats stats;
  std::deque<Submitted> waiting;
  std::map<std::uint16_t, Submitted> by_tag;
};

struct Requester::Source {
  Source(Requester& owner, const traffic::Config& config, std::span<const traffic::Range> ranges,
         Random random, traffic::Stats& kept)
      : requester{owner},
        accesses{config, ranges, random},
        pacer{config, random, owner.scheduler_.now()},
        outstanding{config.outstanding},
        room{config.outstanding},
        stats{kept},
        timer{owner.scheduler_, this, sim::calls<&Source::on_due>} {
    if (config.trace && config.trace->length) pacer.follow(&accesses.recorded_time());
  }

  void on_due() { requester.issue(*this); }

  Requester& requester;
  traffic::Source accesses;
  traffic::Pacer pacer;
  unsigned outstanding;
  unsigned room;  // For more requests in flight.
  std::size_t region = 0;
  Gate gate = Gate::kClosed;
  traffic::Stats& stats;
  Caller* caller = nullptr;
  sim::Timer timer;
};

Requester::Requester(link::Context context, const link::Ports& ports, const RootComplex& root_complex,
                     std::function<void()> on_idle)
    : scheduler_{context.scheduler},
      events_{context.events},
      ports_{ports},
      root_complex_{root_complex},
      on_idle_{std::move(on_idle)},
      gates_(root_complex.regions().size(), Gate::kClosed),
      callers_(gates_.size()) {}

Requester::~Requester() = default;

void Requester::start(const traffic::Config& config, std::size_t region, Random random,
                      traffic::Stats& stats) {
  issue(add_source(config, region, random, stats));
}

Requester::Source& Requester::add_source(const traffic::Config& config, std::size_t region, Random random,
                                         traffic::Stats& stats) {
  const std::size_t known = requests_.size();
  requests_.resize(known + config.outstanding);
  ensure(requests_.size() <= kMaxOutstanding, "each request has a tag of its own");
  for (std::size_t tag = requests_.size(); tag-- > known;)
    free_tags_.push_back(static_cast<std::uint16_t>(tag));
  salt_ = std::uint64_t{raw(ports_[0].id())} << 51U;
  lines_.set_tags(requests_.size());

  const RegionPlan& plan = root_complex_.region(region).value();
  std::vector<traffic::Range> ranges;
  ranges.reserve(plan.sets.size());
  for (const RegionPlan::Set& set : plan.sets) ranges.push_back({set.base, set.size});
  stats.start(scheduler_.now(), config.requests);
  Source& source = *sources_.emplace_back(std::make_unique<Source>(*this, config, ranges, random, stats));
  source.region = region;
  source.gate = gates_[region];
  return source;
}

/// Hosts use the same addresses, so each has its own data, or a line that leaked could pass for right.
inline Line Requester::contents_of(Hpa line, std::uint32_t version) const {
  return contents(Hpa{raw(line) ^ salt_}, version);
}

/// For data that is not the line's last version.
bool Requester::is_excused(const Request& read, const Line& data) const {
  const Hpa line = read.access.line;
  const unsigned candidates = lines_.candidates(line);
  for (unsigned age = 1; age < candidates && age < read.version; ++age) {
    if (data == contents_of(line, read.version - age)) return true;
  }
  return (candidates > 0 && data == Line{}) || lines_.is_void(line);
}

[[gnu::cold]] void Requester::note_wrong_data(const Request& read, const Line& data) {
  traffic::Stats& stats = read.source->stats;
  if (stats.data_errors++ > 0) return;
  using enum traffic::WrongRead::Data;
  const bool ones = std::ranges::all_of(data, [](std::uint8_t byte) { return byte == 0xFF; });
  stats.first_wrong_read = traffic::WrongRead{.at = scheduler_.now(),
                                              .line = read.access.line,
                                              .data = data == Line{} ? kZeros
                                                      : ones         ? kOnes
                                                                     : kOther,
                                              .written = read.version != 0};
}

void Requester::issue(Source& source) {
  const Instant now = source.timer.now();
  while (source.room > 0 && source.gate == Gate::kOpen && !source.accesses.exhausted()) {
    if (source.pacer.due() > now) {
      source.timer.set_no_later_than(source.pacer.due());
      break;
    }
    --source.room;
    const std::uint16_t tag = free_tags_.back();
    free_tags_.pop_back();
    const traffic::Access access = source.accesses.next();
    requests_[tag].begin(source, access, now);
    source.pacer.advance();
    lines_.prefetch(source.accesses.upcoming().line);
    lines_.begin(tag, access, granted_);
  }
  if (source.caller != nullptr) [[unlikely]] {
    issue_transfers(source);
  }
  send_granted();
}

[[gnu::always_inline]] inline void Requester::send(std::uint16_t tag) {
  const Request& request = requests_[tag];
  const Hpa line = request.access.line;
  const std::optional<std::size_t> port = root_complex_.decode(line);
  ensure(port.has_value(), "a region lies in a window of its host");
  link::Port& to = ports_[*port];
  if (request.source->caller != nullptr) [[unlikely]] {
    to.send(transfer_request(*request.source, tag));
    return;
  }
  events_.ports.requests.emit([&request, &to, tag] {
    return events::RequestSent{to.id(), tag, request.source->stats.source, request.made};
  });
  if (request.access.write) {
    to.send(wire::mem_wr(line, tag, contents_of(line, request.version)));
  } else {
    to.send(wire::mem_rd(line, tag));
  }
}

void Requester::send_granted() {
  for (const auto& [tag, version] : granted_) {
    Request& request = requests_[tag];
    request.version = version;
    request.sent = true;
    if (request.made != scheduler_.now()) [[unlikely]] {
      request.source->stats.line_wait_ns += nanoseconds(scheduler_.now() - request.made);
    }
    if (request.source->gate != Gate::kClosed) [[likely]] {
      send(tag);
    }
  }
  granted_.clear();
}

bool Requester::handle_response(const wire::Message& response) {
  const auto tag = static_cast<std::uint16_t>(response.get(wire::s2m::kTag));
  const bool is_completion = response.channel == wire::Channel::kS2mNdr;
  if (tag >= requests_.size() || !requests_[tag].sent || requests_[tag].access.write != is_completion)
      [[unlikely]] {
    return tag < requests_.size() && requests_[tag].abandoned;
  }
  Request& request = requests_[tag];
  Source& source = *request.source;
  traffic::Stats& stats = source.stats;
  stats.last_completion = scheduler_.now();
  if (is_completion) {
    stats.writes.add(stats.last_completion - request.made);
  } else if (response.get(wire::s2m_drs::kPoison) != 0 || is_nxm(response)) {
    ++stats.failed;
  } else {
    stats.reads.add(stats.last_completion - request.made);
    if (!same(response.data, contents_of(request.access.line, request.version)) && source.caller == nullptr &&
        !is_excused(request, response.data))
      note_wrong_data(request, response.data);
  }

  if (source.caller != nullptr) [[unlikely]] {
    finish_transfer(tag, &response);
  }
  request.sent = false;
  free_tags_.push_back(tag);
  ++source.room;
  lines_.end(request.access.line, granted_);
  issue(source);
  if (source.gate == Gate::kPaused && source.room == source.outstanding) [[unlikely]] {
    on_idle_();
  }
  return true;
}

void Requester::report(sim::Report& report) const {
  for (const auto& source : sources_) {
    if (const std::optional<Error>& error = source->accesses.error())
      report.problems.push_back(fmt::format("a replay ended early: {}: {}", error->where, error->cause));
  }
}

// A caller's transfers.

bool Requester::submit(std::size_t region, const Transfer& transfer,
                       std::function<void(const Transfer&)> done) {
  std::unique_ptr<Caller>& caller = callers_[region];
  if (!caller) {
    constexpr std::size_t kTags = kMaxOutstanding - HomeMemory::kTags;
    if (requests_.size() >= kTags) return false;
    const auto tags = static_cast<unsigned>(std::min(Caller::kMostOutstanding, kTags - requests_.size()));
    caller = std::make_unique<Caller>();
    caller->source = &add_source({.requests = 0, .outstanding = tags}, region, Random{0}, caller->stats);
    caller->source->caller = caller.get();
  }
  ++caller->stats.expected;
  caller->waiting.push_back({transfer, std::move(done)});
  issue(*caller->source);
  return true;
}

[[gnu::cold]] void Requester::issue_transfers(Source& source) {
  Caller& caller = *source.caller;
  for (; source.room > 0 && source.gate == Gate::kOpen && !caller.waiting.empty();
       caller.waiting.pop_front()) {
    --source.room;
    const std::uint16_t tag = free_tags_.back();
    free_tags_.pop_back();
    const Transfer& transfer =
        caller.by_tag.emplace(tag, std::move(caller.waiting.front())).first->second.transfer;
    requests_[tag].begin(source, {transfer.line, transfer.write}, scheduler_.now());
    lines_.begin(tag, requests_[tag].access, granted_);
  }
}

[[gnu::cold]] wire::Message Requester::transfer_request(const Source& source, std::uint16_t tag) {
  const Transfer& transfer = source.caller->by_tag.at(tag).transfer;
  if (!transfer.write) return wire::mem_rd(transfer.line, tag);
  wire::Message request = wire::mem_wr(transfer.line, tag, transfer.data);
  request.set(wire::m2s_rwd::kPoison, transfer.poison ? 1 : 0);
  if (transfer.byte_enable != Transfer{}.byte_enable) {
    request.set(wire::m2s::kOpcode, wire::m2s_rwd::kMemWrPtl);
    request.has_byte_enable = true;
    request.byte_enable = transfer.byte_enable;
  }
  return request;
}

/// Without a response, it has been given up on.
[[gnu::cold]] void Requester::finish_transfer(std::uint16_t tag, const wire::Message* response) {
  auto [transfer, done] = std::move(requests_[tag].source->caller->by_tag.extract(tag).mapped());
  transfer.poison = response == nullptr;
  if (transfer.write) {
    lines_.void_line(transfer.line);
  } else if (response != nullptr) {
    transfer.data = response->data;
    transfer.poison = response->get(wire::s2m_drs::kPoison) != 0 || is_nxm(*response);
  }
  done(transfer);
}

// Regions that come and go.

std::size_t Requester::in_flight() const {
  std::size_t count = 0;
  for (const auto& source : sources_) {
    if (source->gate != Gate::kClosed) count += source->outstanding - source->room;
  }
  return count;
}

bool Requester::has_work(std::size_t region) const {
  return std::ranges::any_of(
      sources_, [region](const auto& source) { return source->region == region && !source->stats.done(); });
}

bool Requester::is_idle(std::size_t region) const {
  return std::ranges::all_of(sources_, [region](const auto& source) {
    return source->region != region || source->room == source->outstanding;
  });
}

std::vector<std::uint16_t> Requester::unanswered(std::size_t region) const {
  std::vector<std::uint16_t> tags;
  for (std::size_t tag = 0; tag < requests_.size(); ++tag) {
    if (requests_[tag].sent && requests_[tag].source->region == region)
      tags.push_back(static_cast<std::uint16_t>(tag));
  }
  return tags;
}

/// A write that is sent twice does no harm, since no other to its line has been sent in between.
void Requester::set_gate(std::size_t region, Gate gate) {
  if (std::exchange(gates_[region], gate) == Gate::kClosed) {
    for (const std::uint16_t tag : unanswered(region)) send(tag);
  }
  for (const auto& source : sources_) {
    if (source->region != region) continue;
    source->gate = gate;
    source->timer.set(scheduler_.now());
  }
}

void Requester::abandon(std::size_t region) {
  for (const std::uint16_t tag : unanswered(region)) {
    Request& request = requests_[tag];
    request.sent = false;
    ++request.source->room;
    ++request.source->stats.failed;
    request.source->stats.last_completion = scheduler_.now();
    if (request.source->caller != nullptr) finish_transfer(tag, nullptr);
    lines_.abandon(request.access.line, granted_);
    replace_tag(tag);
  }
  send_granted();
}

/// An answer may still come, so the tag rests for as long as there are others.
void Requester::replace_tag(std::uint16_t tag) {
  requests_[tag].abandoned = true;
  abandoned_.push(tag);
  if (requests_.size() < kMaxOutstanding - HomeMemory::kTags) {
    free_tags_.push_back(static_cast<std::uint16_t>(requests_.size()));
    requests_.emplace_back();
    lines_.set_tags(requests_.size());
  } else {
    free_tags_.push_back(abandoned_.front());
    abandoned_.pop();
  }
}

void Requester::allow_zeros(const RegionPlan& plan) {
  for (const RegionPlan::Set& set : plan.sets) lines_.allow_zeros({set.base, set.size});
}

}  // namespace flitlab::host
