#include "regs/register_file.h"

#include "base/assert.h"

namespace flitlab::regs {

void RegisterFile::declare(const Register& declared) {
  const bool added = registers_.emplace(declared.offset, declared).second;
  ensure(added, "registers do not overlap");
}

std::uint32_t RegisterFile::read(unsigned offset) const {
  const auto found = registers_.find(offset);
  if (found == registers_.end()) return 0;
  const Register& reg = found->second;
  return reg.value | (reg.live ? port_->read(*reg.live) : 0);
}

void RegisterFile::write(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  const auto found = registers_.find(offset);
  if (found == registers_.end()) return;
  Register& reg = found->second;
  if (reg.live) port_->write(*reg.live, value, mask);
  const std::uint32_t open = mask & (reg.writable | (locked_ ? 0 : reg.lockable));
  reg.value = ((reg.value & ~open) | (value & open)) & ~(value & mask & reg.write_1_clears);
}

void RegisterFile::raise(unsigned offset, std::uint32_t bits) {
  const auto found = registers_.find(offset);
  ensure(found != registers_.end(), "hardware writes only registers that it has");
  found->second.value |= bits;
}

void RegisterFile::set(unsigned offset, std::uint32_t value) {
  const auto found = registers_.find(offset);
  ensure(found != registers_.end(), "hardware writes only registers that it has");
  found->second.value = value;
}

}  // namespace flitlab::regs
