#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "link/phy/channel.h"
#include "link/port.h"

namespace flitlab::testing {

/// Two whole ports on one channel, fed directly, with no host or device behind them.
struct PortPair {
  struct End final : link::PortOwner {
    End(link::Context context, const link::PortSpec& spec)
        : scheduler{context.scheduler}, port{context, spec, *this, 0} {}

    void on_message(std::size_t /*port*/, const wire::Message& message) override {
      messages.push_back(message);
      last_message = scheduler.now();
      port.release(message.channel);
    }
    void on_tlp(std::size_t /*port*/, const wire::Tlp& tlp) override {
      tlps.push_back(tlp);
      last_tlp = scheduler.now();
    }

    const sim::Scheduler& scheduler;
    link::Port port;
    std::vector<wire::Message> messages;
    std::vector<wire::Tlp> tlps;
    Instant last_message;
    Instant last_tlp;
  };

  /// Returns with the link up and quiet.
  explicit PortPair(const phy::Offer& offer, const link::Config& config = {},
                    const phy::ChannelConfig& wire = {})
      : host{{scheduler, events},
             {.id = PortId{0}, .role = phy::Role::kRootPort, .offer = offer, .config = config}},
        device{{scheduler, events},
               {.id = PortId{1}, .role = phy::Role::kEndpoint, .offer = offer, .config = config}},
        channel{scheduler, host.port.phy(), device.port.phy(), wire, Random{1}} {
    events.violations.subscribe([](const events::Violation& violation) {
      ADD_FAILURE() << violation.rule->id << ": " << violation.detail;
    });
    settle();
    EXPECT_TRUE(host.port.up() && device.port.up());
    start = scheduler.now();
  }

  void settle() {
    while (scheduler.step()) {
    }
  }

  sim::Scheduler scheduler;
  events::Stream events;
  End host;
  End device;
  phy::Channel channel;
  Instant start;
};

}  // namespace flitlab::testing
