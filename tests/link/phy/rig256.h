#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "link/phy/rig.h"
#include "wire/header256.h"

namespace flitlab::phy {

/// Sends numbered 256B flits on demand, and fails the test unless the partner's come once and in order.
class Streamer final : public Client {
 public:
  struct Arrival {
    Instant at;
    wire::Part256 part{};
  };
  struct Resize {
    Instant at;
    unsigned width = 0;
  };

  explicit Streamer(const sim::Scheduler& scheduler) : scheduler_{scheduler} {}

  void send(std::uint64_t flits);

  void on_l0(const Outcome& outcome) override;
  void on_recovery() override {}
  void on_link_down() override { sent = received = 0; }
  void on_flit(wire::Protocol protocol, const wire::Flit68& flit) override;
  Polled poll_flit(wire::Flit68& flit) override;
  void on_flit256(wire::Protocol protocol, const wire::Flit256& flit, wire::Part256 part) override;
  Polled256 poll_flit256(wire::Flit256& flit, Allowed allowed) override;
  void on_width(unsigned width) override { resizes.push_back({scheduler_.now(), width}); }

  Phy* phy = nullptr;
  wire::Protocol to_use = wire::Protocol::kCacheMem;
  std::uint64_t to_send = 0;
  std::deque<Polled256> script;  ///< How the next flits are to go out.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t refused = 0;  ///< Boundaries at which the retry buffer was full.
  std::vector<Instant> sent_at;
  std::vector<Arrival> arrivals;
  std::vector<std::uint8_t> dllps;  ///< The last byte of each DLLP payload received.
  std::vector<Resize> resizes;
  std::function<void()> after_flit;

 private:
  const sim::Scheduler& scheduler_;
  wire::Layout256 layout_ = wire::Layout256::kStandard;
  std::uint8_t next_dllp_ = 0;
  bool half_taken_ = false;
};

/// Both ends offer the same.
Board board256(const Offer& offer);

/// Two ports in Flit Mode, trained and at rest.
struct Rig256 {
  explicit Rig256(const Board& board);

  /// Until no timer is left.
  void settle();
  void run_for(Duration time) { scheduler.run_until(scheduler.now() + time); }
  /// Notes from now on the flits that the Downstream Port, or the other, builds.
  void watch(PortId port);
  void expect_all_delivered() const;

  sim::Scheduler scheduler;
  events::Stream events;
  Streamer host{scheduler};
  Streamer device{scheduler};
  Phy dsp;
  Phy usp;
  Channel channel;
  std::vector<events::Flit256Sent> flits;
  std::vector<wire::Header256> headers;
  std::vector<std::string> violations;
  std::uint64_t steps = 0;
};

}  // namespace flitlab::phy
