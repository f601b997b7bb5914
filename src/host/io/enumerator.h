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
  std::optional<ConfigAddress> aer;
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

/// Walks the hierarchy depth first, as PCI firmware does: gives out bus numbers, BARs and bridge windows, and
/// reads the DVSECs (CXL 2.0 §9.12). It knows nothing but what configuration reads tell it.
class Enumerator {
 public:
  /// It tells `errors` of each function whose error reporting it enables.
  Enumerator(RegisterBus& bus, ErrorHandler& errors, bool ecrc) : bus_{bus}, errors_{errors}, ecrc_{ecrc} {}

  Task<Hierarchy> run(std::size_t segments);
  /// Every function that answered.
  [[nodiscard]] const std::vector<ConfigAddress>& functions() const { return functions_; }

 private:
  Task<std::optional<Function>> probe(ConfigAddress header);
  Task<std::optional<std::uint64_t>> assign_bar(ConfigAddress header);
  Task<std::optional<ConfigAddress>> find_express(ConfigAddress header);
  Task<std::optional<std::uint64_t>> assign_window(ConfigAddress header);
  Task<> find_extended(Function* function);
  Task<> enable_errors(Function function);

  Task<> scan_port(Function port, Path parent);
  Task<> scan_switch(Function upstream, Path path);
  Task<std::string> inspect(Component* component, Path path);
  Task<std::optional<MemoryAddress>> locate_component_registers(Function function);

  /// A bridge whose buses and window stay open-ended while what lies behind it is scanned.
  struct OpenBridge {
    ConfigAddress header;
    unsigned secondary = 0;
    std::uint64_t window_base = 0;
    std::uint64_t prefetchable_base = 0;
  };
  Task<std::optional<OpenBridge>> open(ConfigAddress header);
  Task<> close(OpenBridge bridge);

  RegisterBus& bus_;
  ErrorHandler& errors_;
  bool ecrc_;
  Hierarchy found_;
  std::vector<ConfigAddress> functions_;
  unsigned last_bus_ = 0;
  std::uint64_t next_address_ = 0;
  std::uint64_t next_prefetchable_ = 0;
};

}  // namespace flitlab::host
