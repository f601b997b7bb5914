#include "verify/explore/graph.h"

#include <algorithm>

#include "base/word_map.h"

namespace flitlab::explore {

void Graph::add(std::span<const Vertex> successors) {
  edges_.insert(edges_.end(), successors.begin(), successors.end());
  ends_.push_back(static_cast<std::uint32_t>(edges_.size()));
}

std::span<const Graph::Vertex> Graph::successors(Vertex vertex) const {
  return std::span{edges_}.first(ends_[vertex]).subspan(vertex == 0 ? 0 : ends_[vertex - 1]);
}

std::vector<Graph::Vertex> Graph::first_cycle() const {
  // Taking away each vertex that no edge enters leaves the cycles, and what they lead to.
  std::vector<std::uint32_t> entering(size());
  for (const Vertex target : edges_) ++entering[target];
  std::vector<Vertex> sources;
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    if (entering[vertex] == 0) sources.push_back(vertex);
  }
  while (!sources.empty()) {
    const Vertex source = sources.back();
    sources.pop_back();
    for (const Vertex target : successors(source)) {
      if (--entering[target] == 0) sources.push_back(target);
    }
  }
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    if (entering[vertex] == 0) continue;
    if (std::vector<Vertex> cycle = cycle_through(vertex); !cycle.empty()) return cycle;
  }
  return {};
}

std::vector<Graph::Vertex> Graph::cycle_through(Vertex first) const {
  WordMap<Vertex> parents;
  std::vector queue{first};
  for (std::size_t next = 0; next < queue.size() && parents.find(first) == nullptr; ++next) {
    for (const Vertex target : successors(queue[next])) {
      if (parents.find(target)) continue;
      parents[target] = queue[next];
      queue.push_back(target);
    }
  }
  if (!parents.find(first)) return {};
  std::vector cycle{parents[first]};
  while (cycle.back() != first) cycle.push_back(parents[cycle.back()]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace flitlab::explore
