#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "fabric/builder.h"
#include "fabric/simulation.h"

namespace flitlab::testing {

using Kind = Description::Kind;

inline constexpr Description::Agent kCpu{Kind::kHost, 0};
inline Description::Agent device_agent(std::size_t index) { return {Kind::kDevice, index}; }

inline void join(Description& system, const Description::End& above, const Description::End& below,
                 phy::FlitFormat flit = phy::FlitFormat::k256) {
  system.links.push_back({.name = fmt::format("link{}", system.links.size()), .dsp = above, .usp = below});
  offer(system.links.back(), flit);
}

/// A Type 1 device with a cache of 32 lines.
inline void add_cache(Description& system, const Description::End& above,
                      phy::FlitFormat flit = phy::FlitFormat::k256) {
  join(system, above, {.kind = Kind::kDevice, .part = system.devices.size()}, flit);
  system.devices.push_back({fmt::format("acc{}", system.devices.size()), {.type = 1}});
  system.devices.back().config.cache.size = 32 * kLineBytes;
  system.devices.back().config.cache.ways = 4;
}

/// Link 0 joins a host to a switch, and the others join that to the caches.
inline Description caches_on_switch(unsigned caches) {
  Description system{.hosts = {{"cpu"}}, .switches = {{"sw"}}};
  system.hosts[0].config.cache.cpu.size = 32 * kLineBytes;
  join(system, {}, {.kind = Kind::kSwitch});
  for (unsigned port = 1; port <= caches; ++port) add_cache(system, {.kind = Kind::kSwitch, .port = port});
  return system;
}

/// Loads, stores and flushes of every kind, to 96 lines.
inline Description::Traffic& add_sharer(Description& system, Description::Agent from,
                                        std::uint64_t requests) {
  return system.traffic.emplace_back(Description::Traffic{
      .name = fmt::format("sharer{}", system.traffic.size()),
      .config =
          {.requests = requests, .reads = 3, .writes = 2, .outstanding = 8, .footprint = 96 * kLineBytes},
      .protocol = traffic::Protocol::kCache,
      .from = from,
      .cache = {
          .read_as = traffic::ReadAs::kMixed, .write_as = traffic::WriteAs::kMixed, .flush_every = 50}});
}

/// The CPU and every device. The CPU's lines are near, so it does less at a time.
inline void share_among_all(Description& system, std::uint64_t requests_each) {
  add_sharer(system, kCpu, requests_each).config.outstanding = 3;
  for (std::size_t i = 0; i < system.devices.size(); ++i) add_sharer(system, device_agent(i), requests_each);
}

template <typename Part>
std::uint64_t figure(const Part& part, const std::string& path) {
  const auto found = std::ranges::find(part.figures, path, &sim::Report::Figure::path);
  EXPECT_NE(found, part.figures.end()) << path;
  return found == part.figures.end() ? 0 : std::get<std::uint64_t>(found->value);
}

inline fabric::Results run_clean(Description system) {
  fabric::Results results = fabric::Simulation{std::move(system)}.run();
  EXPECT_THAT(results.problems, ::testing::IsEmpty());
  EXPECT_TRUE(results.violations.empty()) << results.violations[0].message;
  EXPECT_TRUE(results.ok);
  return results;
}

}  // namespace flitlab::testing
