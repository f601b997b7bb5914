#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "base/field.h"

namespace flitlab {

using Bytes = std::vector<std::uint8_t>;

static_assert(std::endian::native == std::endian::little, "whole words are copied to and from the wire");

/// The little-endian word at the start of `bytes`.
template <Word T>
T load(std::span<const std::uint8_t> bytes) {
  ensure(bytes.size() >= sizeof(T), "a word lies inside its buffer");
  T word;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

/// Two words that are stored at once. A processor hands a store to a later load only if it covers that load,
/// so what will be read as 16 bytes is best not written as twice 8.
using WordPair [[gnu::vector_size(16)]] = std::uint64_t;

inline WordPair pair_of(Uint128 bits) {
  return WordPair{static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64U)};
}

inline void store(std::span<std::uint8_t> bytes, WordPair words) {
  ensure(bytes.size() >= sizeof words, "a word lies inside its buffer");
  std::memcpy(bytes.data(), &words, sizeof words);
}

template <Word T>
void store(std::span<std::uint8_t> bytes, T word) {
  ensure(bytes.size() >= sizeof(T), "a word lies inside its buffer");
  std::memcpy(bytes.data(), &word, sizeof word);
}

}  // namespace flitlab
