#include "fabric/load/limit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fabric/load/suspects.h"
#include "fabric/system.h"

namespace flitlab::fabric::load {
namespace {

using Limit = Results::Limit;

/// A place where this share of the requests in flight wait is named even if it is not saturated.
constexpr double kHeld = 0.25;

bool alike(const Suspect& a, const Suspect& b) {
  return a.limit.kind == b.limit.kind && a.limit.direction == b.limit.direction;
}

std::string_view noun(const Limit& limit, std::ptrdiff_t count) {
  if (limit.direction) return count == 1 ? "link" : "links";
  return count == 1 ? "device" : "devices";
}

std::optional<Limit> most_saturated(const std::vector<Suspect>& suspects) {
  const auto worst = std::ranges::max_element(
      suspects, {}, [](const Suspect& suspect) { return std::pair{suspect.saturated, suspect.pressure}; });
  if (worst == suspects.end() || !worst->saturated) return std::nullopt;
  Limit limit = worst->limit;
  const auto others =
      std::ranges::count_if(suspects,
                            [&](const Suspect& other) { return other.saturated && alike(other, *worst); }) -
      1;
  if (others > 0) {
    limit.message += fmt::format(", and {} more {} {} saturated in the same way", others, noun(limit, others),
                                 others == 1 ? "is" : "are");
  }
  return limit;
}

/// Interleaving spreads one cause over many like parts, so those count together.
std::optional<Limit> most_waited_for(const std::vector<Suspect>& suspects) {
  const Suspect* worst = nullptr;
  double most = 0;
  for (const Suspect& suspect : suspects) {
    double held = 0;
    for (const Suspect& other : suspects) held += alike(other, suspect) ? other.held : 0;
    if (held < kHeld || (worst != nullptr && std::pair{held, suspect.held} <= std::pair{most, worst->held}))
      continue;
    worst = &suspect;
    most = held;
  }
  if (worst == nullptr) return std::nullopt;
  Limit limit = worst->limit;
  limit.message +=
      fmt::format(": about {:.0f}% of the requests in flight wait for that{}", 100 * std::min(most, 1.0),
                  most > 1.1 * worst->held ? ", here or at like places" : "");
  return limit;
}

/// The longest that a request takes, stalls apart.
Duration usual_latency(const sim::Histogram& latencies) {
  return std::min(latencies.max(), 2 * latencies.percentile(500));
}

/// Judges one source.
class Judge {
 public:
  Judge(const System& system, std::size_t traffic)
      : system_{system},
        traffic_{traffic},
        described_{system.description.traffic[traffic]},
        config_{described_.config},
        stats_{system.stats[traffic]},
        span_{stats_.last_completion - stats_.first_request},
        completed_{static_cast<double>(stats_.reads.count() + stats_.writes.count())},
        in_flight_{in_flight(system, traffic, span_)},
        latency_ns_{completed_ > 0 ? in_flight_ * nanoseconds(span_) / completed_ : 0} {}

  [[nodiscard]] std::optional<Limit> limit(const Load& load, std::span<const Route> routes) const {
    if (completed_ == 0) return std::nullopt;
    if (kept_pace(Duration{})) return offered();
    std::vector<Suspect> suspects = suspects_of(routes[traffic_], load, routes);
    if (std::optional<Limit> limit = most_saturated(suspects)) return limit;
    if (const std::optional<Route> shared = blocking_routes(load, routes)) {
      suspects = suspects_of(*shared, load, routes);
      if (std::optional<Limit> limit = most_saturated(suspects)) return limit;
    }
    if (in_flight_ < kFull * config_.outstanding &&
        kept_pace(std::max(usual_latency(stats_.reads), usual_latency(stats_.writes))))
      return offered();
    suspects.push_back({.limit = own(Limit::Kind::kSameLine, "asks for lines that are still in use"),
                        .held = latency_ns_ > 0 ? stats_.line_wait_ns / (latency_ns_ * completed_) : 0});
    if (std::optional<Limit> limit = most_waited_for(suspects)) return limit;
    Limit limit = unhindered();
    if (share_waited() >= kHeld) limit.message += replays_on(routes[traffic_], load);
    return limit;
  }

 private:
  static constexpr double kFull = 0.75;  // Of `outstanding`, over a run that begins and ends empty.

  [[nodiscard]] Limit own(Limit::Kind kind, std::string_view predicate) const {
    return {.kind = kind,
            .where = described_.name,
            .message = fmt::format("traffic {} {}", described_.name, predicate)};
  }

  [[nodiscard]] bool is_timed_replay() const { return config_.trace && config_.trace->length; }

  /// It was done, but for `slack`, about when its last request fell due.
  [[nodiscard]] bool kept_pace(Duration slack) const {
    const auto before_last = static_cast<double>(stats_.answered() - 1);
    const double spacing_ns =
        config_.offered ? 1e9 * static_cast<double>(stats_.bytes) / *config_.offered : 0;
    double due_ns = is_timed_replay() ? nanoseconds(*config_.trace->length) : before_last * spacing_ns;
    if (config_.burst) {
      const std::uint64_t bursts = (stats_.answered() - 1) / *config_.burst;
      const auto in_last = static_cast<double>((stats_.answered() - 1) % *config_.burst);
      const Duration period = config_.burst_period + config_.burst_jitter;
      due_ns = std::max(due_ns, static_cast<double>(bursts) * nanoseconds(period) + in_last * spacing_ns);
      // The last burst takes its time too, and one that fits its period leaves the source idle.
      if (bursts > 0 && in_flight_ < kFull * config_.outstanding) due_ns += nanoseconds(period);
    }
    return due_ns > 0 && due_ns >= 0.98 * nanoseconds(span_ - slack);
  }

  [[nodiscard]] Limit offered() const {
    if (is_timed_replay()) return own(Limit::Kind::kOffered, "keeps to the times of its trace");
    if (!config_.burst)
      return own(Limit::Kind::kOffered,
                 fmt::format("gets the {:.4g} GB/s that it offers", *config_.offered / 1e9));
    return own(Limit::Kind::kOffered,
               fmt::format("gets all that it offers, in bursts of {}", *config_.burst));
  }

  /// The share of its latency that the fastest of its requests did without.
  [[nodiscard]] double share_waited() const {
    const auto least = [](const sim::Histogram& latencies) {
      return nanoseconds(latencies.percentile(0)) * static_cast<double>(latencies.count());
    };
    return latency_ns_ > 0 ? 1 - (least(stats_.reads) + least(stats_.writes)) / (latency_ns_ * completed_)
                           : 0;
  }

  /// What waits in a shared queue may all be another source's.
  [[nodiscard]] std::vector<Suspect> suspects_of(const Route& route, const Load& load,
                                                 std::span<const Route> routes) const {
    std::vector<Suspect> suspects = suspects_on(route, system_, load, routes);
    if (share_waited() >= kHeld) return suspects;
    std::erase_if(suspects, [](const Suspect& suspect) {
      // These two can delay every request alike.
      if (suspect.limit.kind == Limit::Kind::kTranslation || suspect.limit.kind == Limit::Kind::kInactiveLink)
        return false;
      return !suspect.saturated || suspect.limit.kind == Limit::Kind::kQos;
    });
    return suspects;
  }

  /// If it stands in a queue that has backed up: its route with those of all that share the link.
  [[nodiscard]] std::optional<Route> blocking_routes(const Load& load, std::span<const Route> routes) const {
    const Route& mine = routes[traffic_];
    std::optional<Route> shared;
    for (const std::size_t link : mine.links) {
      bool backed_up = false;
      for (std::size_t way = 0; way < 2; ++way) {
        for (std::size_t queue = 0; queue < kQueues; ++queue) {
          backed_up |= mine.queues[way][queue] &&
                       load.ports[2 * link + way].waits[queue][Load::kBackpressure].share >= kHeld;
        }
      }
      if (!backed_up) continue;
      if (!shared) shared = mine;
      for (const Route& other : routes) {
        if (other.crosses(link)) shared->add(other);
      }
    }
    return shared;
  }

  /// A request that waits for a replay has left its queue, so no sample sees it.
  [[nodiscard]] std::string replays_on(const Route& route, const Load& load) const {
    const auto replays = [&](std::size_t link) {
      return load.ports[2 * link].replays + load.ports[2 * link + 1].replays;
    };
    const auto worst = std::ranges::max_element(route.links, {}, replays);
    if (worst == route.links.end() || replays(*worst) == 0) return "";
    return fmt::format("; link {} had {} replay{}", system_.description.links[*worst].name, replays(*worst),
                       replays(*worst) == 1 ? "" : "s");
  }

  /// Nothing in the fabric stands out.
  [[nodiscard]] Limit unhindered() const {
    if (stats_.done() && stats_.answered() <= 2 * std::uint64_t{config_.outstanding}) {
      return own(Limit::Kind::kRequests,
                 fmt::format("makes too few requests to keep anything busy: {}", stats_.answered()));
    }
    if (in_flight_ < kFull * config_.outstanding) {
      return own(
          Limit::Kind::kOther,
          fmt::format("has only {:.3g} of its {} outstanding requests in flight on average, and no link "
                      "or memory on its way is saturated",
                      in_flight_, config_.outstanding));
    }
    const std::string window =
        fmt::format("may have {} request{} outstanding, and each takes {:.0f} ns", config_.outstanding,
                    config_.outstanding == 1 ? "" : "s", latency_ns_);
    if (described_.protocol == traffic::Protocol::kMem) return own(Limit::Kind::kOutstanding, window);
    return own(
        Limit::Kind::kOther,
        window + ", in latency or in waits inside caches, DMA engines or switches: no link is saturated");
  }

  const System& system_;
  std::size_t traffic_;
  const Description::Traffic& described_;
  const traffic::Config& config_;
  const traffic::Stats& stats_;
  Duration span_;
  double completed_;
  double in_flight_;
  double latency_ns_;
};

}  // namespace

std::optional<Limit> limit_of(const System& system, std::size_t traffic, const Load& load,
                              std::span<const Route> routes) {
  return Judge{system, traffic}.limit(load, routes);
}

}  // namespace flitlab::fabric::load
