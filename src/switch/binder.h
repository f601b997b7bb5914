#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"
#include "sim/scheduler.h"
#include "switch/virtual_switch.h"
#include "wire/cci/fm_api.h"
#include "wire/ld_id.h"

namespace flitlab::sw {

/// Which vPPB each port and logical device is bound to, and the changes of that (CXL 2.0 §7.2.3). Its caller
/// has checked that a change is allowed. A `vppb` is a port of VcsPorts, and a `port` an index among the
/// switch's.
class Binder {
 public:
  /// How long an unbind waits for each of the host, the last answers, and the target's reset.
  static constexpr Duration kPatience = std::chrono::seconds{1};

  /// A port of a virtual switch.
  struct Member {
    VirtualSwitch* vcs = nullptr;
    std::size_t port = 0;

    bool operator==(const Member&) const = default;
  };
  /// By LD-ID. A port that is bound whole has the first alone.
  using Members = std::array<Member, wire::kMaxLogicalDevices>;

  struct Target {
    std::size_t port = 0;
    std::optional<unsigned> ld;  ///< None: the whole port.

    bool operator==(const Target&) const = default;
  };

  Binder(sim::Scheduler& scheduler, std::deque<VirtualSwitch>& virtual_switches, Shared shared);

  [[nodiscard]] const Members& members(std::size_t port) const { return members_[port]; }

  /// The host sees a hot-add.
  void bind(std::size_t vcs, std::size_t vppb, Target target);
  /// The host sees a hot-remove. `done` follows, never from inside this call, when nothing is left in flight
  /// and the target has been reset and can be reached again. If it gives an Error, the vPPB is still bound.
  void unbind(std::size_t vcs, std::size_t vppb, wire::cci::Unbind::Option option,
              std::function<void(Expected<>)> done);

  /// Of a downstream port. While it is asserted, the link is down and the part below is in reset.
  void set_perst(std::size_t port, bool asserted);
  [[nodiscard]] bool perst(std::size_t port) const;
  /// The bit in the PPB that the fabric manager owns.
  void set_link_disable(std::size_t port, bool disabled);
  /// A Hot Reset of what is below a downstream port.
  void reset_port(std::size_t port);

  /// A conventional reset of the switch: every link trains anew, an unbind that is under way is forgotten,
  /// and each vPPB is bound as `targets` says, by virtual switch and vPPB ID.
  void reset(const std::vector<std::vector<std::optional<Target>>>& targets);

  /// Nothing that a host or a device has asked for, by CXL.mem or CXL.io, is in the switch or still to be
  /// answered.
  [[nodiscard]] bool drained() const;

  /// No unbind is under way, and each host has taken note of its slots' events.
  [[nodiscard]] bool settled() const;

  /// `listener` hears of what a host does to a vPPB, and of the logical devices that a lost link unbinds. The
  /// event has the vPPB's ID, and its binding is not filled in.
  void on_host_action(std::function<void(wire::cci::VcsEvent)> listener);

  void handle_link_up(std::size_t port);
  void handle_link_down(std::size_t port);

 private:
  /// What an unbind waits for.
  enum class Step : std::uint8_t { kHost, kAnswers, kLinkDown, kReset, kNothing };
  struct Unbinding {
    Member from;
    Target target;
    wire::cci::Unbind::Option option{};
    std::function<void(Expected<>)> done;
    Step step = Step::kHost;
    Instant since;
    Expected<> outcome;
  };

  void attach(Member member, Target target);
  void detach(Member member);
  void follow_link_disable(std::size_t port);
  void handle_host_action(std::size_t vcs, std::size_t vppb, wire::cci::VcsEvent::Type type);
  void tell(Member member, wire::cci::VcsEvent::Type type);

  // unbinding.cpp
  [[nodiscard]] const Unbinding* unbinding_of(Member member) const;
  void look_soon();
  void on_timer();
  [[nodiscard]] bool step_is_over(const Unbinding& unbinding) const;
  void give_up_step(Unbinding& unbinding);
  void next_step(Unbinding& unbinding);

  sim::Scheduler& scheduler_;
  std::deque<VirtualSwitch>& virtual_switches_;
  Shared shared_;
  std::vector<Members> members_;  // By port.
  std::vector<bool> perst_;       // The same.
  std::vector<bool> disabled_;    // The same.
  std::vector<Unbinding> unbindings_;
  std::function<void(wire::cci::VcsEvent)> listener_;
  std::optional<sim::Timer> timer_;  // From the first unbind on.
};

}  // namespace flitlab::sw
