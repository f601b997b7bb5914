#include "switch/cache/pipeline.h"

#include <fmt/core.h>

#include "base/rules/cache.h"

namespace flitlab::sw {

using coherence::Agent;
using wire::Message;

CachePipeline::CachePipeline(link::Context context, const Config& config, VcsPorts& ports, IoRouter& router,
                             Crossbar& crossbar)
    : scheduler_{context.scheduler},
      config_{config.cache},
      ports_{ports},
      router_{router},
      crossbar_{crossbar},
      routes_{ports, router},
      link_downs_(ports.size()) {}

void CachePipeline::start() {
  if (lookups_) return;
  lookups_.emplace(scheduler_, [this](const Arrival& arrival) { on_looked_up(arrival); });
  if (config_.coherency == Coherency::kSwitch) {
    start_engine();
    return;
  }
  coherence::SnoopFilter& filter = filter_.emplace(config_.filter_entries, config_.filter_ways);
  if (config_.tagged_writeback)
    tags_.emplace(scheduler_, ports_, router_, routes_, filter,
                  [this] { return config_.latency + time_lookup(); });
}

/// The host knows the engine by the first CacheID that it gave to a cache below.
void CachePipeline::start_engine() {
  const auto send_up = [this, id = routes_.first()](const Message& message) {
    if (routes_.down(id)) send(kUpstream, message.channel == wire::Channel::kD2hReq ? id : 0, message);
  };
  const auto send_down = [this](Agent to, const Message& message) {
    if (const auto hop = routes_.down(to)) send(hop->vppb, hop->cache_id, message);
  };
  const auto violation = [this](std::optional<Agent> from, const Rule& rule, const std::string& detail) {
    const auto hop = from ? routes_.down(*from) : std::nullopt;
    ports_[hop ? hop->vppb : kUpstream].port->violation(rule, detail);
  };
  engine_.emplace(coherence::Engine::Config{config_.filter_entries, config_.filter_ways,
                                            config_.protocol == FilterProtocol::kMoesi, config_.bug},
                  coherence::Engine::Hooks{send_up, send_down, violation});
}

void CachePipeline::connect_tag_bus(unsigned vppb_number, coherence::TagBus& bus) {
  const std::optional<std::size_t> vppb = ports_.numbered(vppb_number);
  ensure(tags_ && vppb, "a Tag Bus starts at a port of a switch that has the option");
  if (tags_ && vppb) tags_->connect(*vppb, bus);
}

Duration CachePipeline::time_lookup() {
  const std::size_t snoops = (engine_ ? engine_->snoops_in_flight() : 0) +
                             (filter_ ? filter_->snoops_in_flight() : 0) +
                             (tags_ ? tags_->snoops_in_flight() : 0);
  if (snoops <= config_.busy_snoops) return config_.lookup;
  ++busy_lookups_;
  return config_.busy_lookup;
}

/// Only requests are looked up, so a GO may pass a snoop here, and a snoop never a GO.
void CachePipeline::handle_message(std::size_t port, const Message& message) {
  if (!lookups_) {
    ports_[port].port->refuse(message);
    return;
  }
  ++messages_;
  Arrival arrival{port, link_downs_[port], message};
  if (port != kUpstream) {
    if (tags_ && tags_->handle_snoop_response(port, message)) {
      ports_[port].port->release(message.channel);
      return;
    }
    const std::optional<unsigned> id = routes_.up(port, cache_id(message));
    if (!id) {
      drop(port, message);
      return;
    }
    if (engine_ || message.channel == wire::Channel::kD2hReq) arrival.message.set(wire::kCacheId, *id);
  }
  const bool is_request = credit_class(message.channel) == wire::kCacheReq;
  const Duration lookup = is_request ? time_lookup() : Duration{};
  if (engine_ || is_request) ++looking_up_;
  if (message.channel == wire::Channel::kD2hReq) ++requests_looking_up_;
  if (engine_) {
    lookups_->push(config_.latency + lookup, arrival);
    return;
  }
  follow(arrival);
  is_request ? lookups_->push(lookup, arrival) : cross(arrival);
}

void CachePipeline::follow(const Arrival& arrival) {
  if (const auto finding = filter_ ? filter_->follow(arrival.message) : std::nullopt)
    ports_[arrival.port].port->violation(*finding->rule, finding->detail);
}

void CachePipeline::on_looked_up(const Arrival& arrival) {
  --looking_up_;
  if (arrival.message.channel == wire::Channel::kD2hReq) --requests_looking_up_;
  if (arrival.link_downs != link_downs_[arrival.port] || ports_[arrival.port].port == nullptr) return;
  if (!engine_) {
    cross(arrival);
    return;
  }
  ports_[arrival.port].port->release(arrival.message.channel);
  engine_->handle(cache_id(arrival.message), arrival.message);
}

void CachePipeline::cross(const Arrival& arrival) {
  const Message& message = arrival.message;
  const std::size_t ingress = ports_[arrival.port].index;
  if (arrival.port != kUpstream) {
    crossbar_.push(ingress, message.channel, ports_[kUpstream].index) = message;
  } else if (const std::optional<CacheRoutes::Hop> hop = routes_.down(cache_id(message))) {
    (crossbar_.push(ingress, message.channel, ports_[hop->vppb].index) = message)
        .set(wire::kCacheId, hop->cache_id);
  } else {
    drop(kUpstream, message);
  }
}

void CachePipeline::drop(std::size_t port, const Message& message) {
  ports_[port].port->violation(rules::kCacheRoute,
                               fmt::format("{} and CacheID {}", describe_cache(message), cache_id(message)));
  ports_[port].port->release(message.channel);
}

void CachePipeline::send(std::size_t port, unsigned cache_id, Message message) {
  message.set(wire::kCacheId, cache_id);
  if (ports_.is_present(port)) ports_[port].port->send(message);
}

bool CachePipeline::serves_caches() const {
  return requests_looking_up_ + (engine_ ? engine_->requests_to_host() : 0) +
             (filter_ ? filter_->requests_in_flight() : 0) >
         0;
}

bool CachePipeline::busy() const {
  return looking_up_ > 0 || (engine_ && !engine_->idle()) || (tags_ && tags_->snoops_in_flight() > 0) ||
         (filter_ && filter_->requests_in_flight() + filter_->snoops_in_flight() > 0);
}

std::vector<coherence::TrackedLine> CachePipeline::save() {
  downs_at_save_ = link_downs_;
  return engine_ ? engine_->save() : filter_ ? filter_->save() : std::vector<coherence::TrackedLine>{};
}

void CachePipeline::restore(std::vector<coherence::TrackedLine> lines) {
  const auto was_reset = [this](std::size_t port) {
    return port >= downs_at_save_.size() || link_downs_[port] != downs_at_save_[port];
  };
  if (was_reset(kUpstream)) lines.clear();
  for (Agent cache = 0; cache <= wire::kCacheId.max(); ++cache) {
    if (const auto hop = routes_.down(cache); hop && !was_reset(hop->vppb)) continue;
    for (coherence::TrackedLine& tracked : lines) tracked.holders.set(cache, wire::Mesi::kInvalid);
  }
  if (filter_) filter_->load(lines);
  if (!engine_) return;
  earlier_ = filter_counters();
  start_engine();
  engine_->load(lines);
}

coherence::FilterCounters CachePipeline::filter_counters() const {
  const auto [lookups, hits, evictions] = engine_   ? engine_->counters()
                                          : filter_ ? filter_->counters()
                                                    : coherence::FilterCounters{};
  return {earlier_.lookups + lookups, earlier_.hits + hits, earlier_.evictions + evictions};
}

void CachePipeline::report(const std::string& prefix, sim::Report& report) const {
  if (config_.tagged_writeback) report.deviations.emplace_back(coherence::kTaggedWriteback);
  if (!lookups_) return;
  const auto [lookups, hits, evictions] = filter_counters();
  report.count(prefix + "messages", messages_, false);
  report.count(prefix + "snoop_filter.lookups", lookups);
  report.count(prefix + "snoop_filter.hits", hits, false);
  report.measure(prefix + "snoop_filter.hit_rate",
                 lookups == 0 ? 0 : static_cast<double>(hits) / static_cast<double>(lookups), lookups > 0);
  report.count(prefix + "snoop_filter.evictions", evictions);
  report.count(prefix + "snoop_filter.busy_lookups", busy_lookups_);
  if (engine_) {
    report.count(prefix + "snoops", engine_->snoops());
    report.count(prefix + "owned_grants", engine_->owned_grants());
  }
  if (tags_) tags_->report(prefix + "tagged_writeback.", report);
}

std::vector<std::string> CachePipeline::waiting_for() const {
  if (!engine_ || engine_->requests_to_host() + engine_->snoops_in_flight() == 0) return {};
  return {fmt::format("its coherency engine waits for the answers to {} requests and {} snoops",
                      engine_->requests_to_host(), engine_->snoops_in_flight())};
}

}  // namespace flitlab::sw
