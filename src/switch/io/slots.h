#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/time.h"
#include "switch/io/router.h"
#include "switch/vcs_ports.h"
#include "wire/tlp.h"

namespace flitlab::sw {

/// The hot-plug controllers of a virtual switch's vPPBs (PCIe 6.2 §6.7). Their registers are the bridges'.
class Slots {
 public:
  Slots(VcsPorts& ports, IoRouter& router) : ports_{ports}, router_{router}, slots_(ports.size()) {}

  /// Brings the slot's power, its status and what it lets through up to date. Gives the MSI, if one is due.
  std::optional<wire::Tlp> follow(std::size_t vppb);
  void press_button(std::size_t vppb);

  [[nodiscard]] std::uint16_t link_control(std::size_t vppb) const;
  [[nodiscard]] std::uint16_t slot_control(std::size_t vppb) const;
  /// The host has been interrupted for an event, and has not cleared it yet.
  [[nodiscard]] bool interrupting() const;

 private:
  struct Slot {
    bool link_active = false;
    bool interrupting = false;
    std::pair<std::size_t, unsigned> occupant;  // Its port and LD-ID, or the last one's.
    Instant emptied = kNever;
    bool changed_before = false;  // Presence Detect Changed, until then.
    bool surprised = false;       // It was emptied with its Power Indicator on, which is not off yet.
    bool needs_power = false;     // It was filled while it was off.
  };

  [[nodiscard]] std::uint32_t follow_presence(std::size_t vppb, std::uint32_t value);
  [[nodiscard]] std::uint32_t ask_for_power(std::size_t vppb, std::uint32_t value);
  [[nodiscard]] bool wants_interrupt(std::size_t vppb) const;

  VcsPorts& ports_;
  IoRouter& router_;
  std::vector<Slot> slots_;
};

/// Presence Detect Changed is set: the host has yet to learn that the vPPB was bound or unbound.
bool presence_changed(const regs::Function& vppb);

}  // namespace flitlab::sw
