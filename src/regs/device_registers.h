#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "regs/function.h"
#include "regs/mailbox.h"

namespace flitlab::regs {

/// The CXL device registers (CXL 3.1 §8.2.8): the capability array, Event Status, the primary mailbox and,
/// of a memory device, its status.
class DeviceRegisters final : public RegisterBlock {
 public:
  static constexpr unsigned kBytes = 0x1000;

  struct Owner {
    Mailbox::Handler commands;
    std::function<unsigned()> event_status;
    std::function<bool()> media_disabled;  ///< Only a memory device is asked.
  };

  /// `base` is its place in BAR 0.
  DeviceRegisters(unsigned base, Mailbox::Type type, Owner owner);

  [[nodiscard]] std::optional<std::uint32_t> read(unsigned offset) const override;
  bool write(unsigned offset, std::uint32_t value, std::uint32_t mask) override;
  void handle_background_end() { mailbox_.handle_background_end(); }
  void reset() { mailbox_.reset(); }

 private:
  [[nodiscard]] std::uint32_t read_array(unsigned offset) const;

  unsigned base_;
  bool has_memory_;
  std::function<unsigned()> event_status_;
  std::function<bool()> media_disabled_;
  Mailbox mailbox_;
};

}  // namespace flitlab::regs
