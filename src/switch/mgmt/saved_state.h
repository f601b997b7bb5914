#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "coherence/tracked_line.h"
#include "switch/config.h"
#include "wire/cci/vendor.h"

namespace flitlab::sw {

/// What Prepare for Reset keeps in non-volatile storage. docs/switch-management.md has the format.
struct SavedState {
  static constexpr std::uint32_t kVersion = 1;

  struct Vppb {
    static constexpr std::uint16_t kNone = 0xFFFF;
    std::uint8_t number = 0;  ///< The Port Number that the host sees.
    std::uint16_t port = kNone;
    std::uint16_t ld = kNone;
    void layout(auto& io) { io(number, port, ld); }
  };
  struct Line : coherence::TrackedLine {
    void layout(auto& io) { io(line, holders.agents, holders.exclusive, state, block.poison, block.data); }
  };
  struct Vcs {
    std::uint8_t upstream = 0;
    std::vector<Vppb> vppbs;
    std::vector<Line> filter;
    void layout(auto& io) {
      io(upstream, wire::count<std::uint8_t>(vppbs), wire::count<std::uint32_t>(filter), vppbs, filter);
    }
  };

  std::vector<Vcs> vcss;
  std::vector<wire::cci::MrdEntry> mrds;
  void layout(auto& io) {
    io(wire::count<std::uint16_t>(vcss), wire::count<std::uint32_t>(mrds), vcss, mrds);
  }
};

Bytes encode(const SavedState& state);
/// An Error says what is wrong with the bytes.
Expected<SavedState> decode_saved_state(std::span<const std::uint8_t> bytes);

/// An Error says why the state is not that of this switch. `downstream` gives, by Port Number, the logical
/// devices of an MLD, or none.
Expected<> check_fit(const SavedState& state, std::span<const VcsSpec> specs,
                     const std::map<unsigned, std::optional<unsigned>>& downstream);
/// The virtual switches as they start: bound as `storage` says, if it holds a state.
std::vector<VcsSpec> restored(std::span<const VcsSpec> specs, const Storage& storage);

}  // namespace flitlab::sw
