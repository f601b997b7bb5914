#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/bytes.h"

// A little-endian payload is declared once, for both directions, by a member of its struct:
//
//   void layout(auto& io) { io(count<std::uint8_t>(ports), Reserved{3}, ports); }

namespace flitlab::wire {

/// Written as zeros, and ignored when read.
struct Reserved {
  std::size_t bytes = 0;
};

/// The length of a list that comes later.
template <typename Number, typename Item>
struct Count {
  std::vector<Item>& list;
};
template <typename Number, typename Item>
Count<Number, Item> count(std::vector<Item>& list) {
  return {list};
}

/// All the bytes that are left.
struct Rest {
  Bytes& bytes;
};

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

class PayloadWriter {
 public:
  void operator()(auto&&... parts) { (put(parts), ...); }
  Bytes take() { return std::move(bytes_); }

 private:
  template <Scalar T>
  void put(T value) {
    for (std::size_t i = 0; i < sizeof value; ++i)
      bytes_.push_back(static_cast<std::uint8_t>(static_cast<std::uint64_t>(value) >> (8 * i)));
  }
  void put(Reserved reserved) { bytes_.resize(bytes_.size() + reserved.bytes); }
  void put(Rest rest) { put(rest.bytes); }
  template <typename Number, typename Item>
  void put(Count<Number, Item> counted) {
    ensure(counted.list.size() <= std::numeric_limits<Number>::max(), "a list's length fits its field");
    put(static_cast<Number>(counted.list.size()));
  }
  template <typename List>
    requires requires(List list) { list.begin(); }
  void put(List& list) {
    for (auto& item : list) put(item);
  }
  template <typename T>
    requires requires(T value, PayloadWriter& io) { value.layout(io); }
  void put(T& value) {
    value.layout(*this);
  }

  Bytes bytes_;
};

class PayloadReader {
 public:
  explicit PayloadReader(std::span<const std::uint8_t> bytes) : left_{bytes} {}

  void operator()(auto&&... parts) { (get(parts), ...); }
  /// False once it has run past the end.
  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::size_t left() const { return left_.size(); }

 private:
  std::span<const std::uint8_t> take(std::size_t size) {
    ok_ = ok_ && size <= left_.size();
    return ok_ ? std::exchange(left_, left_.subspan(size)).first(size) : left_.first(0);
  }

  template <Scalar T>
  void get(T& value) {
    std::uint64_t word = 0;
    const auto bytes = take(sizeof value);
    for (std::size_t i = 0; i < bytes.size(); ++i) word |= std::uint64_t{bytes[i]} << (8 * i);
    value = static_cast<T>(word);
  }
  void get(Reserved reserved) { take(reserved.bytes); }
  void get(Rest rest) {
    const auto bytes = take(left_.size());
    rest.bytes.assign(bytes.begin(), bytes.end());
  }
  template <typename Number, typename Item>
  void get(Count<Number, Item> counted) {
    Number size = 0;
    get(size);
    ok_ = ok_ && size <= left_.size();  // So that a wild count allocates nothing.
    counted.list.resize(ok_ ? size : 0);
  }
  template <typename List>
    requires requires(List list) { list.begin(); }
  void get(List& list) {
    for (auto& item : list) get(item);
  }
  template <typename T>
    requires requires(T value, PayloadReader& io) { value.layout(io); }
  void get(T& value) {
    value.layout(*this);
  }

  std::span<const std::uint8_t> left_;
  bool ok_ = true;
};

template <typename T>
Bytes pack(T payload) {
  PayloadWriter writer;
  writer(payload);
  return writer.take();
}

/// None if the bytes are too few. More are ignored, since a later revision may have added fields.
template <typename T>
std::optional<T> unpack(std::span<const std::uint8_t> bytes) {
  PayloadReader reader{bytes};
  T payload{};
  reader(payload);
  return reader.ok() ? std::optional{std::move(payload)} : std::nullopt;
}

/// A payload of no bytes.
struct NoPayload {
  void layout(auto& /*io*/) {}
};

/// In the order in which it is written as text.
using Uuid = std::array<std::uint8_t, 16>;

/// From "0da9c0b5-bf41-4b78-8f79-96b1623b3f17".
consteval Uuid uuid(std::string_view text) {
  Uuid id{};
  std::size_t digits = 0;
  for (const char digit : text) {
    if (digit == '-') continue;
    std::uint8_t& byte = id.at(digits++ / 2);
    byte = static_cast<std::uint8_t>(byte * 16 + (digit <= '9' ? digit - '0' : digit - 'a' + 10));
  }
  return id;
}

}  // namespace flitlab::wire
