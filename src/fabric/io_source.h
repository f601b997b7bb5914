#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "base/word_map.h"
#include "host/io/leases.h"
#include "link/io/dma_engine.h"
#include "link/io/memory.h"
#include "sim/scheduler.h"
#include "traffic/pacer.h"
#include "traffic/source.h"
#include "traffic/stats.h"

namespace flitlab::fabric {

/// Drives a DMA engine, and checks the data.
///
/// Nothing answers a posted write, so the source watches the target's memory, and a write is done when it
/// lands. Writes keep their order: one is lost if a later one lands, or if none does for as long as the
/// Completion Timeout. No request waits for another, so a read that passes a write is a data error.
class IoSource final : public io::DmaClient {
 public:
  struct Target {
    io::Memory* memory = nullptr;
    std::uint64_t base = 0;              ///< The address of that memory.
    traffic::Range range;                ///< The source's own part of it, by offset.
    std::shared_ptr<host::Lease> lease;  ///< Null for a host.
  };
  /// The source waits while a device at either end is away. Once one has gone, every further request fails.
  struct Origin {
    const regs::Function* function = nullptr;  ///< Null for a host, as is the lease.
    std::shared_ptr<host::Lease> lease;
  };

  IoSource(sim::Scheduler& scheduler, const traffic::Config& config, unsigned payload, io::DmaEngine& engine,
           Origin origin, Target target, Random random, traffic::Stats& stats);

 private:
  /// The versions of one payload's worth of memory. Version 0 is all zeros.
  struct Place {
    std::uint32_t issued = 0;
    std::uint32_t landed = 0;
    std::uint32_t missed = 0;  // A read did not see this one, which had therefore better be lost.
    std::uint32_t wiped = 0;   // The versions up to this one may have been lost in a reset of the target.
    bool lossy = false;
  };
  struct Request {
    std::uint64_t offset = 0;
    std::uint32_t version = 0;  // That a write brings, or the last that was issued ahead of a read.
    bool write = false;
    Instant made;
  };

  void on_done(std::size_t cookie, std::span<const std::uint8_t> data) override;
  void on_failed(std::size_t cookie) override;
  void on_landed(std::uint64_t offset, std::span<const std::uint8_t> data);
  void on_timer();
  void on_target_change();

  [[nodiscard]] bool either_end(host::Lease::State state) const;
  [[nodiscard]] bool may_issue() const;
  void issue();
  void check_read(const Request& read, std::span<const std::uint8_t> data);
  void lose_oldest_write();
  void retire(std::size_t cookie);

  [[nodiscard]] std::uint32_t dword(std::uint64_t offset, std::uint32_t version, std::size_t index) const;
  /// None if the data is no version of that place.
  [[nodiscard]] std::optional<std::uint32_t> version_of(std::uint64_t offset,
                                                        std::span<const std::uint8_t> data) const;

  io::DmaEngine& engine_;
  Origin origin_;
  Target target_;
  std::size_t dwords_;
  std::uint64_t key_;
  traffic::Source accesses_;
  traffic::Pacer pacer_;
  traffic::Stats& stats_;
  WordMap<Place> places_;
  std::vector<Request> requests_;  // By cookie.
  std::vector<std::size_t> free_;
  std::deque<std::size_t> writes_;  // That have left the engine and not landed, oldest first.
  Instant writes_lost_at_ = kNever;
  sim::Timer timer_;
};

}  // namespace flitlab::fabric
