#pragma once

#include <cstdint>
#include <optional>

namespace flitlab::host {

/// A write to the interrupt controllers' range, FEEx_xxxxh.
struct Interrupt {
  std::uint64_t address = 0;
  std::uint32_t data = 0;

  bool operator==(const Interrupt&) const = default;
};

/// A host's CXL host bridges, as the processor of a guest sees them. Addresses are the guest's physical ones,
/// sizes are 1 to 8 bytes at any alignment, and values are little-endian.
class Bridge {
 public:
  Bridge() = default;
  Bridge(const Bridge&) = delete;
  Bridge(Bridge&&) = delete;
  Bridge& operator=(const Bridge&) = delete;
  Bridge& operator=(Bridge&&) = delete;
  virtual ~Bridge() = default;

  /// Returns when the fabric has answered. A read that fails gives all ones.
  virtual std::uint64_t read(std::uint64_t address, unsigned size) = 0;
  virtual void write(std::uint64_t address, unsigned size, std::uint64_t value) = 0;
  /// The oldest MSI that the guest has not been given.
  virtual std::optional<Interrupt> poll_interrupt() = 0;
};

}  // namespace flitlab::host
