#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flitlab::formats::decode {

using ByteView = std::span<const std::uint8_t>;

/// Decoded fields as a tree, which is printed as text or as JSON. Names are literals; in a list they are
/// empty.
struct Node {
  enum class Type : std::uint8_t { kObject, kList, kLiteral, kText, kBytes, kUnknown };

  std::string_view name;
  Type type = Type::kObject;
  std::string value;
  std::vector<Node> children;

  void number(std::string_view field, std::uint64_t whole);
  void real(std::string_view field, double quantity);
  /// A bit on the wire, as 0 or 1.
  void bit(std::string_view field, bool set) { number(field, set ? 1 : 0); }
  /// A conclusion, as true or false.
  void truth(std::string_view field, bool holds);
  void text(std::string_view field, std::string_view words);
  /// "0x1f", with at least `digits` digits.
  void hex(std::string_view field, std::uint64_t whole, unsigned digits = 1);
  void bytes(std::string_view field, ByteView content);
  void unknown(std::string_view field);
  /// These two are good until the next field is added to this node.
  Node& object(std::string_view field);
  Node& list(std::string_view field);
  void adopt(std::string_view field, Node child);

  /// Null if there is none.
  [[nodiscard]] Node* find(std::string_view field);
  /// Keeps what this and `other` agree on, and makes the rest unknown: in bytes, digit by digit.
  void intersect(const Node& other);

  bool operator==(const Node&) const = default;
};

}  // namespace flitlab::formats::decode
