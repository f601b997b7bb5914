#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/task.h"
#include "host/io/register_bus.h"
#include "host/region_plan.h"
#include "regs/cxl.h"

namespace flitlab::host {

class ErrorHandler;

/// A function, with the places of the structures that it has.
struct Function {
  ConfigAddress header;
  bool multi_function = false;
  bool is_bridge = false;
  std::optional<std::uint64_t> bar;     ///< None if the address space ran out.
  std::optional<std::uint64_t> window;  ///< The address of a device's BAR 2.
  std::optional<ConfigAddress> express;
  std::optional<ConfigAddress> msi;
  std::optional<ConfigAddress> aer;
  bool has_slot = false;
  std::uint64_t serial = 0;  ///< 0: it shows none.
  std::map<regs::cxl::Dvsec, ConfigAddress> dvsecs;
  std::optional<MemoryAddress> component_registers;
};

/// What enumeration found at a root port or a downstream port, and behind it.
struct Component {
  Function port;
  /// Flex Bus Port Status, with VH set in Flit Mode too.
  std::uint32_t flex_bus_status = 0;
  bool flit_mode = false;
  std::optional<Function> function;  ///< A device, or a switch's upstream port. None: `problem` says why.
  /// Why CXL.mem cannot pass the port, as in "the link at root port 0 is down". Empty if it can.
  std::string problem;
  std::uint64_t capacity = 0;
};

using Hierarchy = std::map<Path, Component>;

/// Where the root complex takes interrupts.
inline constexpr std::uint64_t kMsiAddress = 0xFEE0'0000;

/// Walks the hierarchy depth first, as PCI firmware does: gives out bus numbers, BARs and bridge windows, and
/// reads the DVSECs (CXL 2.0 §9.12). It knows nothing but what configuration reads tell it.
///
/// A port keeps the bus numbers and addresses that it was first given, and an empty slot gets some to spare.
class Enumerator {
 public:
  /// It tells `errors` of each function whose error reporting it enables.
  Enumerator(RegisterBus& bus, ErrorHandler& errors) : bus_{bus}, errors_{errors} {}

  void request_ecrc() { ecrc_ = true; }

  Task<> run(std::size_t segments);
  /// Enumerates what is behind a port that it has found, and behind which it knows of nothing.
  Task<> rescan(Path path);
  /// Forgets what was behind a port. Unless it was `removed`, it will get the same numbers when it is back.
  void forget(const Path& path, bool removed);

  [[nodiscard]] const Hierarchy& hierarchy() const { return found_; }
  /// Every function that answered the last scan.
  [[nodiscard]] const std::vector<ConfigAddress>& functions() const { return functions_; }
  /// The slots that the last scan found again, and that had been emptied or filled without its knowledge.
  [[nodiscard]] const std::vector<Path>& changed_slots() const { return changed_slots_; }
  /// The slot whose MSI has that data. Null if there is none.
  [[nodiscard]] const Path* slot_of(std::uint32_t vector) const {
    return vector < slots_.size() ? &slots_[vector] : nullptr;
  }

 private:
  /// A place in each of the three spaces that it gives out.
  struct Mark {
    unsigned bus = 0;
    std::uint64_t address = 0;
    std::uint64_t prefetchable = 0;
  };
  /// What a port has, up to but without `end`.
  struct Share {
    Mark begin;
    Mark end;
  };

  Task<std::optional<Function>> probe(ConfigAddress header);
  Task<std::optional<std::uint64_t>> assign_bar(ConfigAddress header);
  Task<> find_capabilities(Function* function);
  Task<std::optional<std::uint64_t>> assign_window(ConfigAddress header);
  Task<> find_extended(Function* function);
  Task<> enable_errors(Function function);
  Task<> enable_slot(Function port, Path path);

  Task<Path> add_port(Function port, Path parent);
  Task<> scan_root_port(Path path);
  Task<> scan_port(Path path, unsigned spare);
  Task<> scan_link(Path path, unsigned bus);
  Task<> scan_switch(Function upstream, Path path);
  Task<std::string> inspect(Component* component, Path path);
  Task<std::optional<MemoryAddress>> locate_component_registers(Function function);

  /// Its buses and windows stay open-ended while what lies behind it is scanned. Gives where they begin.
  Task<std::optional<Mark>> open(ConfigAddress bridge);
  Task<> close(ConfigAddress bridge, Mark begin);

  RegisterBus& bus_;
  ErrorHandler& errors_;
  bool ecrc_ = false;
  Hierarchy found_;
  std::vector<ConfigAddress> functions_;
  std::map<Path, Share> shares_;
  std::vector<Path> slots_;  // By MSI data.
  std::vector<Path> changed_slots_;
  Mark next_;
  Mark end_;
  Mark unshared_;  // What no root port has yet.
};

}  // namespace flitlab::host
