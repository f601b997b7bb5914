#include "host/io/enumerator.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "host/io/error_handler.h"
#include "regs/aer.h"
#include "regs/config_space.h"
#include "regs/pci.h"

// Each co_await stands in a statement of its own: g++ 12 mishandles temporaries in the expression around one.

namespace flitlab::host {
namespace {

namespace aer = regs::aer;
namespace cxl = regs::cxl;
namespace pci = regs::pci;

// Registers are not prefetchable, so the bridges' windows for them must lie below 4 GiB.
constexpr std::uint64_t kFirstAddress = 0x4000'0000;
constexpr std::uint64_t kAddressLimit = 0xFE00'0000;
// Above any CXL region, and above the host's own memory.
constexpr std::uint64_t kFirstPrefetchable = std::uint64_t{1} << 53U;
constexpr std::uint64_t kPrefetchableLimit = std::uint64_t{1} << 54U;
constexpr unsigned kBuses = 256;
/// The most that an empty slot gets, each with the addresses of one device. A switch takes two and its
/// ports'.
constexpr unsigned kSpareBuses = 16;
constexpr unsigned kDevicesPerBus = 32;
constexpr unsigned kFunctionsPerDevice = 8;
constexpr unsigned kLowHalf =
    0b0011;  // Byte enables that spare the status register beside a control register.

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

unsigned field(const Field& which, std::uint32_t dword) { return static_cast<unsigned>(which.get(dword)); }

std::uint32_t bus_numbers(ConfigAddress bridge, unsigned secondary, unsigned subordinate) {
  return pci::kPrimaryBus.of(bus_of(bridge.id)) | pci::kSecondaryBus.of(secondary) |
         pci::kSubordinateBus.of(subordinate);
}

std::string unusable(std::string_view part, const Path& path, std::string_view why) {
  return fmt::format("the {} at {} {}", part, to_string(path), why);
}

constexpr std::string_view kNoBus =
    "got no bus number: a root port has only 255 to give, and a slot those that it got at boot";

}  // namespace

Task<> Enumerator::run(std::size_t segments) {
  unshared_ = {.bus = 1, .address = kFirstAddress, .prefetchable = kFirstPrefetchable};
  for (std::size_t segment = 0; segment < segments; ++segment) {
    next_ = unshared_;
    end_ = {.bus = kBuses, .address = kAddressLimit, .prefetchable = kPrefetchableLimit};
    const ConfigAddress header{.segment = segment};
    const auto root_port = co_await probe(header);
    unshared_.address = next_.address;
    if (!root_port || !root_port->express) continue;
    const Path host;
    const Path path = co_await add_port(*root_port, host);
    co_await scan_root_port(path);
  }
}

Task<> Enumerator::rescan(Path path) {
  functions_.clear();
  if (shares_.contains(path)) {
    co_await scan_port(path, 0);
  } else if (path.size() == 1) {
    co_await scan_root_port(path);
  }
}

void Enumerator::forget(const Path& path, bool removed) {
  const auto below = [&](const auto& entry) { return entry.first != path && leads_to(path, entry.first); };
  std::erase_if(found_, below);
  if (removed) std::erase_if(shares_, below);
  Component& component = found_.at(path);
  component = {.port = component.port, .problem = unusable("link", path, "is down")};
}

Task<> Enumerator::scan_root_port(Path path) {
  next_ = unshared_;
  end_ = {.bus = kBuses, .address = kAddressLimit, .prefetchable = kPrefetchableLimit};
  co_await scan_port(path, 0);
  unshared_ = {.bus = 1, .address = next_.address, .prefetchable = next_.prefetchable};
}

/// Finds the function's structures, maps its registers, and switches it on.
Task<std::optional<Function>> Enumerator::probe(ConfigAddress header) {
  const std::uint32_t ids = co_await bus_.read(header + pci::kIds);
  if (ids == RegisterBus::kAllOnes) co_return std::nullopt;

  const std::uint32_t type = co_await bus_.read(header + pci::kHeaderType);
  Function function{.header = header,
                    .multi_function = pci::kMultiFunction.get(type) != 0,
                    .is_bridge = pci::kHeaderLayout.get(type) == 1};
  function.bar = co_await assign_bar(header);
  co_await find_capabilities(&function);
  co_await find_extended(&function);
  co_await enable_errors(function);
  functions_.push_back(header);
  if (function.bar) {
    if (!function.is_bridge) function.window = co_await assign_window(header);
    function.component_registers = co_await locate_component_registers(function);
    constexpr std::uint32_t kOn =
        pci::kMemorySpaceEnable.mask() | pci::kBusMasterEnable.mask() | pci::kSerrEnable.mask();
    co_await bus_.write(header + pci::kCommandStatus, kOn, kLowHalf);
  }
  co_return function;
}

/// The bits of BAR 0 that stay zero tell its size (PCIe 6.2 §7.5.1.2.1).
Task<std::optional<std::uint64_t>> Enumerator::assign_bar(ConfigAddress header) {
  const ConfigAddress bar = header + pci::kBar0;
  co_await bus_.write(bar, RegisterBus::kAllOnes);
  const std::uint32_t sized = co_await bus_.read(bar);
  const std::uint64_t size = std::uint64_t{~(sized & pci::kBarAddress.mask())} + 1;
  const std::uint64_t base = round_up(next_.address, size);
  if (pci::kBarIsIo.get(sized) != 0 || base + size > end_.address) co_return std::nullopt;

  next_.address = base + size;
  co_await bus_.write(bar, static_cast<std::uint32_t>(base));
  if (pci::kBarIs64Bit.get(sized) != 0) co_await bus_.write(bar + 4, 0);
  co_return base;
}

Task<std::optional<std::uint64_t>> Enumerator::assign_window(ConfigAddress header) {
  const ConfigAddress bar = header + pci::kBar2;
  co_await bus_.write(bar, RegisterBus::kAllOnes);
  const std::uint32_t sized = co_await bus_.read(bar);
  if (pci::kBarIsIo.get(sized) != 0 || pci::kBarIs64Bit.get(sized) == 0 ||
      pci::kBarIsPrefetchable.get(sized) == 0)
    co_return std::nullopt;
  const std::uint64_t size = std::uint64_t{~(sized & pci::kBarAddress.mask())} + 1;
  const std::uint64_t base = round_up(next_.prefetchable, size);
  if (base + size > end_.prefetchable) co_return std::nullopt;
  next_.prefetchable = base + size;
  co_await bus_.write(bar, static_cast<std::uint32_t>(base));
  co_await bus_.write(bar + 4, static_cast<std::uint32_t>(base >> 32U));
  co_return base;
}

/// Every error is unmasked and reported. The same write sets the largest payload, which all our functions
/// have.
Task<> Enumerator::enable_errors(Function function) {
  if (!function.express || !function.aer) co_return;
  constexpr std::uint32_t kControl = pci::kErrorReporting.mask() | pci::kErrorsDetected.mask() |
                                     pci::kExtendedTag.mask() | pci::kMaxPayload.of(pci::k4096Bytes) |
                                     pci::kMaxReadRequest.of(pci::k4096Bytes);
  constexpr std::uint32_t kEcrc = aer::kEcrcGeneration.mask() | aer::kEcrcCheck.mask();
  const ConfigAddress at = *function.aer;
  errors_.add({.express = *function.express, .aer = at});
  if (bus_of(at.id) == 0) co_await bus_.write(at + aer::kRootCommand, 0b111);
  co_await bus_.write(at + aer::kUncorrectableMask, 0);
  co_await bus_.write(at + aer::kCorrectableMask, 0);
  if (ecrc_) co_await bus_.write(at + aer::kControl, kEcrc);
  if (function.is_bridge)
    co_await bus_.write(function.header + pci::kBridgeControl, pci::kBridgeSerrEnable.mask());
  co_await bus_.write(*function.express + pci::kDeviceControlStatus, kControl);
  // What was logged before now has sent no message, and would hide the next error of its kind.
  co_await bus_.write(at + aer::kUncorrectableStatus, RegisterBus::kAllOnes);
  co_await bus_.write(at + aer::kCorrectableStatus, RegisterBus::kAllOnes);
}

/// What happened before now is of no interest, since a scan follows. A request for removal still is.
Task<> Enumerator::enable_slot(Function port, Path path) {
  if (!port.has_slot || !port.msi || !port.express) co_return;
  auto known = std::ranges::find(slots_, path);
  if (known == slots_.end()) known = slots_.insert(known, path);
  const auto vector = static_cast<std::uint32_t>(known - slots_.begin());
  constexpr std::uint32_t kOn = pci::kSlotEnables | pci::kAttentionIndicator.of(pci::kIndicatorOff) |
                                pci::kPowerIndicator.of(pci::kIndicatorOn) | pci::kPresenceChanged.mask() |
                                pci::kLinkChanged.mask();
  const ConfigAddress msi = *port.msi;
  co_await bus_.write(msi + pci::kMsiAddress, kMsiAddress);
  co_await bus_.write(msi + pci::kMsiData, vector);
  co_await bus_.write(msi, pci::kMsiEnable.mask());
  co_await bus_.write(*port.express + pci::kSlotControlStatus, kOn);
}

/// The walks are bounded by the room that there is, in case a list loops.
Task<> Enumerator::find_capabilities(Function* function) {
  const std::uint32_t pointer = co_await bus_.read(function->header + pci::kCapabilitiesPointer);
  unsigned offset = pointer & 0xFCU;
  for (unsigned left = pci::kFirstExtended / 4; offset != 0 && left > 0; --left) {
    const ConfigAddress at = function->header + offset;
    const std::uint32_t entry = co_await bus_.read(at);
    if (entry == RegisterBus::kAllOnes) break;
    if (pci::kCapabilityId.get(entry) == pci::kMsiId) function->msi = at;
    if (pci::kCapabilityId.get(entry) == pci::kExpressId) {
      function->express = at;
      function->has_slot = pci::kSlotImplemented.get(entry) != 0;
      if (!function->has_slot) break;  // Only a slot's interrupt is used.
    }
    offset = field(pci::kNextCapability, entry) & ~3U;
  }
}

Task<> Enumerator::find_extended(Function* function) {
  unsigned offset = pci::kFirstExtended;
  for (unsigned left = pci::kConfigSpaceBytes / 4; offset != 0 && left > 0; --left) {
    const ConfigAddress at = function->header + offset;
    const std::uint32_t entry = co_await bus_.read(at);
    if (entry == RegisterBus::kAllOnes) break;
    offset = field(pci::kNextExtended, entry) & ~3U;
    if (pci::kExtendedId.get(entry) == pci::kAerId) function->aer = at;
    if (pci::kExtendedId.get(entry) == pci::kSerialNumberId) {
      const std::uint64_t low = co_await bus_.read(at + 4);
      const std::uint64_t high = co_await bus_.read(at + 8);
      function->serial = high << 32U | low;
    }
    if (pci::kExtendedId.get(entry) != pci::kDvsecCapabilityId) continue;

    const std::uint32_t vendor = co_await bus_.read(at + pci::kDvsecHeader1);
    const std::uint32_t id = co_await bus_.read(at + pci::kDvsecHeader2);
    if (pci::kDvsecVendor.get(vendor) != cxl::kVendor) continue;
    function->dvsecs.emplace(static_cast<cxl::Dvsec>(pci::kDvsecId.get(id)), at);
  }
}

/// `port` is a root port or a downstream port.
Task<Path> Enumerator::add_port(Function port, Path parent) {
  const std::uint32_t capabilities = co_await bus_.read(port.express.value() + pci::kLinkCapabilities);
  Path path = std::move(parent);
  path.push_back(field(pci::kPortNumber, capabilities));
  found_[path] = {.port = port};
  co_await enable_slot(port, path);
  co_return path;
}

/// If it is a slot whose link is down, it gets `spare` buses. Any other port whose link is down gets none.
Task<> Enumerator::scan_port(Path path, unsigned spare) {
  Component& component = found_.at(path);
  const Function port = component.port;
  const std::uint32_t link_status = co_await bus_.read(port.express.value() + pci::kLinkControlStatus);
  const bool up = link_status != RegisterBus::kAllOnes && pci::kLinkActive.get(link_status) != 0;
  component.problem = unusable("link", path, up ? kNoBus : "is down");
  if (!up && !port.has_slot) co_return;

  const Mark outer_end = end_;
  const bool known = shares_.contains(path);
  if (known) std::tie(next_, end_) = std::pair{shares_.at(path).begin, shares_.at(path).end};
  const auto begin = co_await open(port.header);
  if (begin) {
    if (up) co_await scan_link(path, begin->bus);
    const unsigned least = !port.has_slot ? 0 : up ? 1 : spare;
    next_ =
        known
            ? end_
            : Mark{std::min(end_.bus, std::max(next_.bus, begin->bus + least)),
                   std::min(end_.address, std::max(next_.address, begin->address + least * pci::kWindowUnit)),
                   std::min(end_.prefetchable,
                            std::max(next_.prefetchable,
                                     begin->prefetchable + std::uint64_t{least} * regs::kWindowBytes))};
    co_await close(port.header, *begin);
    shares_[path] = {*begin, next_};
  }
  end_ = outer_end;
}

Task<> Enumerator::scan_link(Path path, unsigned bus) {
  Component& component = found_.at(path);
  const Function port = component.port;
  std::uint32_t flex_bus_status = 0;
  if (port.dvsecs.contains(cxl::Dvsec::kFlexBus)) {
    flex_bus_status = co_await bus_.read(port.dvsecs.at(cxl::Dvsec::kFlexBus) + cxl::kFlexBusControlStatus);
  }
  // In Flit Mode a CXL link is always VH, and that bit stays clear (CXL 3.1 Tables 6-11 and 6-13).
  const std::uint32_t link_status2 = co_await bus_.read(port.express.value() + pci::kLinkControlStatus2);
  component.flit_mode = pci::kFlitModeStatus.get(link_status2) != 0;
  component.flex_bus_status = flex_bus_status | cxl::kVhEnabled.of(component.flit_mode ? 1 : 0);

  const ConfigAddress partner{.segment = port.header.segment, .id = wire::make_bdf(bus, 0, 0)};
  const auto function = co_await probe(partner);
  if (!function) {
    component.problem = unusable("link", path, "is up, but nothing behind it answers configuration reads");
    co_return;
  }
  component.function = function;
  component.lease = std::make_shared<const bool>();
  component.problem = co_await inspect(&component, path);
  for (unsigned number = 1; function->multi_function && number < kFunctionsPerDevice; ++number) {
    const ConfigAddress other{.segment = partner.segment, .id = wire::make_bdf(bus, 0, number)};
    co_await probe(other);
  }
  if (function->is_bridge) co_await scan_switch(*function, path);
}

/// All the downstream ports' BARs come before the first window, which keeps the windows small.
Task<> Enumerator::scan_switch(Function upstream, Path path) {
  const auto begin = co_await open(upstream.header);
  if (!begin) {
    found_[path].problem = unusable("switch", path, kNoBus);
    co_return;
  }
  std::vector<Function> ports;
  for (unsigned device = 0; device < kDevicesPerBus; ++device) {
    unsigned functions = 1;
    for (unsigned number = 0; number < functions; ++number) {
      const ConfigAddress header{.segment = upstream.header.segment,
                                 .id = wire::make_bdf(begin->bus, device, number)};
      auto function = co_await probe(header);
      if (!function) continue;
      if (function->multi_function) functions = kFunctionsPerDevice;
      if (function->is_bridge && function->express) ports.push_back(std::move(*function));
    }
  }
  // Empty slots take no more than half of what is left.
  const auto spare = static_cast<unsigned>(
      std::clamp<std::size_t>((end_.bus - next_.bus) / (2 * ports.size() + 1), 1, kSpareBuses));
  for (const Function& port : ports) {
    const Path below = co_await add_port(port, path);
    co_await scan_port(below, spare);
  }
  co_await close(upstream.header, *begin);
}

/// Why the link or the function behind it is not fit for CXL.mem (CXL 2.0 §9.12.3).
Task<std::string> Enumerator::inspect(Component* component, Path path) {
  const Function& function = *component->function;
  const std::uint32_t flex_bus_status = component->flex_bus_status;
  if (cxl::kIoEnabled.get(flex_bus_status) == 0)
    co_return unusable("link", path, "trained as PCIe, not as CXL");
  if (cxl::kMemEnabled.get(flex_bus_status) == 0) co_return unusable("link", path, "trained without CXL.mem");
  if (function.is_bridge && cxl::kVhEnabled.get(flex_bus_status) == 0) {
    co_return unusable("link", path,
                       "trained in CXL 1.1 mode, which allows a device but no switch behind it");
  }

  const std::string_view part = function.is_bridge ? "switch" : "device";
  if (!function.bar)
    co_return unusable(part, path, "got no address for its registers: there is no room below 4 GiB");
  if (!function.component_registers)
    co_return unusable(part, path, "has no Register Locator for component registers in BAR 0");
  if (function.is_bridge) co_return "";

  if (!function.dvsecs.contains(cxl::Dvsec::kDevice))
    co_return unusable(part, path, "has no CXL device DVSEC");
  const ConfigAddress dvsec = function.dvsecs.at(cxl::Dvsec::kDevice);
  const std::uint32_t capability = co_await bus_.read(dvsec + cxl::kDeviceCapability);
  const std::uint32_t high = co_await bus_.read(dvsec + cxl::kRangeSizeHigh);
  const std::uint32_t low = co_await bus_.read(dvsec + cxl::kRangeSizeLow);
  if (cxl::kMemCapable.get(capability) == 0 || cxl::kMemoryInfoValid.get(low) == 0 ||
      cxl::kMemoryActive.get(low) == 0) {
    co_return unusable(part, path, "has no active memory");
  }
  component->capacity = cxl::join(high, low);
  co_return "";
}

Task<std::optional<MemoryAddress>> Enumerator::locate_component_registers(Function function) {
  if (!function.dvsecs.contains(cxl::Dvsec::kRegisterLocator)) co_return std::nullopt;
  const ConfigAddress locator = function.dvsecs.at(cxl::Dvsec::kRegisterLocator);
  const std::uint32_t header = co_await bus_.read(locator + pci::kDvsecHeader1);
  if (header == RegisterBus::kAllOnes) co_return std::nullopt;
  for (unsigned entry = cxl::kFirstLocator; entry + 8 <= pci::kDvsecLength.get(header); entry += 8) {
    const std::uint32_t low = co_await bus_.read(locator + entry);
    if (cxl::kBlockId.get(low) != cxl::kComponentBlock || cxl::kBlockBar.get(low) != 0) continue;
    const std::uint64_t high = co_await bus_.read(locator + entry + 4);
    const std::uint64_t offset = high << 32U | (low & cxl::kBlockOffsetLow.mask());
    co_return MemoryAddress{.segment = function.header.segment, .address = *function.bar + offset};
  }
  co_return std::nullopt;
}

Task<std::optional<Enumerator::Mark>> Enumerator::open(ConfigAddress bridge) {
  if (next_.bus >= end_.bus) co_return std::nullopt;
  next_.address = round_up(next_.address, pci::kWindowUnit);
  const Mark begin = next_;
  ++next_.bus;
  co_await bus_.write(bridge + pci::kBusNumbers, bus_numbers(bridge, begin.bus, end_.bus - 1));
  co_return begin;
}

/// A bridge with nothing behind it ends with its limit below its base, which closes the window.
Task<> Enumerator::close(ConfigAddress bridge, Mark begin) {
  next_.address = round_up(next_.address, pci::kWindowUnit);
  const std::uint32_t window = pci::kWindowBase.of(begin.address / pci::kWindowUnit) |
                               pci::kWindowLimit.of(next_.address / pci::kWindowUnit - 1);
  co_await bus_.write(bridge + pci::kMemoryWindow, window);
  if (next_.prefetchable > begin.prefetchable) {
    const std::uint64_t base = begin.prefetchable;
    const std::uint64_t limit = next_.prefetchable - 1;
    const std::uint32_t low = pci::kWindowBase.of(static_cast<std::uint32_t>(base) / pci::kWindowUnit) |
                              pci::kWindowLimit.of(static_cast<std::uint32_t>(limit) / pci::kWindowUnit);
    // The base goes first, so that the window never holds another's addresses.
    co_await bus_.write(bridge + pci::kPrefetchableBaseHigh, static_cast<std::uint32_t>(base >> 32U));
    co_await bus_.write(bridge + pci::kPrefetchableWindow, low);
    co_await bus_.write(bridge + pci::kPrefetchableLimitHigh, static_cast<std::uint32_t>(limit >> 32U));
  }
  co_await bus_.write(bridge + pci::kBusNumbers, bus_numbers(bridge, begin.bus, next_.bus - 1));
}

}  // namespace flitlab::host
