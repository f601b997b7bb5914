#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/stream.h"
#include "link/phy/client.h"
#include "link/phy/flit_mode_path.h"
#include "link/phy/flit_path.h"
#include "link/phy/ltssm.h"
#include "link/phy/registers.h"
#include "sim/scheduler.h"

namespace flitlab::phy {

/// Runs a port's LTSSM in time, and acts on its transitions: events, registers, the flit path and the client.
class Trainer {
 public:
  using Transmit = std::function<void(const Ltssm::Output&)>;

  /// A transition that says something went wrong.
  struct Setback {
    Instant since;  ///< When the attempt began: on leaving Detect.Quiet, or a link that was in use.
    Instant at;
    Transition transition;
    std::string last_recovery;  ///< Its cause.
  };

  Trainer(sim::Scheduler& scheduler, events::Stream& events, PortId id, const Registers& registers,
          FlitSender& sender, FlitReceiver& receiver, Client& client);

  // From the channel.
  void start(Transmit transmit, const ChannelConfig& board);
  void handle_signal(const wire::Signal& signal);
  void handle_receivers(wire::Lanes lanes);
  void handle_power(bool on);
  /// Reports that what this port received broke a rule.
  void violation(const Rule& rule, std::string detail);
  /// The slot is empty after boot, so whatever comes next is hot-added.
  void handle_empty_slot();

  /// Before the first step: the port is never to run, since another takes its place on the channel.
  void vacate();
  [[nodiscard]] bool vacant() const { return !transmit_; }

  // From the port. None of these calls the client.
  void attach(FlitModePath& path) { flit_mode_ = &path; }
  void log(Registers::Error error) { registers_.log(error); }
  void request_recovery(std::string_view cause);
  void request(Directive directive);
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask);
  void handle_bad_protocol_id(wire::ProtocolIdVerdict::Action action);

  [[nodiscard]] bool in_l0() const { return told_ == Told::kL0; }
  [[nodiscard]] std::optional<Outcome> outcome() const { return outcome_; }
  [[nodiscard]] bool settled() const;
  [[nodiscard]] std::uint64_t recoveries() const { return recoveries_; }

  [[nodiscard]] events::Stream& events() const { return events_; }
  [[nodiscard]] Client& client() { return client_; }
  [[nodiscard]] PortId id() const { return id_; }
  [[nodiscard]] const Ltssm& ltssm() const { return ltssm_; }
  [[nodiscard]] const Registers& registers() const { return registers_; }
  /// The latest few, oldest first.
  [[nodiscard]] const std::vector<Setback>& setbacks() const { return setbacks_; }
  [[nodiscard]] std::optional<Instant> last_up() const { return last_up_; }
  // When each of these last happened, or kNever.
  [[nodiscard]] Instant attempt_began() const { return attempt_began_; }
  [[nodiscard]] Instant configuration_began() const { return configuration_began_; }
  /// Firmware turned negotiation off because CXL had failed.
  [[nodiscard]] Instant fell_back() const { return fell_back_; }
  /// What the client last gave as its reason for Recovery.
  [[nodiscard]] const std::string& recovery_cause() const { return recovery_cause_; }
  [[nodiscard]] Duration rx_latency() const { return receiver_.latency(); }
  [[nodiscard]] FlitSender& sender() { return sender_; }
  [[nodiscard]] FlitReceiver& receiver() { return receiver_; }
  /// Null if the port does not offer Flit Mode.
  [[nodiscard]] FlitModePath* flit_mode() { return flit_mode_; }

 private:
  /// The last thing that the client heard.
  enum class Told : std::uint8_t { kDown, kL0, kRecovery, kSleep };

  void run();
  void run_soon();
  void record(const Transition& transition);
  void remember(const Transition& transition, std::string_view cause);
  void check_partner(const Transition& transition);
  void apply_host_policy();
  void tell_client();
  void open();

  events::Stream& events_;
  PortId id_;
  Registers registers_;
  Ltssm ltssm_;
  FlitSender& sender_;
  FlitReceiver& receiver_;
  FlitModePath* flit_mode_ = nullptr;
  Client& client_;
  sim::Timer timer_;
  Transmit transmit_;

  Told told_ = Told::kDown;
  std::optional<Outcome> outcome_;
  std::optional<Instant> last_up_;
  std::uint64_t recoveries_ = 0;
  std::string recovery_cause_;
  std::vector<Setback> setbacks_;
  std::string last_recovery_;
  Instant attempt_began_ = kNever;
  Instant configuration_began_ = kNever;
  Instant fell_back_ = kNever;
  bool retraining_ = false;
};

}  // namespace flitlab::phy
