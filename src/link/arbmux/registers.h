#pragma once

#include <cstdint>

#include "link/arbmux/arbiter.h"
#include "regs/port_registers.h"

namespace flitlab::arbmux {

/// The ARB/MUX registers (CXL 3.1 §8.2.5), and the arbiter whose weights they hold.
class Registers {
 public:
  explicit Registers(const Arbiter& arbiter) : arbiter_{arbiter} {}

  [[nodiscard]] static bool holds(regs::PortRegister which) {
    return which >= regs::PortRegister::kPmTimeoutControl && which <= regs::PortRegister::kCacheMemWeight;
  }

  [[nodiscard]] Arbiter& arbiter() { return arbiter_; }
  [[nodiscard]] bool pm_timeout_enable() const { return (pm_timeout_control_ & 1U) != 0; }
  void log(std::uint32_t errors) { error_status_ |= errors; }

  [[nodiscard]] std::uint32_t read(regs::PortRegister which) const;
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask);

 private:
  Arbiter arbiter_;
  std::uint32_t pm_timeout_control_ = 1;
  std::uint32_t error_status_ = 0;
  std::uint32_t error_mask_ = 3;
};

}  // namespace flitlab::arbmux
