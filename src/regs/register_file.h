#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "regs/port_registers.h"

namespace flitlab::regs {

/// One DWORD and its access rules. Bits that no mask names are read-only.
struct Register {
  unsigned offset = 0;
  std::uint32_t value = 0;
  std::uint32_t writable = 0;        ///< RW.
  std::uint32_t lockable = 0;        ///< RWL: writable until lock().
  std::uint32_t write_1_clears = 0;  ///< RW1C.
  std::optional<PortRegister> live;  ///< The link holds the state, and `value` only adds constant bits.
};

/// A sparse space of registers. What is not declared reads as zero and ignores writes.
class RegisterFile {
 public:
  explicit RegisterFile(PortRegisters& port) : port_{&port} {}

  void declare(const Register& declared);

  [[nodiscard]] std::uint32_t read(unsigned offset) const;
  /// As software writes: by the access rules, to the bits of `mask`.
  void write(unsigned offset, std::uint32_t value, std::uint32_t mask);
  /// As hardware writes: sets `bits`, whatever the rules.
  void raise(unsigned offset, std::uint32_t bits);
  /// As hardware writes: replaces all of it.
  void set(unsigned offset, std::uint32_t value);
  void lock() { locked_ = true; }

 private:
  PortRegisters* port_;
  std::map<unsigned, Register> registers_;
  bool locked_ = false;
};

/// Declares the registers of one structure, whose offsets count from `base`.
struct Structure {
  RegisterFile& file;
  unsigned base = 0;

  void add(Register declared) const {
    declared.offset += base;
    file.declare(declared);
  }
};

}  // namespace flitlab::regs
