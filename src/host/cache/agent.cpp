#include "host/cache/agent.h"

#include <fmt/core.h>

#include <algorithm>

namespace flitlab::host {
namespace {

using coherence::Agent;
using wire::D2hReq;
using wire::Message;

/// The token of a recall that ends in MemRdFwd or MemWrFwd.
constexpr Field kCqid{"CQID", 0, 12};
constexpr Field kIsWrite{"MemWrFwd", 12, 1};

}  // namespace

CacheAgent::CacheAgent(sim::Scheduler& scheduler, const CacheConfig& config, const link::Ports& ports,
                       const RootComplex& root_complex, coherence::Checker& checker)
    : latency_{config.home_latency},
      ports_{ports},
      home_{*this, config.bug},
      memory_{scheduler, config.dram_latency, ports, root_complex,
              [this](Hpa line, const wire::Block& block) { home_.handle_memory(line, block); }},
      arrivals_{scheduler, [this](const Arrival& arrival) { dispatch(arrival); }},
      cpu_{scheduler,
           config.cpu,
           checker,
           {.send = [this](const Message& message, Hpa) { arrivals_.push(latency_, {kCpu, message}); },
            .violation = [this](const Rule& rule,
                                const std::string& detail) { violation(kCpu, rule, detail); }}} {
  if (config.tagged_writeback) pusher_.emplace(scheduler, config.coherency_timeout, ports, home_);
}

Agent CacheAgent::agent_of(std::size_t port, unsigned cache_id) {
  const Place place{port, cache_id};
  const auto agent =
      static_cast<Agent>(std::find(places_.begin() + 1, places_.end(), place) - places_.begin());
  if (agent == places_.size()) places_.push_back(place);
  ensure(agent < coherence::kMaxAgents, "a host has no more caches than its home can track");
  return agent;
}

/// Every request finds room at the home, so its buffer is free at once. Only a request has a CacheID, and
/// for the others any cache at the port will do to tell whom to blame.
void CacheAgent::handle_message(std::size_t port, const Message& message) {
  ports_[port].release(message.channel);
  const auto any =
      std::find_if(places_.begin() + 1, places_.end(), [&](Place at) { return at.port == port; });
  const bool named = message.channel == wire::Channel::kD2hReq || any == places_.end();
  arrivals_.push(
      latency_,
      {named ? agent_of(port, cache_id(message)) : static_cast<Agent>(any - places_.begin()), message});
}

/// The host does not track a Type 2 device's copies of its own memory. It only clears the way (CXL 2.0
/// §3.5.1.3).
void CacheAgent::dispatch(const Arrival& arrival) {
  const auto& [from, message] = arrival;
  if (message.channel != wire::Channel::kD2hReq) {
    home_.handle(from, message);
    return;
  }
  const Hpa line = cache_line(message);
  if (!memory_.claims(line)) {
    home_.reject(from, message);
    return;
  }
  const HomeMemory::DeviceCoherent* range = memory_.device_coherent(line);
  const D2hReq opcode = request_opcode(message);
  const bool weak_write = opcode == D2hReq::kWoWrInvF;
  if (range == nullptr || range->owner != from || (is_write(opcode) && !weak_write)) {
    home_.handle(from, message);
    return;
  }
  home_.recall({.line = line,
                .snoop = is_read(opcode) && opcode != D2hReq::kRdOwn ? wire::Snoop::kData : wire::Snoop::kInv,
                .token = kCqid.of(queue_id(message)) | kIsWrite.of(weak_write ? 1 : 0)});
}

void CacheAgent::on_recalled(const coherence::Home::Recall& recall, const wire::Block& block) {
  if (recall.keeps && pusher_) {
    pusher_->handle_line(recall.token, block);
    return;
  }
  memory_.forward(recall.line, kIsWrite.get(recall.token) != 0,
                  static_cast<unsigned>(kCqid.get(recall.token)), home_.holders(recall.line).agents != 0);
}

void CacheAgent::send(Agent to, const Message& message) {
  if (to == kCpu) {
    cpu_.handle(message);
    return;
  }
  link::Port& port = ports_[places_[to].port];
  Message addressed = message;
  addressed.set(wire::kCacheId, places_[to].cache_id);
  if (!port.is_down()) port.send(addressed);
}

std::optional<wire::Block> CacheAgent::acquire(Hpa line, wire::Snoop snoop, bool reads) {
  return memory_.acquire(line, snoop, reads) ? std::nullopt : std::optional{wire::Block{}};
}

bool CacheAgent::write(Hpa line, const wire::Block& block) {
  memory_.write(line, block);
  return false;
}

void CacheAgent::violation(Agent from, const Rule& rule, const std::string& detail) {
  ports_[places_[from].port].violation(rule, detail);
}

void CacheAgent::report(sim::Report& report) const {
  cpu_.report(report);
  const coherence::Home::Counters& counters = home_.counters();
  report.count("home.requests", counters.requests);
  report.count("home.snoops", counters.snoops);
  report.count("home.snoops_with_data", counters.forwarded, false);
  report.count("home.errors", counters.errors);
  if (pusher_) pusher_->report(report);
}

std::vector<std::string> CacheAgent::waiting_for() const {
  std::vector<std::string> waits = cpu_.waiting_for();
  if (home_.busy_lines() == 0) return waits;
  waits.push_back(
      fmt::format("{} lines at its home agent wait, for {} snoops and {} CXL.mem requests among others",
                  home_.busy_lines(), home_.snoops_in_flight(), memory_.in_flight()));
  return waits;
}

}  // namespace flitlab::host
