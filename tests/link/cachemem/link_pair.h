#pragma once

#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "link/cachemem/link_layer.h"
#include "link/cachemem/random_message.h"
#include "wire/crc16.h"
#include "wire/header68.h"

namespace flitlab::testing {

inline cachemem::Settings settings_with(unsigned credits, unsigned llr_wrap_value = 127) {
  cachemem::Settings settings{.llr_wrap_value = llr_wrap_value};
  settings.buffers.fill(credits);
  return settings;
}

inline wire::Flit68 sealed(const wire::Control68& control) {
  wire::Flit68 flit{.payload = encode(control)};
  seal(flit);
  return flit;
}

/// Two link layers on a virtual clock: a flit a nanosecond each way, four in flight.
struct LinkPair {
  struct End {
    End(Direction sends, const cachemem::Settings& settings) : way{sends}, layer{sends, settings} {}

    Direction way;
    cachemem::LinkLayer layer;
    std::deque<std::optional<wire::Flit68>> wire{4};  ///< From this end.
    std::function<bool()> corrupts = [] { return false; };
    bool releases = true;
    std::vector<std::string> flits;  ///< What it sent: "LLCRD", "protocol", "data".
    std::array<std::vector<wire::Message>, wire::kCreditClasses> sent;
    std::array<std::vector<wire::Message>, wire::kCreditClasses> received;
  };

  explicit LinkPair(const cachemem::Settings& settings = settings_with(16))
      : host{Direction::kDown, settings}, device{Direction::kUp, settings} {}

  void send(wire::Channel channel, bool whole_lines = true) {
    End& end = direction(channel) == Direction::kDown ? host : device;
    end.sent[credit_class(channel)].push_back(random_message(channel, random, whole_lines));
    end.layer.send(end.sent[credit_class(channel)].back());
  }

  void tick(int times = 1) {
    for (int i = 0; i < times; ++i) {
      now += cachemem::kLinkLayerClock;
      transmit(host);
      transmit(device);
      deliver(host, device);
      deliver(device, host);
      const bool host_asks = host.layer.poll_retrain_request();
      if (device.layer.poll_retrain_request() || host_asks) retrain();
    }
  }

  /// A Recovery, which loses what is in flight.
  void retrain() {
    ++retrainings;
    for (End* end : {&host, &device}) {
      std::ranges::fill(end->wire, std::nullopt);
      end->layer.handle_retrain();
      end->layer.handle_resume();
    }
  }

  /// Until nothing has been sent for a while. False if that never happens.
  bool settle(int limit = 200'000) {
    for (int ticks = 0; ticks < limit; ticks += 100) {
      const std::size_t before = host.flits.size() + device.flits.size();
      tick(100);
      if (host.flits.size() + device.flits.size() == before) return true;
    }
    return false;
  }

  void start() {
    ASSERT_TRUE(settle());
    host.flits.clear();
    device.flits.clear();
  }

  [[nodiscard]] bool all_arrived() const {
    return host.sent == device.received && device.sent == host.received;
  }

  void transmit(End& end) const {
    end.wire.emplace_back();
    if (!end.layer.has_flit(now)) return;
    const bool all_data = end.layer.retry_buffer().replaying() ? end.layer.retry_buffer().replaying_all_data()
                                                               : end.layer.packer().all_data_due();
    wire::Flit68& flit = end.wire.back().emplace();
    end.layer.poll_flit(now, flit);
    const bool control = !all_data && wire::header68::kType.get(flit.payload) != 0;
    end.flits.emplace_back(control    ? name(wire::decode_control68(flit.payload).kind)
                           : all_data ? "data"
                                      : "protocol");
    if (end.corrupts()) flit.payload[7] ^= 1U;
  }

  void deliver(End& from, End& to) const {
    const std::optional<wire::Flit68> flit = from.wire.front();
    from.wire.pop_front();
    if (!flit) return;
    to.layer.handle_flit(*flit, now);
    const Rule* broken = to.layer.poll_violation();
    EXPECT_EQ(broken, nullptr) << broken->id;
    for (Ring<wire::Message>& messages = to.layer.received(); !messages.empty(); messages.pop()) {
      to.received[credit_class(messages.front().channel)].push_back(messages.front());
      if (to.releases) to.layer.release(messages.front().channel, now);
    }
  }

  End host;
  End device;
  Instant now;
  Random random{1};
  unsigned retrainings = 0;
};

}  // namespace flitlab::testing
