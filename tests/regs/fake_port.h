#pragma once

#include <cstdint>
#include <map>

#include "regs/port_registers.h"

namespace flitlab::testing {

/// A port that has trained to x16 at 32 GT/s, with CXL.mem, in a virtual hierarchy.
class FakePort : public regs::PortRegisters {
 public:
  using Which = regs::PortRegister;

  // Flex Bus Port Status.
  static constexpr std::uint32_t kIo = 1U << 1U;
  static constexpr std::uint32_t kMem = 1U << 2U;
  static constexpr std::uint32_t kVh = 1U << 5U;

  explicit FakePort(unsigned number = 0) {
    values_[Which::kLinkCapabilities] = number << 24U | kSpeedAndWidth;
    values_[Which::kFlexBusCapability] = (kIo | kMem | kVh) << 16U;
    set_link_active(true);
    set_mode(kIo | kMem | kVh);
  }

  void set_link_active(bool active) {
    values_[Which::kLinkControlStatus] = (kSpeedAndWidth | (active ? 1U << 13U : 0)) << 16U;
  }
  void set_mode(std::uint32_t status) { values_[Which::kFlexBusControlStatus] = status << 16U; }

  [[nodiscard]] std::uint32_t read(Which which) const override {
    return values_.contains(which) ? values_.at(which) : 0;
  }
  void write(Which which, std::uint32_t value, std::uint32_t mask) override {
    values_[which] = (values_[which] & ~mask) | (value & mask);
  }

 private:
  static constexpr std::uint32_t kSpeedAndWidth = 0x105;

  std::map<Which, std::uint32_t> values_;
};

}  // namespace flitlab::testing
