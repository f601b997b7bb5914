#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "check/findings.h"
#include "wire/almp.h"

namespace flitlab::check {

/// Judges the two vLSMs that serve one link layer (CXL 3.1 §5.1). The wire does not show when an ALMP takes
/// effect, nor what a link layer wants, so this keeps the states that each vLSM may be in.
class VlsmPair {
 public:
  VlsmPair(Findings& findings, wire::VlsmId id) : findings_{findings}, id_{id} {}

  void handle_almp(Direction way, const wire::Almp& almp);
  /// By `when`, the Upstream Port has acted on the last PM Status.
  void handle_grant_known(Instant when);
  void handle_protocol_flit(Direction way);
  /// In 68B flit mode: a port is on its way out of Recovery.
  void expect_synchronization(Direction way);

  /// It is Active, and has been granted no power state.
  [[nodiscard]] bool awake(Direction way) const { return ports_[way].active && !ports_[way].granted; }

 private:
  /// A bit for each wire::VlsmState that an ALMP can name.
  using States = unsigned;

  struct Port {
    States may_be = 1;  // Reset.
    bool active = false;
    bool spoken = false;

    // The Active handshake.
    unsigned active_requests = 0;  // Not yet answered.
    bool answered = false;
    bool was_answered = false;

    // Of an Upstream Port.
    bool pm_request = false;
    bool granted = false;
    Instant asleep_from = kNever;

    // Status synchronization.
    bool recovered = false;
    std::optional<wire::VlsmState> reported;
    std::optional<wire::VlsmState> heard;
  };

  [[nodiscard]] bool synchronizes(Direction way, const wire::Almp& almp);
  void handle_snapshot(Direction way, wire::VlsmState state);
  void resolve(Direction way);
  void handle_request(Direction way, const wire::Almp& almp);
  void handle_active_status(Direction way, const wire::Almp& almp);
  void handle_pm_status(Direction way, const wire::Almp& almp);
  static void activate(Port& port);

  Findings& findings_;
  wire::VlsmId id_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
