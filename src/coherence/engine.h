#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/ring.h"
#include "coherence/cache.h"
#include "coherence/home.h"
#include "coherence/snoop_filter.h"

namespace flitlab::coherence {

/// A switch's coherency engine when it snoops by itself: one caching agent to the host, and a home to the
/// caches below. Its filter holds every line that those hold, with its data, since a caching agent may not
/// read what it holds already (CXL 2.0 §3.2.5.14).
///
/// A request from below first gets the line from the host, and only then queues at the home. A snoop from the
/// host queues there too, and so never waits for anything that waits for the host.
class Engine final : private Cache::Client, private Home::Client {
 public:
  struct Config {
    std::size_t entries = 0;
    unsigned ways = 0;
    bool keeps_owned = false;  ///< MOESI: a dirty line may be shared below.
    PlantedBug bug = PlantedBug::kNone;
  };
  struct Hooks {
    std::function<void(const wire::Message&)> send_up;
    std::function<void(Agent, const wire::Message&)> send_down;
    /// None: the host broke it.
    std::function<void(std::optional<Agent>, const Rule&, const std::string&)> violation;
  };

  Engine(const Config& config, Hooks hooks);

  /// `from` matters to a D2H request only.
  void handle(Agent from, const wire::Message& message);

  // These two are for an engine with nothing under way. The second is for a new one.
  [[nodiscard]] std::vector<TrackedLine> save() const;
  void load(std::span<const TrackedLine> lines);

  [[nodiscard]] bool idle() const { return requests_to_host() + home_.busy_lines() == 0; }
  [[nodiscard]] std::size_t snoops_in_flight() const { return home_.snoops_in_flight(); }
  [[nodiscard]] std::size_t requests_to_host() const { return cache_.requests_in_flight(); }
  [[nodiscard]] std::uint64_t snoops() const { return home_.counters().snoops; }
  /// Times that a cache got a Shared copy of a line that stayed dirty in the engine.
  [[nodiscard]] std::uint64_t owned_grants() const { return owned_grants_; }
  [[nodiscard]] FilterCounters counters() const { return {lookups_, hits_, cache_.counters().evictions}; }

 private:
  struct Request {
    Agent from = 0;
    wire::D2hReq opcode{};
    Hpa line{};
    unsigned cqid = 0;
  };

  void fetch(const Request& request);
  Request take(unsigned token);
  void catch_up();

  void send(const wire::Message& message, Hpa /*line*/) override { hooks_.send_up(message); }
  void on_line(unsigned token, Copy& copy) override;
  wire::Block on_pull(unsigned token) override;
  void on_done(unsigned token, bool ok) override;
  bool recall(Hpa line, wire::Snoop snoop) override;
  void violation(const Rule& rule, const std::string& detail) override { hooks_.violation({}, rule, detail); }

  void send(Agent to, const wire::Message& message) override { hooks_.send_down(to, message); }
  std::optional<wire::Block> acquire(Hpa line, wire::Snoop snoop, bool reads) override;
  bool write(Hpa line, const wire::Block& block) override;
  void on_recalled(const Home::Recall& recall, const wire::Block& /*block*/) override {
    recalled_.push(recall.line);
  }
  bool may_share(Agent to, Hpa line, unsigned cqid) override;
  void violation(Agent from, const Rule& rule, const std::string& detail) override {
    hooks_.violation(from, rule, detail);
  }
  Copy& held(Hpa line);

  Hooks hooks_;
  bool keeps_owned_;
  Cache cache_;
  Home home_;
  Pool<Request> fetching_;
  Ring<Hpa> recalled_;
  Ring<Request> put_off_;  // Until their line has been written back.
  std::uint64_t lookups_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t owned_grants_ = 0;
};

}  // namespace flitlab::coherence
