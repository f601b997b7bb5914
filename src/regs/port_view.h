#pragma once

#include <cstdint>

#include "regs/port_registers.h"

namespace flitlab::regs {

/// A port as a logical device sees it. One that shares the link can look, but not touch (CXL 2.0 §2.4.2).
class PortView final : public PortRegisters {
 public:
  PortView(PortRegisters* port, bool shared) : port_{port}, shared_{shared} {}

  [[nodiscard]] std::uint32_t read(PortRegister which) const override { return port_->read(which); }

  void write(PortRegister which, std::uint32_t value, std::uint32_t mask) override {
    if (!shared_) port_->write(which, value, mask);
  }

 private:
  PortRegisters* port_;
  bool shared_;
};

}  // namespace flitlab::regs
