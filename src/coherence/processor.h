#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "coherence/cache.h"
#include "coherence/checker.h"
#include "coherence/stage.h"
#include "sim/report.h"

namespace flitlab::coherence {

class Issuer;

/// A load or a store of a whole line, or a flush.
struct Operation {
  Hpa line{};
  wire::D2hReq opcode{};  ///< The request that a miss makes.
  bool write = false;
  bool poison = false;       ///< Of what it writes.
  Issuer* issuer = nullptr;  ///< Null: nobody waits for it.
  Instant made;
};

struct Outcome {
  bool failed = false;        ///< It got an error, or loaded poison.
  bool wrong_data = false;    ///< What it loaded or overwrote was not the latest value.
  std::uint64_t version = 0;  ///< That it loaded or stored.
};

class Issuer : public Pinned {
 public:
  /// It may submit more.
  virtual void on_complete(const Operation& operation, const Outcome& outcome) = 0;
};

/// A host's CPU or a device's accelerator: it loads and stores through a cache, and shows all it sees to the
/// checker.
class Processor final : private Cache::Client {
 public:
  struct Hooks {
    /// Must not call the processor back.
    std::function<void(const wire::Message&, Hpa)> send;
    std::function<void(const Rule&, const std::string&)> violation;
  };

  /// `checker` must outlive it.
  Processor(sim::Scheduler& scheduler, const CacheConfig& config, Checker& checker, Hooks hooks);

  /// Operations that are in flight together take effect in any order.
  void submit(Operation operation);
  void handle(const wire::Message& message) { cache_.handle(message); }
  /// A line that the host has pushed. False if the cache cannot take it now.
  bool offer(Hpa line, const wire::Block& block);

  void report(sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct InFlight {
    Operation operation;
    std::uint64_t version = 0;  // The latest when it began, or the one that it wrote.
  };

  void begin(const Operation& operation);
  void complete(unsigned token, const Outcome& outcome);

  void send(const wire::Message& message, Hpa line) override { hooks_.send(message, line); }
  void on_line(unsigned token, Copy& copy) override;
  wire::Block on_pull(unsigned token) override;
  void on_done(unsigned token, bool ok) override;
  void on_state(Hpa line, wire::Mesi from, wire::Mesi to) override;
  void violation(const Rule& rule, const std::string& detail) override { hooks_.violation(rule, detail); }

  Hooks hooks_;
  Duration latency_;
  Checker& checker_;
  Cache cache_;
  Pool<InFlight> in_flight_;
  Stage<Operation> lookups_;
};

}  // namespace flitlab::coherence
