#include "host/io/hot_plug.h"

#include <algorithm>
#include <utility>

#include "regs/cxl.h"
#include "regs/pci.h"

// Each co_await stands in a statement of its own: g++ 12 mishandles temporaries in the expression around one.

namespace flitlab::host {
namespace {

namespace cxl = regs::cxl;
namespace pci = regs::pci;

// Byte enables.
constexpr unsigned kControlHalf = 0b0011;
constexpr unsigned kStatusHalf = 0b1100;

}  // namespace

void HotPlug::handle_interrupt(const Path& slot) {
  if (!enumerator_.hierarchy().contains(slot)) return;
  slots_[slot].pending = true;
  regions_.set_doubt(slot, true);
}

void HotPlug::handle_link(const Path& root_port, bool up) {
  if (!enumerator_.hierarchy().contains(root_port)) return;  // Enumeration is still to get there.
  slots_[root_port].link_lost |= !up;
  handle_interrupt(root_port);
}

bool HotPlug::needs_service(const Path& path, const Slot& slot) const {
  return slot.pending || (slot.leaving && regions_.is_idle(path));
}

bool HotPlug::has_work() const {
  return std::ranges::any_of(slots_,
                             [this](const auto& entry) { return needs_service(entry.first, entry.second); });
}

bool HotPlug::settled() const {
  return !serving_ && std::ranges::none_of(slots_, [](const auto& entry) {
    return entry.second.pending || entry.second.leaving;
  });
}

bool HotPlug::is_occupied(const Path& path) const {
  return enumerator_.hierarchy().at(path).function.has_value();
}

/// A port comes before those behind it, which its loss takes along.
Task<> HotPlug::serve() {
  serving_ = true;
  while (has_work()) {
    const Path path = std::ranges::find_if(slots_, [this](const auto& entry) {
                        return needs_service(entry.first, entry.second);
                      })->first;
    Slot& slot = slots_.at(path);
    if (!std::exchange(slot.pending, false)) {
      managed_removals_ += is_occupied(path) || slot.dormant ? 1U : 0U;
      lose(path, /*removed=*/true);
      co_await switch_power(path, /*on=*/false);
    } else if (path.size() == 1) {
      co_await serve_root_port(path);
    } else {
      co_await serve_slot(path);
    }
    regions_.set_doubt(path, slot.pending || slot.leaving);
  }
  serving_ = false;
}

Task<> HotPlug::serve_root_port(Path path) {
  if (std::exchange(slots_.at(path).link_lost, false)) lose(path, /*removed=*/false);
  if (is_occupied(path)) co_return;
  co_await add(path);
  reenumerations_ += is_occupied(path) ? 1U : 0U;
}

Task<> HotPlug::serve_slot(Path path) {
  Slot& slot = slots_.at(path);
  const ConfigAddress at = enumerator_.hierarchy().at(path).port.express.value() + pci::kSlotControlStatus;
  const std::uint32_t status = co_await bus_.read(at);
  if (status == RegisterBus::kAllOnes) co_return;

  // The switch drops a removed device's requests until the event is cleared, so they are given up first.
  const bool presence_changed = pci::kPresenceChanged.get(status) != 0;
  if (presence_changed) {
    surprise_removals_ += is_occupied(path) || slot.dormant ? 1U : 0U;
    lose(path, /*removed=*/true);
  } else if (pci::kLinkChanged.get(status) != 0 && is_occupied(path)) {
    lose(path, /*removed=*/false);
  }
  co_await bus_.write(at, status & pci::kSlotEvents, kStatusHalf);

  // An event that came before that write has sent no interrupt of its own.
  const std::uint32_t after = co_await bus_.read(at);
  if (after == RegisterBus::kAllOnes) co_return;
  slot.pending |= (after & pci::kSlotEvents) != 0;
  if (pci::kPresence.get(after) == 0) co_return;
  slot.leaving |= pci::kButtonPressed.get(status) != 0;
  if (slot.leaving) co_return;
  if (presence_changed) co_await switch_power(path, /*on=*/true);
  const bool was_on = pci::kPowerOff.get(after) == 0;
  if (was_on && !slot.pending && !is_occupied(path)) co_await add(path);
}

/// The link that follows the power brings an event of its own.
Task<> HotPlug::switch_power(Path path, bool on) {
  const ConfigAddress express = enumerator_.hierarchy().at(path).port.express.value();
  if (on) {
    const std::uint32_t link = co_await bus_.read(express + pci::kLinkControlStatus);
    if (link != RegisterBus::kAllOnes && pci::kLinkDisable.get(link) != 0)
      co_await bus_.write(express + pci::kLinkControlStatus, link & ~pci::kLinkDisable.mask(), kControlHalf);
  }
  const std::uint32_t control = pci::kSlotEnables | pci::kAttentionIndicator.of(pci::kIndicatorOff) |
                                pci::kPowerIndicator.of(on ? pci::kIndicatorOn : pci::kIndicatorOff) |
                                pci::kPowerOff.of(on ? 0 : 1);
  co_await bus_.write(express + pci::kSlotControlStatus, control, kControlHalf);
}

Task<> HotPlug::add(Path path) {
  co_await enumerator_.rescan(path);
  for (const Path& changed : enumerator_.changed_slots()) {
    regions_.handle_absence(changed);
    leases_.handle_loss(changed, /*removed=*/true);
  }
  if (!is_occupied(path)) co_return;
  Slot& slot = slots_.at(path);
  const bool hot_added = std::exchange(slot.fresh, false);
  slot.dormant = false;
  ++(hot_added ? adds_ : returns_);
  co_await enable_viral(path);
  co_await regions_.handle_arrival(path, hot_added);
  leases_.handle_arrival(path, enumerator_.hierarchy());
}

void HotPlug::lose(const Path& path, bool removed) {
  Slot& slot = slots_.at(path);
  slot.dormant = !removed && (slot.dormant || is_occupied(path));
  slot.fresh |= removed;
  slot.leaving &= !removed;
  std::erase_if(slots_,
                [&](const auto& entry) { return entry.first != path && leads_to(path, entry.first); });
  enumerator_.forget(path, removed);
  regions_.handle_loss(path, removed);
  leases_.handle_loss(path, removed);
}

Task<> HotPlug::enable_viral(Path port) {
  for (const auto& [path, component] : enumerator_.hierarchy()) {
    if (!viral_ || !leads_to(port, path)) continue;
    if (path.size() > 1) co_await set_viral_enable(component.port);
    if (component.function) co_await set_viral_enable(*component.function);
  }
}

Task<> HotPlug::set_viral_enable(Function function) {
  const auto dvsec =
      function.dvsecs.find(function.is_bridge ? cxl::Dvsec::kPortExtensions : cxl::Dvsec::kDevice);
  if (dvsec == function.dvsecs.end()) co_return;
  const ConfigAddress control = dvsec->second + cxl::kPortControl;
  const std::uint32_t before = co_await bus_.read(control);
  co_await bus_.write(control, before | cxl::kViralEnable.mask(), /*byte_enables=*/0b0010);
}

void HotPlug::report(sim::Report& report) const {
  report.count("hot_plug.adds", adds_);
  report.count("hot_plug.managed_removals", managed_removals_);
  report.count("hot_plug.surprise_removals", surprise_removals_);
  report.count("hot_plug.returns", returns_);
}

}  // namespace flitlab::host
