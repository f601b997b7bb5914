#include "formats/decode/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace flitlab::formats::decode {

void Node::number(std::string_view field, std::uint64_t whole) {
  children.push_back({field, Type::kLiteral, fmt::to_string(whole)});
}

void Node::real(std::string_view field, double quantity) {
  children.push_back({field, Type::kLiteral, fmt::to_string(quantity)});
}

void Node::truth(std::string_view field, bool holds) {
  children.push_back({field, Type::kLiteral, holds ? "true" : "false"});
}

void Node::text(std::string_view field, std::string_view words) {
  children.push_back({field, Type::kText, std::string{words}});
}

void Node::hex(std::string_view field, std::uint64_t whole, unsigned digits) {
  children.push_back({field, Type::kText, fmt::format("0x{:0{}x}", whole, digits)});
}

void Node::bytes(std::string_view field, ByteView content) {
  children.push_back({field, Type::kBytes, fmt::format("{:02x}", fmt::join(content, ""))});
}

void Node::unknown(std::string_view field) { children.push_back({field, Type::kUnknown}); }

Node& Node::object(std::string_view field) { return children.emplace_back(Node{field, Type::kObject}); }

Node& Node::list(std::string_view field) { return children.emplace_back(Node{field, Type::kList}); }

void Node::adopt(std::string_view field, Node child) {
  child.name = field;
  children.push_back(std::move(child));
}

Node* Node::find(std::string_view field) {
  const auto found = std::ranges::find(children, field, &Node::name);
  return found == children.end() ? nullptr : &*found;
}

void Node::intersect(const Node& other) {
  if (type == Type::kObject && other.type == type) {
    for (Node& child : children) {
      const auto twin = std::ranges::find(other.children, child.name, &Node::name);
      child.intersect(twin == other.children.end() ? Node{child.name, Type::kUnknown} : *twin);
    }
  } else if (type == Type::kBytes && other.type == type && value.size() == other.value.size()) {
    std::ranges::transform(value, other.value, value.begin(),
                           [](char a, char b) { return a == b ? a : 'x'; });
  } else if (*this != other) {
    *this = {name, Type::kUnknown};
  }
}

}  // namespace flitlab::formats::decode
