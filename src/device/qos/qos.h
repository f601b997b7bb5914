#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/ring.h"
#include "device/media.h"
#include "device/qos/arbiter.h"
#include "device/qos/load_meter.h"
#include "device/qos/settings.h"
#include "link/port.h"
#include "sim/scheduler.h"

namespace flitlab::device {

/// Stands between an MLD's port and its media while QoS is in use. It gives each logical device a queue of
/// its own, shares the media among them, and puts DevLoad in their responses.
class Qos {
 public:
  /// Hands a request to the media.
  using Start = std::function<void(const wire::Message&)>;

  /// `queue` is the most requests that the device works on at once.
  Qos(sim::Scheduler& scheduler, link::Port& port, const Media& media, std::size_t lds, unsigned queue,
      Start start);

  /// It begins afresh, and the media still have so many requests of each logical device.
  void take_over(std::vector<std::size_t> at_media);
  void configure(const QosSettings& settings);

  /// The request still holds its receive buffer.
  void handle_request(std::size_t ld, const wire::Message& request);
  /// Just before the response is sent.
  void handle_response(std::size_t ld, wire::Message& response);
  void handle_room();
  void handle_link_down();
  /// Hands all that the logical device has waiting to the media, out of turn.
  void flush(std::size_t ld);

  [[nodiscard]] std::size_t waiting() const { return waiting_; }
  /// Backpressure Average Percentage.
  [[nodiscard]] unsigned backpressure() const;

 private:
  void dispatch();
  void start_first(std::size_t ld);
  [[nodiscard]] std::size_t egress_queue() const;
  [[nodiscard]] DevLoad total_load() const;

  [[nodiscard]] std::int64_t sample_number() const;
  [[nodiscard]] bool is_backpressured() const;
  void resume_sampling();
  void on_sample();

  link::Port& port_;
  const Media& media_;
  Start start_;
  std::size_t window_;  // The most requests at the media and responses at the port.
  QosSettings settings_;

  std::vector<Ring<wire::Message>> queues_;
  QosArbiter::Backlog backlog_ = 0;
  std::size_t waiting_ = 0;
  std::size_t at_media_ = 0;
  std::vector<std::size_t> unseen_;  // Those from before take_over(), by logical device.
  QosArbiter arbiter_;
  LoadMeter loads_;
  BackpressureMeter backpressure_;

  sim::Timer dispatch_timer_;
  sim::Timer sample_timer_;
};

}  // namespace flitlab::device
