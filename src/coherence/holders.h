#pragma once

#include <cstdint>

#include "wire/cache.h"

namespace flitlab::coherence {

/// A cache, as a home or a snoop filter numbers it.
using Agent = unsigned;
inline constexpr unsigned kMaxAgents = 64;

/// Which caches may hold a line. From outside, Exclusive and Modified look alike.
struct Holders {
  std::uint64_t agents = 0;
  bool exclusive = false;

  static constexpr std::uint64_t bit(Agent agent) { return std::uint64_t{1} << agent; }

  [[nodiscard]] bool has(Agent agent) const { return (agents & bit(agent)) != 0; }
  [[nodiscard]] std::uint64_t others(Agent agent) const { return agents & ~bit(agent); }

  void set(Agent agent, wire::Mesi state) {
    agents = is_valid(state) ? agents | bit(agent) : others(agent);
    if (is_valid(state) || agents == 0) exclusive = is_writable(state);
  }
  void hear(Agent agent, wire::D2hRsp response) {
    if (leaves_invalid(response)) set(agent, wire::Mesi::kInvalid);
    if (leaves_shared(response)) set(agent, wire::Mesi::kShared);
  }
};

}  // namespace flitlab::coherence
