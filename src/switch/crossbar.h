#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/ring.h"
#include "link/ports.h"
#include "sim/delay_line.h"

namespace flitlab::sw {

/// Carries the messages of one protocol between physical ports, each channel in order (CXL 2.0 §7.3.3).
///
/// A message keeps its receive buffer until it is in the egress port's queue, so a full queue holds back
/// the sender by credits. Inputs that wait for one queue take turns, each as long as its weight.
class Crossbar {
 public:
  Crossbar(sim::Scheduler& scheduler, const link::Ports& ports, Duration latency, unsigned egress_queue);

  void set_weight(std::size_t ingress, unsigned weight) { sides_[ingress].weight = weight; }
  /// Several hosts share that port. So that none can hold up another, what has to wait does so in a buffer of
  /// its egress port, which the host's own requests bound.
  void set_shared(std::size_t ingress) { sides_[ingress].shared = true; }

  /// The message, to be filled in. It leaves by `egress`, and then frees a buffer of `channel` at `ingress`.
  [[gnu::always_inline]] wire::Message& push(std::size_t ingress, wire::Channel channel, std::size_t egress) {
    Transit& transit = stages_.push(stages_.now() + latency_);
    transit.ingress = static_cast<std::uint16_t>(ingress);
    transit.egress = static_cast<std::uint16_t>(egress);
    transit.buffer = channel;
    transit.released = false;
    transit.link_ups = sides_[ingress].link_ups;
    return transit.message;
  }

  void handle_room(std::size_t egress);
  /// What waits for that port is dropped, as is what comes while it is down.
  void handle_link_down(std::size_t port);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct Transit {
    wire::Message message;
    std::uint16_t ingress = 0;
    std::uint16_t egress = 0;
    wire::Channel buffer{};
    bool released = false;
    std::uint32_t link_ups = 0;  // Of the ingress port when it came, to tell if its buffer is still there.
  };
  struct Input : Ring<Transit> {
    unsigned sent_in_turn = 0;
  };
  struct Side {
    std::uint32_t link_ups = 0;
    unsigned weight = 1;
    bool shared = false;
    std::array<Input, wire::kCreditClasses> blocked;  // From this port.
    std::array<Input, wire::kCreditClasses> held;     // For this port, from shared ones.
    Ring<Input*> turns;                               // Blocked inputs whose first message is for this port.
  };

  void on_stage_done();
  bool try_to_leave(const Transit& transit);
  void release(const Transit& transit);
  void leave_or_wait(const Transit& transit);
  void wait_turn(Input& input);

  Duration latency_;
  std::size_t egress_queue_;
  const link::Ports& ports_;
  std::vector<Side> sides_;
  std::size_t blocked_inputs_ = 0;
  sim::DelayLine<Transit> stages_;
};

}  // namespace flitlab::sw
