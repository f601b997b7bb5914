#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ring.h"
#include "device/config.h"
#include "device/dram.h"
#include "device/io/agent.h"
#include "device/media.h"
#include "device/qos/qos.h"
#include "device/store.h"
#include "link/port.h"
#include "sim/delay_line.h"
#include "sim/report.h"

namespace flitlab::device {

/// Serves CXL.mem requests from the media, at the addresses that each logical device's decoders give.
class Memory {
 public:
  struct Served {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
  };

  /// A read or a write that the media have had, and that somebody else is to serve.
  struct Handed {
    wire::Message request;
    std::size_t ld = 0;
    Dpa line{};
    std::uint64_t link_downs = 0;  ///< So far. Nobody awaits its answer after the next.
  };

  Memory(sim::Scheduler& scheduler, const Config& config, link::Port& port, const IoAgent& io);

  void handle_request(const wire::Message& request);
  void handle_room();
  void handle_link_down();
  /// After the logical device's registers have been reset.
  void handle_reset(std::size_t ld);

  /// From now on `server` takes the place of the stores. It calls finish() once for each, but not from
  /// inside.
  void hand_over(std::function<void(const Handed&)> server) { server_ = std::move(server); }
  /// `cell` is what a read has found.
  void finish(const Handed& handed, const Store::Cell& cell);

  void set_qos(const QosSettings& settings);
  /// Backpressure Average Percentage.
  [[nodiscard]] unsigned backpressure() const { return qos_ != nullptr ? qos_->backpressure() : 0; }
  /// Requests that have not been handed to the media.
  [[nodiscard]] std::size_t waiting() const { return qos_ != nullptr ? qos_->waiting() : waiting_.size(); }
  [[nodiscard]] bool uses_qos() const { return qos_ != nullptr; }
  /// The most requests that it works on at once.
  [[nodiscard]] unsigned queue() const { return queue_; }
  /// By then the media will have done all that they have been given.
  [[nodiscard]] Duration time_to_drain() const;
  /// Accesses that the media have been given, and will not have started `ahead` from now.
  [[nodiscard]] std::size_t media_backlog(Duration ahead) const;
  /// They could not start another access `ahead` from now.
  [[nodiscard]] bool media_are_taken(Duration ahead) const;
  /// How long the media have been at work.
  [[nodiscard]] Duration media_time() const;

  // For the coherency engine of a Type 2 device.
  [[nodiscard]] std::optional<Dpa> decode(Hpa line) const { return io_.endpoint(0)->decode(line); }
  /// Takes a turn at the media, and tells how long it will be until that access is done.
  Duration book(bool write);

  /// Each logical device has its own, so none can see another's data.
  [[nodiscard]] Store& store(std::size_t ld = 0) { return lds_[ld].store; }
  [[nodiscard]] Served served() const;
  void report(sim::Report& report) const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct Share {
    Store store;
    Served served;
    std::size_t at_media = 0;  // Or at the server.
  };

  [[nodiscard]] std::size_t ld_of(const wire::Message& request) const;
  [[nodiscard]] bool has_room() const;
  void admit(const wire::Message& request);
  void start(const wire::Message& request);
  wire::Message serve(const Access& access);
  bool hands_over(const Access& access);
  void respond(const wire::Message& request, wire::Message& response);
  void answer(const Access& access);
  void on_media_done();

  sim::Scheduler& scheduler_;
  unsigned queue_;
  bool is_mld_;
  link::Port& port_;
  const IoAgent& io_;
  Media media_;
  Ring<wire::Message> waiting_;  // Still in their receive buffers.
  sim::DelayLine<Access> accesses_;
  std::unique_ptr<Dram> dram_;  // With `channels`, it takes the place of `media_` and `accesses_`.
  std::vector<Share> lds_;
  std::function<void(const Handed&)> server_;
  std::size_t at_media_ = 0;  // Of all the logical devices.
  std::uint64_t link_downs_ = 0;
  Qos* qos_ = nullptr;             // Null while QoS is at its defaults.
  std::unique_ptr<Qos> made_qos_;  // From its first use on, since it has timers.
};

}  // namespace flitlab::device
