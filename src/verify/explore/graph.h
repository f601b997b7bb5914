#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace flitlab::explore {

/// A directed graph whose vertices are numbered in the order in which they are added.
class Graph {
 public:
  using Vertex = std::uint32_t;

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  void add(std::span<const Vertex> successors);

  /// The shortest cycle through the lowest vertex that is on any, from that vertex on. Empty if there is
  /// none. Every successor must have been added.
  [[nodiscard]] std::vector<Vertex> first_cycle() const;

 private:
  [[nodiscard]] std::span<const Vertex> successors(Vertex vertex) const;
  [[nodiscard]] std::vector<Vertex> cycle_through(Vertex first) const;

  std::vector<Vertex> edges_;
  std::vector<std::uint32_t> ends_;  // Of each vertex's edges.
};

}  // namespace flitlab::explore
