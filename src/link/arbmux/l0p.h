#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/time.h"
#include "link/arbmux/settings.h"
#include "wire/almp.h"

namespace flitlab::arbmux {

/// Negotiates the width of a link in 256B flit mode (CXL 3.1 §5.1.2.5, PCIe 6.2 §4.2.6.7).
class L0p {
 public:
  /// The least width that a link layer needs or, with priority, the most that it can bear.
  struct Wish {
    unsigned width = 0;  ///< 0: any will do.
    bool priority = false;

    bool operator==(const Wish&) const = default;
  };
  /// What the physical layer is to do.
  struct Order {
    unsigned width = 0;
    bool initiator = false;

    bool operator==(const Order&) const = default;
  };
  enum class Expiry : std::uint8_t { kNothing, kNoResponse, kWidthNotReached };

  explicit L0p(const Place& place) : upstream_{place.upstream}, full_{place.width}, width_{place.width} {}

  [[nodiscard]] unsigned width() const { return width_; }
  /// A handshake or a change is under way, so the link may not sleep.
  [[nodiscard]] bool busy() const { return asked_ || owed_ || target_; }

  void handle_wish(wire::VlsmId layer, Wish wish);
  /// False for a response that nothing asked for.
  bool handle_almp(const wire::L0pAlmp& almp, Instant now);
  void handle_width(unsigned width, Instant now);
  /// A Recovery restores the configured width, which is `full` after it.
  void handle_recovery(unsigned full);
  Expiry handle_timeout(Instant now);
  /// Makes the first of its running timers due.
  void hasten(Instant now);

  [[nodiscard]] bool has_almp() const { return owed_ || request_due(); }
  /// Only when has_almp().
  wire::L0pAlmp poll_almp(Instant now);
  [[nodiscard]] std::optional<Order> poll_order() { return std::exchange(order_, std::nullopt); }
  [[nodiscard]] Instant poll_timeout() const;

  bool operator==(const L0p&) const = default;

 private:
  struct Pending {
    wire::L0pAlmp almp;
    bool stale = false;  // A Recovery came between the request and its response.

    bool operator==(const Pending&) const = default;
  };

  [[nodiscard]] Wish aggregate() const;
  [[nodiscard]] Wish wanted() const;
  [[nodiscard]] bool request_due() const;
  [[nodiscard]] bool accepts(const wire::L0pAlmp& request) const;
  void begin_change(Order order, Instant now);

  bool upstream_;
  unsigned full_;
  unsigned width_;
  std::array<Wish, 2> wishes_{};
  bool content_ = false;       // The partner has had its say since the wishes last changed.
  bool must_restore_ = false;  // Its priority has ended, and the partner waits for it to widen the link.
  std::optional<Pending> asked_;
  std::optional<Pending> owed_;
  std::optional<unsigned> target_;
  std::optional<Order> order_;
  Instant response_deadline_ = kNever;
  Instant change_deadline_ = kNever;
  Instant pause_end_ = kNever;
};

}  // namespace flitlab::arbmux
