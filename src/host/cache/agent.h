#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "coherence/home.h"
#include "coherence/processor.h"
#include "host/cache/config.h"
#include "host/cache/memory.h"
#include "host/cache/pusher.h"
#include "link/ports.h"

namespace flitlab::host {

/// A host's CXL.cache side: the home agent, the memory behind it, and the CPU, whose cache is one more agent.
class CacheAgent final : private coherence::Home::Client {
 public:
  CacheAgent(sim::Scheduler& scheduler, const CacheConfig& config, const link::Ports& ports,
             const RootComplex& root_complex, coherence::Checker& checker);

  [[nodiscard]] coherence::Processor& cpu() { return cpu_; }
  [[nodiscard]] HomeMemory& memory() { return memory_; }
  /// Null without `tagged_writeback`.
  [[nodiscard]] Pusher* pusher() { return pusher_ ? &*pusher_ : nullptr; }
  /// What the home calls a cache.
  coherence::Agent agent_of(std::size_t port, unsigned cache_id);

  void handle_message(std::size_t port, const wire::Message& message);

  void report(sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  static constexpr coherence::Agent kCpu = 0;

  struct Place {
    std::size_t port = 0;
    unsigned cache_id = 0;

    bool operator==(const Place&) const = default;
  };
  struct Arrival {
    coherence::Agent from = 0;
    wire::Message message;
  };

  void dispatch(const Arrival& arrival);

  void send(coherence::Agent to, const wire::Message& message) override;
  std::optional<wire::Block> acquire(Hpa line, wire::Snoop snoop, bool reads) override;
  bool write(Hpa line, const wire::Block& block) override;
  void on_recalled(const coherence::Home::Recall& recall, const wire::Block& block) override;
  void violation(coherence::Agent from, const Rule& rule, const std::string& detail) override;

  Duration latency_;
  const link::Ports& ports_;
  std::vector<Place> places_{1};  // By agent. What the CPU sees is reported at the first port.
  coherence::Home home_;
  HomeMemory memory_;
  coherence::Stage<Arrival> arrivals_;
  coherence::Processor cpu_;
  std::optional<Pusher> pusher_;
};

}  // namespace flitlab::host
