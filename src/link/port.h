#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "events/stream.h"
#include "link/arbmux/arbiter.h"
#include "link/arbmux/arbmux.h"
#include "link/cachemem/link_layer.h"
#include "link/cachemem/registers.h"
#include "link/config.h"
#include "link/io/data_link.h"
#include "link/phy/client.h"
#include "link/phy/phy.h"
#include "link/port_owner.h"
#include "regs/port_registers.h"
#include "sim/scheduler.h"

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
};

/// One end of a link. It stacks the two link layers on the ARB/MUX and the physical layer, and gives them time.
class Port final : public regs::PortRegisters, private phy::Client {
 public:
  struct Counters {
    std::uint64_t crc_errors = 0;
    std::uint64_t replays = 0;
  };

  /// `index` is what the owner calls this port.
  Port(Context context, const PortSpec& spec, PortOwner& owner, std::size_t index);

  /// Queues a message until the partner has a buffer for it.
  void send(const wire::Message& message) {
    cachemem_.send(message);
    wake();
  }
  /// Frees the receive buffer of a message that PortOwner::on_message was given, which returns its credit.
  void release(wire::Channel channel) {
    cachemem_.release(channel, now());
    wake();
  }
  [[nodiscard]] std::size_t queued(wire::Channel channel) const { return cachemem_.packer().queued(credit_class(channel)); }
  /// Has PortOwner::on_room called after the next CXL.cachemem flit.
  void await_room() { room_awaited_ = true; }

  void send(wire::Tlp tlp);

  /// Reports that the partner broke a rule.
  void violation(const Rule& rule, std::string_view detail) const;

  /// Frees the buffer of a message that the owner has no use for, and reports it.
  void refuse(const wire::Message& message);

  /// Every layer has finished coming up, or has given up.
  [[nodiscard]] bool settled() const;
  /// In L0 and, in CXL mode, with its vLSMs Active.
  [[nodiscard]] bool up() const;
  /// Why a layer above the physical one keeps the link from being up. Empty if none does.
  [[nodiscard]] std::string failure() const;
  /// Each queue that cannot move, and what it waits for.
  [[nodiscard]] std::vector<std::string> waiting_for() const;
  [[nodiscard]] Counters counters() const;

  [[nodiscard]] PortId id() const { return id_; }
  [[nodiscard]] unsigned number() const { return number_; }
  [[nodiscard]] phy::Phy& phy() { return phy_; }
  [[nodiscard]] const phy::Phy& phy() const { return phy_; }
  [[nodiscard]] const cachemem::LinkLayer& cachemem() const { return cachemem_; }

  [[nodiscard]] std::uint32_t read(regs::PortRegister which) const override;
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) override;

 private:
  void on_l0(const phy::Outcome& outcome) override;
  void on_recovery() override;
  void on_link_down() override;
  void on_flit(wire::Protocol protocol, const wire::Flit68& flit) override;
  Polled poll_flit(wire::Flit68& flit) override;

  [[nodiscard]] Instant now() const { return flush_timer_.now(); }
  [[nodiscard]] bool has_cachemem_flit() const { return cachemem_open_ && cachemem_.has_flit(now()); }
  /// Whether there is a flit to send. If not, the flush timer may yet make one.
  bool look_for_flit() {
    if (has_almp_ || has_io_flit_ || has_cachemem_flit()) return true;
    if (cachemem_.poll_timeout() > now()) flush_timer_.set_no_later_than(cachemem_.poll_timeout());
    return false;
  }
  void wake() {
    if (look_for_flit()) phy_.request_transmit();
  }

  void start_layers(const phy::Outcome& outcome);
  void follow_vlsms();
  void follow_io();
  void follow_retry();
  void receive_almp(const wire::Flit68& flit);
  void receive_io(const wire::Flit68& flit);
  void receive_cachemem(const wire::Flit68& flit);
  void on_io_timeout();

  events::Stream& events_;
  PortOwner& owner_;
  std::size_t index_;
  PortId id_;
  unsigned number_;
  Direction way_;

  // What the layers last said, so that a flit need not ask them all.
  bool io_open_ = false;  // Its flits may flow.
  bool cachemem_open_ = false;
  bool has_almp_ = false;
  bool has_io_flit_ = false;
  bool room_awaited_ = false;

  std::optional<phy::Outcome> outcome_;    // While LinkUp is 1.
  std::optional<arbmux::ArbMux> arbmux_;  // Bypassed in PCIe mode.
  arbmux::Arbiter arbiter_;
  bool io_started_ = false;
  io::DataLink io_;
  cachemem::Registers cachemem_registers_;
  cachemem::LinkLayer cachemem_;
  Counters earlier_;  // Of CXL.cachemem, before the link last went down.

  sim::Timer flush_timer_;
  sim::Timer io_timer_;
  phy::Phy phy_;
};

}  // namespace flitlab::link
