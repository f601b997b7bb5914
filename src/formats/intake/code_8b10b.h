#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace flitlab::formats::intake {

/// How a symbol is written in three hex digits.
enum class WideSymbol : std::uint8_t {
  kFlagged,    ///< The byte, and above it a bit for a K code: COM is 1BC.
  kLowFirst,   ///< Ten bits with the first sent in bit 0: COM is 17C or 283.
  kHighFirst,  ///< With the first sent in bit 9: COM is 0FA or 305.
};

/// The way of writing in which `word` is a COM.
std::optional<WideSymbol> notation_of_com(std::string_view word);
/// None if it is no code. Running disparity is not checked.
std::optional<std::uint8_t> decode_symbol(unsigned code, WideSymbol notation);
/// "K28.5", "D10.2", "KBC", "COM", "PAD", "SKP", "IDL", "FTS" or "EIE", in either case.
std::optional<std::uint8_t> named_symbol(std::string_view word);

}  // namespace flitlab::formats::intake
