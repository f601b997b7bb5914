#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "events/stream.h"
#include "link/phy/channel.h"
#include "link/phy/phy.h"
#include "sim/scheduler.h"

namespace flitlab::phy {

/// Sends numbered flits on demand, and notes all that it is told.
class Recorder final : public Client {
 public:
  struct Received {
    Instant at;
    wire::Protocol protocol{};
    wire::Flit68 flit;
  };

  explicit Recorder(const sim::Scheduler& scheduler) : scheduler_{scheduler} {}

  /// The flit that is sent `number`th, from 0.
  static wire::Flit68 numbered(std::uint64_t number);

  void on_l0(const Outcome& outcome) override;
  void on_recovery() override { calls.emplace_back("recovery"); }
  void on_sleep() override { calls.emplace_back("sleep"); }
  void on_link_down() override { calls.emplace_back("down"); }
  void on_flit(wire::Protocol protocol, const wire::Flit68& flit) override;
  Polled poll_flit(wire::Flit68& flit) override;

  Phy* phy = nullptr;
  wire::Protocol to_use = wire::Protocol::kCacheMem;
  std::uint64_t to_send = 0;
  std::function<void()> after_flit;
  std::function<void()> after_l0;
  std::vector<Instant> sent;
  std::vector<Received> received;
  std::vector<std::string> calls;

 private:
  const sim::Scheduler& scheduler_;
};

struct Board {
  Offer dsp;
  Offer usp;
  ChannelConfig channel;
  Role dsp_role = Role::kRootPort;
  Role usp_role = Role::kEndpoint;
  Duration latency = std::chrono::nanoseconds{10};
  std::uint64_t seed = 1;
};

/// Two ports, "cpu" and "mem0", on one channel.
struct Rig {
  explicit Rig(const Board& board = {});

  /// Until no timer is left. Returns the outcome, on which both ends must agree.
  std::optional<Outcome> settle();
  void send(Recorder& from, std::uint64_t flits);
  [[nodiscard]] std::vector<std::string> why() const;
  /// The states that the Downstream Port has entered.
  [[nodiscard]] std::vector<events::LtssmState> path() const;

  sim::Scheduler scheduler;
  events::Stream events;
  Recorder host{scheduler};
  Recorder device{scheduler};
  Phy dsp;
  Phy usp;
  Channel channel;
  std::vector<events::LtssmTransition> transitions;
  std::vector<std::string> violations;
  std::uint64_t steps = 0;
};

}  // namespace flitlab::phy
