#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "device/mgmt/subject.h"
#include "wire/cci/memory_device.h"

namespace flitlab::device {

/// Divides the capacity into a volatile part and, above it, a persistent one (CXL 3.1 §8.2.9.9.2).
class Partition {
 public:
  /// `erase` is called when the boundary moves, which loses the data.
  Partition(const Subject& subject, std::function<void()> erase);

  [[nodiscard]] bool is_volatile(Dpa line) const { return raw(line) / regs::kHdmUnit < volatile_units_; }
  [[nodiscard]] std::uint64_t volatile_bytes() const { return volatile_units_ * regs::kHdmUnit; }
  void describe(cci::MemoryIdentity& identity) const;
  /// A pending change takes effect.
  void reset();
  /// Back to how it started, for a new capacity.
  void restore();

 private:
  [[nodiscard]] cci::PartitionInfo info() const;
  Outcome set(const cci::SetPartitionInfo& input);

  Subject subject_;
  std::function<void()> erase_;
  std::uint64_t volatile_units_ = 0;
  std::optional<std::uint64_t> next_;
};

}  // namespace flitlab::device
