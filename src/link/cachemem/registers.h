#pragma once

#include <cstdint>

#include "link/cachemem/link_layer.h"
#include "link/cachemem/link_layer256.h"
#include "regs/port_registers.h"

namespace flitlab::cachemem {

/// What the registers show of a link layer. In 256B flit mode, all that concerns retry is zero.
struct Status {
  bool init_sent = false;
  bool initialized = false;
  Credits owed{};
  Credits held{};
  LinkLayer::Heard heard;
  unsigned retry_buffer_consumed = 0;
};
Status status_of(const LinkLayer& layer);
Status status_of(const LinkLayer256& layer);

/// The CXL Link capability structure (CXL 2.0 §8.2.5.11). Its settings are sticky, and a link layer samples
/// them when it starts.
class Registers {
 public:
  explicit Registers(const Settings& defaults) : defaults_{defaults}, settings_{defaults} {}

  [[nodiscard]] static bool holds(regs::PortRegister which) {
    return which >= regs::PortRegister::kCxlLinkCapabilityLow && which <= regs::PortRegister::kDefeatureLow;
  }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] LinkLayer::Stalls stalls() const { return stalls_; }

  [[nodiscard]] std::uint32_t read(regs::PortRegister which, const Status& status) const;
  void write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask);

 private:
  [[nodiscard]] std::uint64_t read_whole(regs::PortRegister low, const Status& status) const;
  void write_whole(regs::PortRegister low, std::uint64_t value);

  Settings defaults_;
  Settings settings_;
  LinkLayer::Stalls stalls_;
};

}  // namespace flitlab::cachemem
