#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "link/io/memory.h"
#include "regs/function.h"
#include "regs/hdm_decoders.h"
#include "regs/port_registers.h"
#include "wire/tlp.h"

namespace flitlab::device {

/// A device, or a logical device, as CXL.io sees it: one function, whose registers say how CXL.mem addresses
/// are decoded.
class Endpoint {
 public:
  /// `port` must outlive it.
  Endpoint(const regs::Identity& identity, regs::PortRegisters& port);

  void reset();
  /// A reset after which it has another capacity.
  void resize(std::uint64_t capacity);
  [[nodiscard]] std::uint64_t capacity() const { return capacity_; }
  /// The answer, if `tlp` calls for one. Any completion is unexpected here.
  std::optional<wire::Tlp> handle(const wire::Tlp& tlp);

  /// None if Mem_Enable is clear, no decoder claims the address, or it falls beyond the capacity.
  [[nodiscard]] std::optional<Dpa> decode(Hpa address) const {
    for (const regs::Decoder& decoder : decoders_) {
      if (!decoder.range.contains(address)) continue;
      const Dpa local = decoder.translate(address);
      return raw(local) < capacity_ ? std::optional{local} : std::nullopt;
    }
    return std::nullopt;
  }
  [[nodiscard]] regs::Function& function() { return function_; }
  [[nodiscard]] const regs::Function& function() const { return function_; }
  /// What lies behind BAR 2.
  [[nodiscard]] io::Memory& window() { return window_; }
  [[nodiscard]] const io::Memory& window() const { return window_; }

 private:
  std::optional<wire::Tlp> answer(const wire::Tlp& tlp);

  std::vector<regs::Decoder> decoders_;  // As the registers stood after the last write.
  std::uint64_t capacity_;
  regs::Function function_;
  io::Memory window_;
};

}  // namespace flitlab::device
