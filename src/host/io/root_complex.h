#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "base/ring.h"
#include "host/cache/firmware.h"
#include "host/io/config_dump.h"
#include "host/io/leases.h"
#include "host/io/register_bus.h"
#include "host/region_plan.h"
#include "host/regions.h"
#include "link/io/memory.h"
#include "regs/function.h"
#include "regs/interleave.h"
#include "regs/port_registers.h"
#include "sim/report.h"
#include "wire/tlp.h"

namespace flitlab::host {

/// A host's root ports, its CXL memory windows, and the firmware that sets up what lies below them.
/// Each root port is a host bridge with a PCI segment of its own, in which it is 00:00.0.
class RootComplex {
 public:
  /// The memory that devices can reach. It lies above any CXL region.
  static constexpr std::uint64_t kMemoryBase = std::uint64_t{1} << 52U;
  static constexpr std::uint64_t kMemoryBytes = 256U << 20U;

  struct Outgoing {
    std::size_t port = 0;  ///< Into `root_ports`, as everywhere here.
    wire::Tlp tlp;
  };

  /// The ports must outlive it. Each target's capacity is read from the device, whatever `regions` says.
  RootComplex(std::span<regs::PortRegisters* const> root_ports, std::vector<RegionRequest> regions);
  RootComplex(const RootComplex&) = delete;
  RootComplex(RootComplex&& other) noexcept;
  RootComplex& operator=(const RootComplex&) = delete;
  RootComplex& operator=(RootComplex&& other) noexcept;
  ~RootComplex();

  /// Has the firmware end by reading every function's configuration space. Call it before start().
  void request_dump();
  /// Has it enable ECRC in every function. The same.
  void request_ecrc();
  /// Has it set Viral Enable in every switch port and device. The same.
  void enable_viral();
  /// `user` must outlive it. The same.
  void set_user(RegionUser& user);
  /// Leaves everything to other software, so the firmware never runs. `interrupt` is given each MSI. The
  /// same.
  void hand_over(std::function<void(const wire::Tlp&)> interrupt) { guest_interrupt_ = std::move(interrupt); }
  [[nodiscard]] bool handed_over() const { return guest_interrupt_ != nullptr; }
  /// Begins enumeration, once. A link that is not DL_Active when its turn comes counts as down.
  void start();
  /// Call it until it gives none, after start() and after each handle_*().
  std::optional<Outgoing> poll_request();
  void handle_tlp(std::size_t port, const wire::Tlp& tlp);
  /// The firmware's request has had no completion in time (PCIe 6.2 §2.8).
  void handle_timeout();
  /// That root port has become DL_Active, or has lost its link.
  void handle_link(std::size_t port, bool up);
  /// A region has become idle.
  void handle_idle() { run_firmware(); }
  /// Has the firmware drop what lies below that root port and enumerate it anew, as after a reset by
  /// software.
  void rescan(std::size_t port);
  /// Something else may have logged an error in that root port.
  void handle_own_errors(std::size_t port);

  [[nodiscard]] regs::Function& root_port(std::size_t port) { return root_ports_[port]; }
  /// Other software may begin an access on it unless awaits_completion(). IoAgent::handle_idle sends it.
  [[nodiscard]] RegisterBus& bus();
  [[nodiscard]] io::Memory& memory() { return memory_; }
  void report(sim::Report& report) const;

  /// It has booted.
  [[nodiscard]] bool done() const;
  /// It has dealt with every hot-plug event that it knows of.
  [[nodiscard]] bool settled() const;
  /// One for the boot, and one each time that a root port's link has come back and its regions are set up.
  [[nodiscard]] std::uint64_t enumerations() const;
  [[nodiscard]] bool awaits_completion() const;
  /// Empty unless a request is unanswered.
  [[nodiscard]] std::string waiting_for() const;
  /// Where region `index` lies, or why it could not be set up. Final once done().
  /// A device on a CXL 1.1 link is usable, but a switch on one is not.
  [[nodiscard]] const Expected<RegionPlan>& region(std::size_t index) const;
  [[nodiscard]] const Regions& regions() const;
  [[nodiscard]] const Hierarchy& hierarchy() const;
  [[nodiscard]] Leases& leases();
  [[nodiscard]] const Leases& leases() const;
  // These too are final once done().
  [[nodiscard]] const Caches& caches() const;
  [[nodiscard]] const std::vector<ConfigDump>& dump() const;

  /// The root port to which a CXL.mem request goes.
  [[nodiscard]] std::optional<std::size_t> decode(Hpa address) const {
    for (const Window& window : windows_) {
      if (!window.range.contains(address)) continue;
      const regs::Interleave& ways = window.range.interleave;
      return window
          .ports[window.xor_maps.empty() ? ways.way(address) : ways.xor_way(address, window.xor_maps)];
    }
    return std::nullopt;
  }

 private:
  struct Window {
    regs::InterleavedRange range;
    std::vector<std::uint64_t> xor_maps;
    std::vector<std::size_t> ports;
  };
  struct Firmware;

  void take(std::size_t port, const wire::Tlp& tlp);
  void take_completion(std::size_t port, const wire::Tlp& completion);
  void log_message(std::size_t port, const wire::Tlp& message);
  void take_interrupt(const wire::Tlp& write);
  void run_firmware();
  void issue(std::size_t port, const wire::Tlp& request);
  void open_windows();

  std::vector<Window> windows_;
  std::vector<regs::Function> root_ports_;
  Ring<Outgoing> outgoing_;
  io::Memory memory_;
  std::optional<wire::Bdf> misaddressed_;  // Of a completion that had the tag which the firmware awaits.
  std::uint64_t timeouts_ = 0;
  std::string first_timeout_;
  std::unique_ptr<Firmware> firmware_;
  std::function<void(const wire::Tlp&)> guest_interrupt_;
};

}  // namespace flitlab::host
