#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/assert.h"

namespace flitlab {

__extension__ using Uint128 = unsigned __int128;

template <typename T>
concept Word = std::unsigned_integral<T> || std::same_as<T, Uint128>;

/// A field of a register or of something on the wire, declared once for encoding, decoding and printing.
/// Bit 0 is the least significant bit of the word, or of byte 0.
struct Field {
  std::string_view name;
  unsigned lsb;
  unsigned width;

  [[nodiscard]] constexpr std::uint64_t max() const { return ~std::uint64_t{0} >> (64 - width); }

  template <Word T>
  [[nodiscard]] constexpr std::uint64_t get(T word) const {
    return static_cast<std::uint64_t>(word >> lsb) & max();
  }

  /// A word that holds `value` in this field and zero elsewhere.
  template <Word T = std::uint32_t>
  [[nodiscard, gnu::always_inline]] constexpr T of(std::uint64_t value) const {
    ensure(value <= max(), "a value fits its field");
    return static_cast<T>(static_cast<T>(value) << lsb);
  }

  template <Word T = std::uint32_t>
  [[nodiscard]] constexpr T mask() const {
    return of<T>(max());
  }

  template <Word T>
  constexpr void set(T& word, std::uint64_t value) const {
    word = static_cast<T>((word & static_cast<T>(~mask<T>())) | of<T>(value));
  }

  [[nodiscard]] constexpr std::uint64_t get(std::span<const std::uint8_t> wire) const {
    Uint128 window = 0;
    for (unsigned byte = last_byte() + 1; byte-- > lsb / 8;) window = window << 8U | wire[byte];
    return within_first_byte().get(window);
  }

  constexpr void set(std::span<std::uint8_t> wire, std::uint64_t value) const {
    auto keep = ~within_first_byte().mask<Uint128>();
    auto bits = within_first_byte().of<Uint128>(value);
    for (unsigned byte = lsb / 8; byte <= last_byte(); ++byte, keep >>= 8U, bits >>= 8U) {
      wire[byte] = static_cast<std::uint8_t>((wire[byte] & keep) | bits);
    }
  }

 private:
  [[nodiscard]] constexpr unsigned last_byte() const { return (lsb + width - 1) / 8; }
  [[nodiscard]] constexpr Field within_first_byte() const { return {name, lsb % 8, width}; }
};

}  // namespace flitlab
