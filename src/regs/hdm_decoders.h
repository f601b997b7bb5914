#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "regs/interleave.h"

namespace flitlab::regs {

inline constexpr std::size_t kSwitchDecoders = 32;  ///< The most that CXL 3.1 allows, as is the next.
inline constexpr std::size_t kDeviceDecoders = 10;
inline constexpr std::size_t kMaxSwitchWays = 8;

/// A committed decoder.
struct Decoder {
  InterleavedRange range;
  std::array<std::uint8_t, kMaxSwitchWays> targets{};  ///< In a switch: the Port Number of each way.
  Dpa dpa_base{};                                      ///< In a device.

  /// Only for an address in `range`. A device does not check that the way is its own.
  [[nodiscard]] constexpr Dpa translate(Hpa address) const {
    return Dpa{raw(dpa_base) + range.interleave.offset_in_target(range.offset_of(address))};
  }
};

/// The HDM Decoder capability structure (CXL 3.1 §8.2.4.20).
class HdmDecoders {
 public:
  enum class Owner : std::uint8_t { kSwitch, kDevice };

  explicit HdmDecoders(Owner owner);

  /// Offsets are from the start of the structure.
  [[nodiscard]] std::uint32_t read(unsigned offset) const;
  void write(unsigned offset, std::uint32_t value, std::uint32_t mask);

  /// In the order of their registers.
  [[nodiscard]] std::vector<Decoder> committed() const;
  [[nodiscard]] bool poison_on_decode_error() const;
  /// HDM Decoder Enable. While it is clear, a device decodes by the range registers of its DVSEC.
  [[nodiscard]] bool enabled() const;

 private:
  using Registers = std::array<std::uint32_t, 8>;  // Of one decoder.

  [[nodiscard]] std::optional<Decoder> parse(const Registers& registers) const;
  [[nodiscard]] bool may_commit(std::size_t index) const;
  void write_control(std::size_t index, std::uint32_t control);

  Owner owner_;
  std::uint32_t global_control_ = 0;
  std::vector<Registers> decoders_;
};

}  // namespace flitlab::regs
