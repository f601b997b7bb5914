#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/ring.h"
#include "link/ports.h"
#include "sim/delay_line.h"
#include "switch/config.h"

namespace flitlab::sw {

/// Carries CXL.mem messages across the switch, each channel in order (CXL 2.0 §7.3.3).
///
/// A message keeps its receive buffer until it is in the egress port's queue, so a full queue holds back
/// the sender by credits. Inputs that wait for one queue take turns.
class MemPipeline {
 public:
  MemPipeline(sim::Scheduler& scheduler, const Config& config, const link::Ports& ports);

  /// `message` leaves by `egress`, and then frees a buffer of `channel` at `ingress`.
  void push(std::size_t ingress, wire::Channel channel, std::size_t egress, const wire::Message& message) {
    Transit& transit = stages_.push(stages_.now() + latency_);
    transit.message = message;
    transit.ingress = static_cast<std::uint16_t>(ingress);
    transit.egress = static_cast<std::uint16_t>(egress);
    transit.buffer = channel;
    transit.link_ups = sides_[ingress].link_ups;
  }

  void handle_room(std::size_t egress);
  void handle_link_down(std::size_t port);

  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct Transit {
    wire::Message message;
    std::uint16_t ingress = 0;
    std::uint16_t egress = 0;
    wire::Channel buffer{};
    std::uint32_t link_ups = 0;  // Of the ingress port when it came, to tell if its buffer is still there.
  };
  using Input = Ring<Transit>;
  struct Side {
    std::array<Input, 2> blocked;  // From this port: without data, and with.
    Ring<Input*> turns;            // Blocked inputs whose first message is for this port.
    std::uint32_t link_ups = 0;
  };

  void on_stage_done();
  bool try_to_leave(const Transit& transit);
  void wait_turn(Input& input);

  Duration latency_;
  std::size_t egress_queue_;
  const link::Ports& ports_;
  std::vector<Side> sides_;
  sim::DelayLine<Transit> stages_;
};

}  // namespace flitlab::sw
