#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "events/stream.h"
#include "link/arbmux/driver.h"
#include "link/cachemem/link_layer.h"
#include "link/cachemem/link_layer256.h"
#include "link/cachemem/registers.h"
#include "link/config.h"
#include "link/io/client.h"
#include "link/io/data_link.h"
#include "link/io/data_link256.h"
#include "link/phy/client.h"
#include "link/phy/phy.h"
#include "link/port_owner.h"
#include "regs/port_registers.h"
#include "sim/scheduler.h"

namespace flitlab::external {
class Splice;
class Pins;
}  // namespace flitlab::external

namespace flitlab::link {

/// What every part of one system shares.
struct Context {
  sim::Scheduler& scheduler;
  events::Stream& events;
};

struct PortSpec {
  PortId id{};
  phy::Role role = phy::Role::kRootPort;
  unsigned number = 0;
  phy::Offer offer;
  Config config;
  Duration
      round_trip{};  ///< Through the channel and both ports. Timers that wait for the partner allow for it.
};

/// One end of a link. It stacks the two link layers on the ARB/MUX and the physical layer, and gives them
/// time.
class Port final : public regs::PortRegisters, private phy::Client, private arbmux::Driver::Layers {
  /// The link layers of each flit mode.
  struct Layers68 {
    io::DataLink io;
    cachemem::LinkLayer cachemem;
  };
  struct Layers256 {
    io::DataLink256 io;
    cachemem::LinkLayer256 cachemem;
  };

  /// Calls `act` with the layers in use.
  template <typename Act>
  [[gnu::always_inline]] decltype(auto) with_layers(const Act& act) {
    return layers256_ ? act(*layers256_) : act(layers68_);
  }
  template <typename Act>
  [[nodiscard, gnu::always_inline]] decltype(auto) with_layers(const Act& act) const {
    return layers256_ ? act(std::as_const(*layers256_)) : act(layers68_);
  }

 public:
  struct Counters {
    std::uint64_t crc_errors = 0;
    std::uint64_t replays = 0;
  };

  /// The times that the link went down. Those `ordered` came of this port's reset_link() or hold_down().
  struct Downs {
    std::uint64_t all = 0;
    std::uint64_t ordered = 0;
    bool last_was_ordered = false;
    Instant last_unordered = kNever;
  };

  /// How much of the port is the caller's (link/external).
  enum class External : std::uint8_t { kNothing, kArbMux, kAbovePhy, kAll };

  /// `index` is what the owner calls this port.
  Port(Context context, const PortSpec& spec, PortOwner& owner, std::size_t index);

  /// Queues a message until the partner has a buffer for it.
  void send(const wire::Message& message);
  /// Frees the receive buffer of a message that PortOwner::on_message was given, which returns its credit.
  void release(wire::Channel channel);
  [[nodiscard]] std::size_t queued(wire::Channel channel) const {
    return with_layers(
        [&](const auto& layers) { return layers.cachemem.packer().queued(credit_class(channel)); });
  }
  /// Has PortOwner::on_room called after the next CXL.cachemem flit.
  void await_room() { room_awaited_ = true; }

  /// Queues a TLP until the partner has a buffer for it, whether or not has_room().
  void send(wire::Tlp tlp);
  [[nodiscard]] bool has_room(wire::FcType type) const;
  /// Has PortOwner::on_tlp_room called after the next CXL.io flit.
  void await_tlp_room() { tlp_room_awaited_ = true; }
  /// From inside PortOwner::on_tlp, once: the TLP holds its receive buffer until release(). Otherwise none.
  std::optional<io::Charge> keep_tlp();
  void release(io::Charge charge);

  void set_io_client(io::Client& client) { io_client_ = &client; }
  /// Has io::Client::on_alarm called, in place of any earlier alarm. It costs the scheduler no timer.
  void set_alarm(Instant when);
  [[nodiscard]] Instant now() const { return scheduler_.now(); }
  /// What the port adds to a round trip, all of it on reception.
  [[nodiscard]] Duration delay() const { return delay_; }

  /// The bytes of data that must be ready before a TLP from `source` can be cut through. None: it cannot be.
  [[nodiscard]] std::optional<std::size_t> lead_for(const Port& source) const;
  /// Call follow_flow() whenever it changes.
  void send(std::shared_ptr<io::Flow> flow);
  void follow_flow();

  /// Ahead of every message that has not left yet.
  void send_viral(std::uint16_t ld_ids);

  /// Reports that the partner broke a rule.
  void violation(const Rule& rule, std::string_view detail) const;
  /// Frees the buffer of a message that the owner has no use for, and reports it.
  void refuse(const wire::Message& message);

  /// Reports something for a logical device that is not there, or for none on an MLD link.
  void refuse_ld(std::optional<std::size_t> ld) const;

  /// Takes the link down on purpose, and lets it train anew: by a Hot Reset where the port faces down.
  void reset_link();
  /// Sets or clears Link Disable in a port that faces down.
  void hold_down(bool held);

  [[nodiscard]] External external() const { return external_; }
  /// What training ended with, as the wire shows it if the physical layer is external.
  [[nodiscard]] std::optional<phy::Outcome> trained() const {
    return external_ == External::kAll ? observed_ : phy_.outcome();
  }
  /// LinkUp is 0.
  [[nodiscard]] bool is_down() const { return !outcome_; }
  /// CXL.io is DL_Active.
  [[nodiscard]] bool active() const { return io_active_; }
  [[nodiscard]] bool is_mld() const { return outcome_ && outcome_->mld; }
  [[nodiscard]] bool in_flit_mode() const { return layers256_ != nullptr; }
  /// Every layer has finished coming up, or has given up.
  [[nodiscard]] bool settled() const;
  /// In L0 or a power state and, in CXL mode, with its vLSMs Active or in one too.
  [[nodiscard]] bool up() const;
  /// Why a layer above the physical one keeps the link from being up. Empty if none does.
  [[nodiscard]] std::string failure() const;
  /// Each queue that cannot move, and what it waits for.
  [[nodiscard]] std::vector<std::string> waiting_for() const;
  [[nodiscard]] Counters counters() const;
  [[nodiscard]] events::PortLevels levels() const;
  /// When the link last went down, if it ever did.
  [[nodiscard]] std::optional<Instant> went_down() const { return went_down_; }
  [[nodiscard]] const Downs& downs() const { return downs_; }
  void restart_downs() { downs_ = {}; }
  [[nodiscard]] bool held_down() const { return held_down_; }
  /// The partner has signalled viral.
  [[nodiscard]] bool heard_viral() const { return heard_viral_; }
  [[nodiscard]] power::Usage usage() const { return driver_.meter().read(now()); }
  void restart_usage() { driver_.meter().restart(now()); }

  [[nodiscard]] PortId id() const { return id_; }
  [[nodiscard]] unsigned number() const { return number_; }
  [[nodiscard]] phy::Phy& phy() { return phy_; }
  [[nodiscard]] const phy::Phy& phy() const { return phy_; }
  [[nodiscard]] const arbmux::Driver& driver() const { return driver_; }

  [[nodiscard]] std::uint32_t read(regs::PortRegister which) const override;
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) override;

 private:
  friend class external::Splice;
  friend class external::Pins;

  void note_levels() const {
    events_.ports.levels.emit([this] { return levels(); });
  }
  void note_traffic(wire::VlsmId layer, bool sent) {
    if (watchful_) [[unlikely]] {
      driver_.note_traffic(layer, sent);
    }
  }
  /// Whether there is a flit to send. If not, the flush timer may yet make one.
  template <typename CacheMem>
  [[gnu::always_inline]] bool look_for_flit(const CacheMem& cachemem) {
    if (only_cachemem_ ? cachemem.has_flit(now())
                       : has_almp_ || has_io_flit_ || (cachemem_open_ && cachemem.has_flit(now())))
      return true;
    if (cachemem.poll_timeout() > now()) flush_timer_.set_no_later_than(cachemem.poll_timeout());
    return false;
  }
  /// After anything that may have given a link layer work.
  void wake();
  /// The same after a flit or a message, whose work a poll that is coming will find by itself.
  void wake_unless_polled() {
    if (!poll_coming_ || watchful_) wake();
  }

  // port.cpp
  void on_state(events::LtssmState state) override;
  void on_l0(const phy::Outcome& outcome) override;
  void on_recovery() override;
  void on_sleep() override;
  void on_link_down() override;
  void on_width(unsigned width) override;
  void on_fault(const fault::Fault& fault) override;
  void send_in_band_errors();
  void on_slow_timer();
  void on_watchful() override { watchful_ = true; }
  [[nodiscard]] bool busy(wire::VlsmId layer) const override;
  [[nodiscard]] bool carries_traffic() const {
    return outcome_ && outcome_->flit != phy::FlitFormat::kPbr && external_ <= External::kArbMux;
  }
  void start_layers(const phy::Outcome& outcome);
  void follow_arbmux();
  [[nodiscard]] bool keeps_running(wire::VlsmId layer) const;
  void follow_io();
  void follow_retry();

  // port_flits.cpp
  void on_flit(wire::Protocol protocol, const wire::Flit68& flit) override;
  Polled poll_flit(wire::Flit68& flit) override;
  void on_flit256(wire::Protocol protocol, const wire::Flit256& flit, wire::Part256 part) override;
  Polled256 poll_flit256(wire::Flit256& flit, Allowed allowed) override;
  void take(wire::Protocol protocol, const wire::Flit68& flit);
  void take(wire::Protocol protocol, const wire::Flit256& flit, wire::Part256 part);
  /// The next flit of a link layer that has one.
  void fill(wire::Protocol protocol, wire::Flit68& flit);
  void fill(Polled256& polled, wire::Flit256& flit, bool payload_allowed);
  bool check_receiver(wire::VlsmId layer) const;  // NOLINT(modernize-use-nodiscard)
  template <typename CacheMem>
  void deliver_messages(CacheMem& cachemem, bool may_be_viral);
  void take_cachemem(const wire::Flit68& flit);
  Polled arbitrate(wire::Flit68& flit);
  void note_queued(const wire::Message& message);
  void offer_room();
  void offer_tlp_room();

  // port_tlps.cpp
  void deliver_tlps();
  void report_arriving();
  void report_link_errors();
  [[nodiscard]] bool cannot_pause() const { return !layers256_ && outcome_->mode == phy::Mode::kPcie; }
  void send_unexpected_completion(unsigned ld);

  const sim::Scheduler& scheduler_;
  events::Stream& events_;
  PortOwner& owner_;
  std::size_t index_;
  PortId id_;
  unsigned number_;
  Direction way_;
  External external_ = External::kNothing;
  phy::Client* splice_ =
      nullptr;  // It hears all that the physical layer says, and alone exchanges its flits.

  // What the layers last said, so that a flit need not ask them all.
  bool io_open_ = false;  // It may transmit.
  bool cachemem_open_ = false;
  bool io_running_ = false;  // It has started, and is not held by Retrain.
  bool cachemem_running_ = false;
  bool io_started_ = false;
  bool io_active_ = false;
  bool has_almp_ = false;
  bool has_io_flit_ = false;
  bool only_cachemem_ = false;  // It is open, and there is neither a flit of another layer nor a splice.
  bool watchful_ = false;       // The driver wants to hear of all traffic.
  // A flit has been requested, with no splice between. Leaving L0 voids that, so follow_arbmux() clears it.
  bool poll_coming_ = false;
  bool room_awaited_ = false;
  bool asleep_ = false;
  bool heard_viral_ = false;

  std::unique_ptr<Layers256> layers256_;  // While the link is up in Flit Mode.
  std::optional<phy::Outcome> outcome_;   // While LinkUp is 1.
  Duration round_trip_;
  cachemem::Registers cachemem_registers_;
  Layers68 layers68_;
  std::vector<fault::Fault> in_band_errors_;  // To be sent.
  Counters earlier_;                          // Of 68B CXL.cachemem, before the link last went down.

  alignas(kCacheLineBytes) sim::Timer flush_timer_;
  sim::Timer slow_timer_;  // For CXL.io and the ARB/MUX.
  phy::Phy phy_;
  arbmux::Driver driver_;

  std::optional<phy::Outcome> observed_;
  std::optional<Instant> went_down_;
  Downs downs_;
  bool down_ordered_ = false;  // And still to come.
  bool held_down_ = false;

  // CXL.io's transaction layer.
  Duration delay_;
  io::Client* io_client_ = nullptr;
  Instant alarm_ = kNever;
  std::optional<io::Charge> delivering_;
  regs::aer::Causes io_errors_ = 0;
  bool tlp_room_awaited_ = false;
  std::uint64_t bad_ecrcs_ = 0;  // TLPs that faults are still to strike.
  std::uint64_t poisoned_tlps_ = 0;
};

}  // namespace flitlab::link
