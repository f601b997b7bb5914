#pragma once

#include <cstdint>
#include <map>

#include "base/task.h"
#include "host/io/enumerator.h"
#include "host/io/leases.h"
#include "host/io/register_bus.h"
#include "host/regions.h"
#include "sim/report.h"

namespace flitlab::host {

/// The part of the firmware that serves the slots' interrupts (PCIe 6.2 §6.7), and the links of the root
/// ports. It pauses the regions concerned at once, and then finds out by configuration requests what has
/// happened.
class HotPlug {
 public:
  HotPlug(RegisterBus& bus, Enumerator& enumerator, Regions& regions)
      : bus_{bus}, enumerator_{enumerator}, regions_{regions} {}

  /// Has it set Viral Enable in every switch port and device that it starts.
  void request_viral() { viral_ = true; }
  /// For what has just been enumerated behind `port`, which may be empty.
  Task<> enable_viral(Path port);

  void handle_interrupt(const Path& slot);
  void handle_link(const Path& root_port, bool up);

  [[nodiscard]] bool has_work() const;
  /// Runs until there is no work.
  Task<> serve();
  /// Every event has been dealt with.
  [[nodiscard]] bool settled() const;
  [[nodiscard]] std::uint64_t reenumerations() const { return reenumerations_; }

  [[nodiscard]] Leases& leases() { return leases_; }

  void report(sim::Report& report) const;

 private:
  /// A slot or a root port.
  struct Slot {
    bool pending = false;    // It has to be looked at.
    bool leaving = false;    // It is switched off when its regions are idle.
    bool fresh = false;      // What is in it has come since it was last enumerated.
    bool dormant = false;    // What is in it has lost its link.
    bool link_lost = false;  // Of a root port, since it was last looked at.
  };

  [[nodiscard]] bool needs_service(const Path& path, const Slot& slot) const;
  [[nodiscard]] bool is_occupied(const Path& path) const;
  Task<> serve_root_port(Path path);
  Task<> serve_slot(Path path);
  Task<> switch_power(Path path, bool on);
  Task<> add(Path path);
  void lose(const Path& path, bool removed);
  Task<> set_viral_enable(Function function);

  RegisterBus& bus_;
  Enumerator& enumerator_;
  Regions& regions_;
  Leases leases_;
  bool viral_ = false;
  bool serving_ = false;
  std::map<Path, Slot> slots_;
  std::uint64_t adds_ = 0;
  std::uint64_t managed_removals_ = 0;
  std::uint64_t surprise_removals_ = 0;
  std::uint64_t returns_ = 0;
  std::uint64_t reenumerations_ = 0;  // The returns of root ports.
};

}  // namespace flitlab::host
