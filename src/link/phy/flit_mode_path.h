#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/ring.h"
#include "events/stream.h"
#include "link/phy/client.h"
#include "link/phy/counters.h"
#include "link/phy/flit_grid.h"
#include "link/phy/flit_retry.h"
#include "sim/scheduler.h"
#include "wire/flit256.h"
#include "wire/header256.h"

namespace flitlab::phy {

/// One port's data path for 256B flits: flit_mode_send.cpp, flit_mode_receive.cpp and flit_mode_width.cpp.
///
/// A real port fills every idle boundary with a NOP flit. Here a NOP flit is built and sent only while it can
/// change what the partner does: in the handshake, around a Nak, and after a flit that did not get through.
/// One that brings no more than a newer Ack, and that the channel leaves alone, is passed as its number and
/// takes effect at its time with no timer. The others repeat the flit before, and are skipped.
class FlitModePath {
 public:
  /// What the path needs of the LTSSM and the registers. Neither may call the client.
  struct Hooks {
    std::function<void(std::string_view cause)> request_recovery;
    std::function<void()> log_even_half_failed;
  };
  /// Called for a flit that the channel has plans for.
  using Disturb = std::function<void(wire::Flit256&, unsigned width)>;

  FlitModePath(sim::Scheduler& scheduler, events::Stream& events, PortId id, Role role, const Offer& offer,
               Duration rx_latency, Client& client, Hooks hooks);

  void connect(FlitModePath& partner, Duration flight, Disturb disturb);
  /// The data stream began at `origin`. Unless the link has been down, the retry buffer is as it was left.
  void open(const Outcome& outcome, wire::Framing framing, Instant origin, bool was_down);
  void close();
  /// Hands over at once the flits that have begun to pass the pins, and closes.
  void drain();
  /// Forgets the flits of a data stream that has ended.
  void discard();

  /// The partner is not ours, so a flit may be lost where the channel does not see it.
  void face_stranger() { faces_stranger_ = true; }
  /// From a partner that is not ours: a flit that begins to pass the pins at `start`.
  void handle_flit(const wire::Flit256& flit, Instant start, Duration period);

  void request() {
    requested_ = true;
    wake();
  }
  void request_width(unsigned width);

  [[nodiscard]] unsigned width() const { return width_; }
  [[nodiscard]] Counters counters() const;
  /// With payload flits and their replays.
  [[nodiscard]] Duration busy() const { return busy_; }
  [[nodiscard]] bool retry_buffer_full() const { return !retry_.has_room(); }
  /// Payload flits, since it was opened.
  [[nodiscard]] std::uint64_t accepted() const { return accepted_; }
  /// How many more flits pass before one is shown to `disturb`, which must set it anew.
  [[nodiscard]] std::uint64_t undisturbed() const { return undisturbed_; }
  void set_undisturbed(std::uint64_t flits) { undisturbed_ = flits; }

 private:
  struct Arrival {
    wire::Flit256 flit;
    Instant start;  ///< When its first byte has passed the receiver's pipeline.
    Duration period{};
  };
  /// A NOP flit with nothing but an Ack.
  struct BareAck {
    Instant start;
    Instant due;
    std::uint16_t number = 0;  ///< 0: another flit has taken its place.
  };
  /// How far the first arrival has come.
  enum class Stage : std::uint8_t { kEvenCrc, kOddCrc, kFec };
  /// What a port sees on the lanes of its partner.
  struct LaneChange {
    Instant at;
    unsigned width = 0;
    bool done = false;  ///< False: idle lanes have begun to train.
  };

  void wake() {
    if (due_) return;
    due_ = true;
    grid_.seek(send_timer_.now());
    send_timer_.set(grid_.next());
  }
  void send();
  void fill_boundary();
  bool send_from_client(wire::Flit256& flit, bool io_allowed);
  void launch(wire::Header256 header, bool is_io, Client::Spoil spoil);
  void acknowledge();
  bool send_bare_ack();
  [[nodiscard]] Duration bare_ack_time() const;
  [[nodiscard]] BareAck* bare_ack_here();
  [[nodiscard]] bool at_rest() const {
    return told_ != 0 && nops_owed_ == 0 && retry_.at_rest() &&
           (!faces_stranger_ || retry_.unacknowledged() == 0);
  }

  [[nodiscard]] Instant arrival_due() const;
  void receive();
  void advance_arrival();
  void try_even_half(const Arrival& arrival);
  void enter_fec_path();
  void finish_with_fec(Arrival& arrival);
  void finish(const Arrival& arrival, bool valid);
  void hand_over(const Arrival& arrival, const wire::Header256& header, Acknowledger::Verdict verdict);
  Acknowledger::Verdict take_header(const wire::Header256& header, Instant at);
  void take_bare_acks();
  void violation(const Rule& rule, const std::string& detail);

  void change_width();
  void begin_width(unsigned width);
  void see(const LaneChange& change);
  void show_partner(bool done);
  void schedule_width();
  [[nodiscard]] bool resized() const {
    return resizing_ && width_ == target_width_ && partner_width_ == width_;
  }

  sim::Timer send_timer_;
  sim::Timer receive_timer_;
  sim::Timer width_timer_;
  Client& client_;
  events::Stream& events_;
  PortId id_;
  Role role_;
  Offer offer_;
  Duration latency_;
  Hooks hooks_;
  FlitModePath* partner_ = nullptr;
  Duration flight_{};
  Duration journey_{};  // From these pins through the partner's pipeline.
  Disturb disturb_;
  std::uint64_t undisturbed_ = std::numeric_limits<std::uint64_t>::max();

  bool open_ = false;
  bool faces_stranger_ = false;
  Outcome outcome_;
  wire::Framing framing_;
  wire::Layout256 layout_ = wire::Layout256::kStandard;
  FlitRetry retry_;
  Counters counters_;
  Duration busy_{};

  FlitGrid grid_;
  bool due_ = true;         // The send timer is set or firing, or the path is closed.
  bool requested_ = false;  // The client may have a flit.
  std::uint16_t told_ = 0;  // The Ack in the last flit, if it has one and gets through. Otherwise 0.
  unsigned nops_owed_ = 0;  // To a hint.
  Instant after_last_;      // The boundary that follows the last flit built.
  Instant io_barred_at_;    // The end of the last CXL.io flit, under the throttle.

  Ring<Arrival> arrivals_;  // The partner writes into the spare one.
  Ring<BareAck> bare_acks_;
  Stage stage_ = Stage::kFec;
  bool on_fec_path_ = false;     // A latency-optimized receiver has left its fast path.
  Instant busy_until_;           // The end of the last arrival that could not be dropped.
  bool even_half_used_ = false;  // Of the flit that is expected next.
  Instant even_half_used_at_;    // The start of the arrival that it was taken from.
  std::uint64_t accepted_ = 0;

  unsigned width_ = 0;
  unsigned partner_width_ = 0;
  unsigned target_width_ = 0;
  bool resizing_ = false;  // The client is owed on_width().
  Instant switch_at_ = kNever;
  Ring<LaneChange> lane_changes_;
};

}  // namespace flitlab::phy
