#pragma once

#include <array>
#include <memory>
#include <optional>

#include "check/flit_sequence.h"
#include "link/port.h"

namespace flitlab::testbench {

/// Tells of an external end what one of our ports would tell of itself, as far as the wire shows it: its
/// ALMPs, snapshots and resolutions and, unless the caller reports them, the states of its vLSMs. Coverage
/// and the ladder then need not know whose end it is. It judges nothing.
class Narrator {
 public:
  /// Before the system's first step.
  Narrator(link::Context context, const link::Port& port, bool states_are_reported);
  Narrator(const Narrator&) = delete;
  Narrator(Narrator&&) = delete;
  Narrator& operator=(const Narrator&) = delete;
  Narrator& operator=(Narrator&&) = delete;
  ~Narrator() = default;

 private:
  using State = wire::VlsmState;

  struct Vlsm {
    wire::VlsmId id{};
    State state = State::kReset;
    std::optional<State> snapshot;  // While STATUS_EXCHANGE_PENDING is set.
    // The Status of the exchange in hand, be it synchronization or the Active handshake.
    std::optional<State> sent;
    std::optional<State> received;
  };

  void find_almps();
  void handle_signal(const wire::Signal& signal);
  void handle_recovery(Vlsm& vlsm);
  void handle_almp(const wire::Almp& almp, bool sent);
  void handle_status(Vlsm& vlsm, State state, bool sent);
  void move(Vlsm& vlsm, State to);
  void tell(const events::VlsmStep& step) const;
  [[nodiscard]] bool upstream() const { return raw(port_.id()) % 2 == 1; }

  link::Context context_;
  const link::Port& port_;
  bool states_are_reported_;
  std::array<Vlsm, 2> vlsms_{{{wire::VlsmId::kIo}, {wire::VlsmId::kCacheMem}}};
  bool spoken_ = false;     // An ALMP has crossed since the link came up.
  bool in_stream_ = false;  // No training set has followed the last data stream.
  bool flit256_ = false;

  check::Findings ignored_{[](const check::Violation&) {}};
  std::unique_ptr<check::FlitSequence> sequence_;  // It tells a new flit from a replayed one.
};

}  // namespace flitlab::testbench
