#include "switch/io/slots.h"

#include <algorithm>
#include <utility>

#include "regs/pci.h"

namespace flitlab::sw {
namespace {

namespace pci = regs::pci;

constexpr unsigned kSlotRegister = regs::place::kExpress + pci::kSlotControlStatus;

}  // namespace

std::optional<wire::Tlp> Slots::follow(std::size_t vppb) {
  regs::Function& bridge = router_.bridge(vppb);
  Slot& slot = slots_[vppb];
  std::uint32_t value = bridge.config().read(kSlotRegister);
  ports_.set_powered(vppb, pci::kPowerOff.get(value) == 0);
  ports_.set_disabled(vppb, bridge.disables_link());
  ports_.set_in_reset(vppb, bridge.resets_secondary_bus());

  value = ask_for_power(vppb, follow_presence(vppb, value));
  const bool active = bridge.link_active();
  if (std::exchange(slot.link_active, active) != active) value |= pci::kLinkChanged.mask();
  if (!active) ports_.set_open(vppb, false);
  bridge.config().set(kSlotRegister, value);

  // An MSI is an edge (§6.7.3.4).
  std::optional<wire::Tlp> interrupt = wants_interrupt(vppb) ? bridge.msi() : std::nullopt;
  return std::exchange(slot.interrupting, interrupt.has_value()) ? std::nullopt : interrupt;
}

/// A reset of the switch undoes its bindings and makes them again in no time, which is no change of presence.
std::uint32_t Slots::follow_presence(std::size_t vppb, std::uint32_t value) {
  const bool occupied = ports_.is_occupied(vppb);
  if ((pci::kPresence.get(value) != 0) == occupied) return value;
  Slot& slot = slots_[vppb];
  const Instant now = ports_.upstream().now();
  bool changed = true;
  if (occupied) {
    const std::pair occupant{ports_[vppb].index, ports_[vppb].ld};
    changed =
        std::exchange(slot.occupant, occupant) != occupant || slot.emptied != now || slot.changed_before;
    slot.needs_power = !std::exchange(slot.surprised, false);
  } else {
    slot.emptied = now;
    slot.surprised = pci::kPowerIndicator.get(value) == pci::kIndicatorOn;
    slot.changed_before = pci::kPresenceChanged.get(value) != 0;
  }
  return ((value ^ pci::kPresence.mask()) & ~pci::kPresenceChanged.mask()) |
         pci::kPresenceChanged.of(changed ? 1 : 0);
}

/// A host that leaves the interrupt for presence off, as Linux does where there is a button, cannot see a
/// bind to a slot without power. So the switch presses the button as an operator would: once the Power
/// Indicator has stopped blinking. A host that is still dealing with a surprise looks at the slot again by
/// itself.
std::uint32_t Slots::ask_for_power(std::size_t vppb, std::uint32_t value) {
  Slot& slot = slots_[vppb];
  const std::uint64_t indicator = pci::kPowerIndicator.get(value);
  if (indicator == pci::kIndicatorOff) slot.surprised = false;
  slot.needs_power = slot.needs_power && pci::kPresence.get(value) != 0 && pci::kPowerOff.get(value) != 0 &&
                     pci::kButtonEnable.get(value) != 0 && pci::kPresenceChangedEnable.get(value) == 0;
  if (!slot.needs_power || indicator == pci::kIndicatorBlinks) return value;
  slot.needs_power = false;
  return value | pci::kButtonPressed.mask() | pci::kPresenceChanged.mask();
}

bool Slots::wants_interrupt(std::size_t vppb) const {
  const std::uint32_t value = router_.bridge(vppb).config().read(kSlotRegister);
  const auto both = [value](const Field& event, const Field& enable) {
    return (event.get(value) & enable.get(value)) != 0;
  };
  return pci::kHotPlugInterruptEnable.get(value) != 0 &&
         (both(pci::kButtonPressed, pci::kButtonEnable) ||
          both(pci::kPresenceChanged, pci::kPresenceChangedEnable) ||
          both(pci::kLinkChanged, pci::kLinkChangedEnable));
}

void Slots::press_button(std::size_t vppb) {
  router_.bridge(vppb).config().raise(kSlotRegister, pci::kButtonPressed.mask());
}

std::uint16_t Slots::link_control(std::size_t vppb) const {
  return static_cast<std::uint16_t>(
      router_.bridge(vppb).config().read(regs::place::kExpress + pci::kLinkControlStatus));
}

std::uint16_t Slots::slot_control(std::size_t vppb) const {
  return static_cast<std::uint16_t>(router_.bridge(vppb).config().read(kSlotRegister));
}

bool Slots::interrupting() const { return std::ranges::any_of(slots_, &Slot::interrupting); }

bool presence_changed(const regs::Function& vppb) {
  return pci::kPresenceChanged.get(vppb.config().read(kSlotRegister)) != 0;
}

}  // namespace flitlab::sw
