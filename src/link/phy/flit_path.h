#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "base/ids.h"
#include "base/ring.h"
#include "events/phy.h"
#include "link/phy/client.h"
#include "link/phy/flit_grid.h"
#include "sim/scheduler.h"
#include "wire/protocol_id.h"

namespace flitlab::phy {

/// The 68 bytes of one flit on the wire, and when the receiver will have them.
struct alignas(16) FlitInFlight {
  wire::Flit68 flit;
  wire::ProtocolId id{};
  Instant due;
};

/// Holds the flits on their way to a port, and hands each to the client when it is due.
class FlitReceiver {
 public:
  using OnBadId = std::function<void(wire::ProtocolIdVerdict::Action)>;

  FlitReceiver(sim::Scheduler& scheduler, Duration latency, Client& client, OnBadId on_bad_id);

  /// Where the next flit is written. It is on its way once launched.
  [[nodiscard]] FlitInFlight& slot() { return flits_.spare(); }
  [[gnu::always_inline]] void launch() {
    flits_.push_spare();
    if (flits_.size() == 1) timer_.set(flits_.front().due);
    flits_.prefetch_spare();
  }

  /// Flits that came while it was closed are handed over now: the partner may reach L0 first.
  void open(const Outcome& outcome);
  void close() { open_ = false; }
  /// Hands over at once the flits that have passed the pins, and closes.
  void drain();
  /// Forgets the flits of a data stream that has ended.
  void discard();

  [[nodiscard]] Duration latency() const { return latency_; }
  /// Since it was opened.
  [[nodiscard]] std::uint64_t received() const { return received_; }

 private:
  void receive();
  void deliver();
  void deliver_doubtful(const FlitInFlight& arrival);

  Ring<FlitInFlight> flits_;
  Client& client_;
  sim::Timer timer_;
  bool open_ = false;
  bool pcie_ = false;
  unsigned expected_ = 0;  // A bit for each Protocol but NULL.
  std::uint64_t received_ = 0;
  Duration latency_;
  OnBadId on_bad_id_;
};

/// Asks the client for a flit at each boundary while it has any, and is silent otherwise.
class FlitSender {
 public:
  /// Called for a flit that the channel has plans for.
  using Disturb = std::function<void(FlitInFlight&)>;

  FlitSender(sim::Scheduler& scheduler, const events::Topic<events::FlitSent>& topic, PortId id,
             Client& client);

  void connect(FlitReceiver& partner, Duration flight, Disturb disturb);
  void open(const FlitGrid& grid);
  void close();

  void request() {
    requested_ = true;
    if (due_) return;
    due_ = true;
    grid_.seek(timer_.now());
    timer_.set(grid_.next());
  }

  /// How many more flits pass before one is shown to `disturb`, which must set it anew.
  [[nodiscard]] std::uint64_t undisturbed() const { return undisturbed_; }
  void set_undisturbed(std::uint64_t flits) { undisturbed_ = flits; }
  [[nodiscard]] Duration busy() const { return busy_; }

 private:
  void send();

  bool due_ = true;         // The timer is set or firing, or the path is closed.
  bool requested_ = false;  // Catches a request made from inside poll_flit.
  bool open_ = false;
  sim::Timer timer_;
  FlitGrid grid_;
  Duration busy_{};
  Client& client_;
  FlitReceiver* partner_ = nullptr;
  Duration journey_{};  // From the start of a flit until the partner's client has it.
  std::uint64_t undisturbed_ = std::numeric_limits<std::uint64_t>::max();
  const events::Topic<events::FlitSent>& topic_;
  PortId id_;
  Duration flight_{};
  Disturb disturb_;
};

}  // namespace flitlab::phy
