#pragma once

#include <cstdint>
#include <optional>

#include "regs/pci.h"
#include "regs/port_registers.h"

namespace flitlab::regs {

/// A port as a vPPB or a logical device sees it. One that shares the link can look, but not touch
/// (CXL 2.0 §2.4.2, §7.2.5).
class PortView final : public PortRegisters {
 public:
  /// Without a port, it shows a link that is down. `number` replaces the port's own.
  PortView(PortRegisters* port, bool shared, std::optional<unsigned> number = {})
      : port_{port}, shared_{shared}, number_{number} {}

  /// The link shows as down while this is false.
  void set_present(bool present) { present_ = present; }

  [[nodiscard]] std::uint32_t read(PortRegister which) const override {
    std::uint32_t value = port_ ? port_->read(which) : 0;
    if (which == PortRegister::kLinkCapabilities && number_) pci::kPortNumber.set(value, *number_);
    if (which == PortRegister::kLinkControlStatus && !present_) pci::kLinkActive.set(value, 0);
    return value;
  }

  void write(PortRegister which, std::uint32_t value, std::uint32_t mask) override {
    if (port_ != nullptr && !shared_) port_->write(which, value, mask);
  }

 private:
  PortRegisters* port_;
  bool shared_;
  bool present_ = true;
  std::optional<unsigned> number_;
};

}  // namespace flitlab::regs
