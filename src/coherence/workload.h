#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "coherence/processor.h"
#include "traffic/cache.h"
#include "traffic/pacer.h"
#include "traffic/source.h"
#include "traffic/stats.h"

namespace flitlab::coherence {

/// A source of `protocol = "cache"` traffic: it makes operations as they fall due, and counts how they end.
class Workload final : private Issuer {
 public:
  struct Spec {
    const traffic::Config& config;
    const traffic::CacheConfig& cache;
    std::span<const traffic::Range> ranges;
    Random random;
  };

  /// It starts at once. `stats` must outlive it, and `submit` must not complete anything before it returns.
  Workload(sim::Scheduler& scheduler, const Spec& spec, traffic::Stats& stats,
           std::function<void(const Operation&)> submit);

 private:
  void issue();
  wire::D2hReq choose_opcode(bool write);
  void on_complete(const Operation& operation, const Outcome& outcome) override;

  traffic::CacheConfig config_;
  traffic::Source accesses_;
  traffic::Pacer pacer_;
  Random random_;
  unsigned room_;  // For more operations in flight.
  std::uint64_t writes_ = 0;
  traffic::Stats& stats_;
  std::function<void(const Operation&)> submit_;
  sim::Timer timer_;
};

}  // namespace flitlab::coherence
