#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"
#include "events/stream.h"
#include "link/phy/client.h"
#include "link/phy/config.h"
#include "link/phy/counters.h"
#include "link/phy/flit_path.h"
#include "regs/port_registers.h"
#include "sim/scheduler.h"

namespace flitlab::phy {

class FlitModePath;
class Trainer;

/// One port's logical physical layer. It does nothing until a Channel joins it to another.
class Phy {
 public:
  Phy(sim::Scheduler& scheduler, events::Stream& events, PortId id, Role role, unsigned port_number,
      const Offer& offer, Duration rx_latency, Client& client);
  Phy(const Phy&) = delete;
  Phy(Phy&&) = delete;
  Phy& operator=(const Phy&) = delete;
  Phy& operator=(Phy&&) = delete;
  ~Phy();

  /// Has Client::poll_flit or poll_flit256 called at the next flit boundary. Outside L0 it does nothing: ask
  /// again in on_l0.
  void request_transmit() {
    sender_.request();
    if (flit_mode_) request_flit256();
  }
  /// Client::on_recovery follows, never from inside this call. Outside L0 it does nothing.
  void request_recovery(std::string_view cause);
  /// L1, L2, Hot Reset and the like. Callbacks follow, never from inside this call.
  void request(Directive directive);
  /// L0p, once the ALMPs have agreed on it: a power of two up to the trained width. The partner follows what
  /// it sees on the lanes, so one end's call is enough. Client::on_width follows at both ends, never from
  /// inside this call. Outside L0, or with 68B flits, it does nothing.
  void request_width(unsigned width);

  /// The ARB/MUX is about to send this ALMP. Client::on_fault is called for each fault that it triggers.
  void count_almp(std::uint32_t word) const { count_almp_(word); }

  /// True from Client::on_l0 until the client's next callback of state.
  [[nodiscard]] bool in_l0() const;
  /// None until the link has come up, and while it is down.
  [[nodiscard]] std::optional<Outcome> outcome() const;
  /// Up, or given up.
  [[nodiscard]] bool settled() const;
  /// Since the link first came up.
  [[nodiscard]] std::uint64_t recoveries() const;
  /// The lanes that this port transmits on: fewer than outcome() says while in L0p.
  [[nodiscard]] unsigned active_width() const;
  [[nodiscard]] Counters counters() const;
  /// All the time that it has spent on flits other than NULL and NOP.
  [[nodiscard]] Duration busy() const;
  /// Of Flit Mode.
  [[nodiscard]] bool retry_buffer_full() const;

  /// What a fabric manager is told beside the registers.
  struct Sensed {
    events::LtssmState state{};
    bool present = false;  ///< Receiver detection would find a partner.
    bool offers_flit_mode = false;
    bool reversed = false;
    unsigned first_lane = 0;
  };
  [[nodiscard]] Sensed sensed() const;

  /// The PCIe link, 32 GT/s and Flex Bus registers. Data Link Layer Link Active is the caller's to add.
  [[nodiscard]] std::uint32_t read(regs::PortRegister which) const;
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask);

 private:
  friend class Channel;

  void request_flit256();

  std::unique_ptr<FlitModePath> flit_mode_;  // Only if it is offered, since every timer slows the scheduler.
  FlitSender sender_;
  FlitReceiver receiver_;
  std::unique_ptr<Trainer> trainer_;
  std::function<void(std::uint32_t)> count_almp_;
};

}  // namespace flitlab::phy
