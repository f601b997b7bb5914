#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "mgmt/cci.h"
#include "mgmt/pinned.h"

namespace flitlab::mgmt {

/// Event notification over MCTP, to whoever last set the policy (CXL 3.1 §8.2.9.2.6 to §8.2.9.2.8).
class Notifier : Pinned {
 public:
  static constexpr Duration kRepeatAfter = std::chrono::milliseconds{1};
  static constexpr unsigned kRepeats = 10;

  explicit Notifier(Cci& cci);

  /// `events` has the bits of the policy.
  void raise(std::uint16_t events);
  void reset();

  /// From now on a notification is sent again only by repeat(), and not as simulated time passes.
  void hold() { holding_ = true; }
  [[nodiscard]] bool will_repeat() const { return unanswered_ != 0 && repeats_left_ != 0; }
  void repeat();
  /// With the repeats.
  [[nodiscard]] std::uint64_t sent() const { return sent_; }

 private:
  Outcome set_policy(std::uint16_t policy, const Origin& origin);
  void handle_response(const cci::Message& response);
  void send_next();
  void send();

  sim::Scheduler& scheduler_;
  std::uint16_t policy_ = 0;
  std::function<void(const cci::Message&)> notify_;
  std::uint16_t unanswered_ = 0;  // The events of the notification that is out.
  std::uint16_t waiting_ = 0;     // Those that have come since.
  std::uint8_t tag_ = 0;
  unsigned repeats_left_ = 0;
  std::uint64_t sent_ = 0;
  bool holding_ = false;
  std::optional<sim::Timer> timer_;  // From the first notification on.
};

}  // namespace flitlab::mgmt
