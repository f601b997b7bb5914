#include "switch/mgmt/saved_state.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "switch/mgmt/mrd_commands.h"

namespace flitlab::sw {
namespace {

constexpr std::array<std::uint8_t, 8> kMagic{'F', 'L', 'I', 'T', 'L', 'A', 'B', 'S'};
constexpr std::size_t kFramingBytes = kMagic.size() + sizeof(SavedState::kVersion) + sizeof(std::uint32_t);

std::uint32_t checksum(std::span<const std::uint8_t> bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, bytes.data(), bytes.size()));
}

std::optional<unsigned> given(std::uint16_t value) {
  return value == SavedState::Vppb::kNone ? std::nullopt : std::optional<unsigned>{value};
}

Expected<> check_mrds(const SavedState& state) {
  std::vector<MrdTable> tables(state.vcss.size());
  for (const cci::MrdEntry& entry : state.mrds) {
    if (entry.vcs >= tables.size() || !tables[entry.vcs].set(mrd_of(entry)))
      return fail({}, "its MRD at {:#x} cannot be", entry.base);
  }
  return {};
}

}  // namespace

Bytes encode(const SavedState& state) {
  wire::PayloadWriter writer;
  writer(kMagic, SavedState::kVersion, SavedState{state});
  Bytes bytes = writer.take();
  std::ranges::copy(wire::pack(checksum(bytes)), std::back_inserter(bytes));
  return bytes;
}

Expected<SavedState> decode_saved_state(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kFramingBytes || !std::ranges::equal(bytes.first(kMagic.size()), kMagic))
    return fail({}, "it is no saved state of a switch");
  const auto covered = bytes.first(bytes.size() - sizeof(std::uint32_t));
  if (checksum(covered) != load<std::uint32_t>(bytes.subspan(covered.size())))
    return fail({}, "it is damaged: its checksum is wrong");

  wire::PayloadReader reader{covered.subspan(kMagic.size())};
  std::uint32_t version = 0;
  reader(version);
  if (version != SavedState::kVersion)
    return fail({}, "its format has version {}, and this flitlab knows {}", version, SavedState::kVersion);
  SavedState state;
  reader(state);
  if (!reader.ok() || reader.left() != 0) return fail({}, "it is damaged: its length is wrong");
  return check_mrds(state).map([&] { return std::move(state); });
}

Expected<> check_fit(const SavedState& state, std::span<const VcsSpec> specs,
                     const std::map<unsigned, std::optional<unsigned>>& downstream) {
  if (state.vcss.size() != specs.size())
    return fail({}, "it has {} virtual switches, and the scenario {}", state.vcss.size(), specs.size());
  std::set<std::pair<unsigned, unsigned>> bound;
  for (std::size_t vcs = 0; vcs < specs.size(); ++vcs) {
    const SavedState::Vcs& saved = state.vcss[vcs];
    if (saved.upstream != specs[vcs].upstream ||
        !std::ranges::equal(saved.vppbs, specs[vcs].vppbs, {}, &SavedState::Vppb::number,
                            &VcsSpec::Vppb::number))
      return fail({}, "its VCS {} has another upstream port or other vPPBs than the scenario's", vcs);
    for (const SavedState::Vppb& vppb : saved.vppbs) {
      if (!given(vppb.port)) continue;
      const auto port = downstream.find(vppb.port);
      if (port == downstream.end() || (given(vppb.ld) && vppb.ld >= port->second.value_or(0)) ||
          !bound.emplace(vppb.port, given(vppb.ld).value_or(0)).second)
        return fail({}, "its VCS {} is bound to something on port {} that the scenario does not have", vcs,
                    vppb.port);
    }
  }
  return {};
}

std::vector<VcsSpec> restored(std::span<const VcsSpec> specs, const Storage& storage) {
  std::vector<VcsSpec> all{specs.begin(), specs.end()};
  if (!storage.saved) return all;
  const SavedState state = decode_saved_state(*storage.saved).value();
  for (std::size_t vcs = 0; vcs < all.size(); ++vcs) {
    std::ranges::transform(state.vcss[vcs].vppbs, all[vcs].vppbs.begin(), [](const SavedState::Vppb& vppb) {
      return VcsSpec::Vppb{vppb.number, given(vppb.port), given(vppb.ld)};
    });
  }
  return all;
}

}  // namespace flitlab::sw
