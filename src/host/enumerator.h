#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/region_plan.h"
#include "host/register_bus.h"
#include "host/task.h"
#include "regs/cxl.h"

namespace flitlab::host {

/// What enumeration found behind a root port or a downstream port.
struct Component {
  /// Why CXL.mem cannot pass the port, as in "the link at root port 0 is down". Empty if it can.
  std::string problem;
  bool is_switch = false;
  MemoryAddress component_registers;
  ConfigAddress device_dvsec;  ///< Of a device, as is the next.
  std::uint64_t capacity = 0;
};

using Hierarchy = std::map<Path, Component>;

/// Walks the hierarchy depth first, as PCI firmware does: gives out bus numbers, BARs and bridge windows, and
/// reads the DVSECs (CXL 2.0 §9.12). It knows nothing but what configuration reads tell it.
class Enumerator {
 public:
  explicit Enumerator(RegisterBus& bus) : bus_{bus} {}

  Task<Hierarchy> run(std::size_t segments);

 private:
  /// A function, with the places of the structures that it has.
  struct Function {
    ConfigAddress header;
    bool multi_function = false;
    bool is_bridge = false;
    std::optional<std::uint64_t> bar;  // None if the address space ran out.
    std::optional<ConfigAddress> express;
    std::map<regs::cxl::Dvsec, ConfigAddress> dvsecs;
  };

  Task<std::optional<Function>> probe(ConfigAddress header);
  Task<std::optional<std::uint64_t>> assign_bar(ConfigAddress header);
  Task<std::optional<ConfigAddress>> find_express(ConfigAddress header);
  Task<std::map<regs::cxl::Dvsec, ConfigAddress>> find_dvsecs(ConfigAddress header);

  Task<> scan_port(Function port, Path parent);
  Task<> scan_switch(Function upstream, Path path);
  Task<Component> inspect(Function function, Path path, std::uint32_t flex_bus_status);
  Task<std::optional<MemoryAddress>> locate_component_registers(Function function);

  /// A bridge whose buses and window stay open-ended while what lies behind it is scanned.
  struct OpenBridge {
    ConfigAddress header;
    unsigned secondary = 0;
    std::uint64_t window_base = 0;
  };
  Task<std::optional<OpenBridge>> open(ConfigAddress header);
  Task<> close(OpenBridge bridge);

  RegisterBus& bus_;
  Hierarchy found_;
  unsigned last_bus_ = 0;
  std::uint64_t next_address_ = 0;
};

}  // namespace flitlab::host
