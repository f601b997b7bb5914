#include "wire/cache_tag.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/bytes.h"

namespace flitlab::wire {
namespace {

constexpr Field kPrefixType{"Fmt and Type", 24, 8};
constexpr Field kPrefixBody{"Vendor bytes", 0, 24};
constexpr unsigned kVendPrefixE0 = 0x9E;
constexpr unsigned kPrefixes = 3;
constexpr Field kVerdict{"Verdict", 64, 8};

constexpr std::size_t kAddressBytes = sizeof(std::uint64_t);
constexpr std::size_t kPushBytes = kAddressBytes + kLineBytes;

bool is_tag_prefix(std::uint32_t prefix) { return kPrefixType.get(prefix) == kVendPrefixE0; }

}  // namespace

void add_tag(Tlp& packet, TagPrefixes prefixes) {
  Uint128 bits = prefixes.tag.bits | kVerdict.of<Uint128>(raw(prefixes.verdict));
  for (unsigned i = 0; i < kPrefixes; ++i, bits >>= kPrefixBody.width)
    packet.prefixes.push_back(kPrefixType.of(kVendPrefixE0) | kPrefixBody.of(kPrefixBody.get(bits)));
}

std::optional<TagPrefixes> find_tag(const Tlp& packet) {
  if (packet.prefixes.size() != kPrefixes || !std::ranges::all_of(packet.prefixes, is_tag_prefix))
    return std::nullopt;
  Uint128 bits = 0;
  for (unsigned i = kPrefixes; i-- > 0;)
    bits = bits << kPrefixBody.width | kPrefixBody.get(packet.prefixes[i]);
  return TagPrefixes{{static_cast<std::uint64_t>(bits)}, static_cast<TagVerdict>(kVerdict.get(bits))};
}

void strip_tag(Tlp& packet) { std::erase_if(packet.prefixes, is_tag_prefix); }

Tlp make_push(std::uint64_t bar, const Push& push) {
  Tlp packet = memory_write({}, bar + kPushWindow, std::array<std::uint32_t, kPushBytes / 4>{});
  store(packet.data, raw(push.line));
  std::ranges::copy(push.block.data, std::span{packet.data}.subspan(kAddressBytes).begin());
  packet.set(tlp::kPoisoned, push.block.poison ? 1 : 0);
  return packet;
}

std::optional<Push> read_push(const Tlp& packet) {
  if (packet.kind() != TlpKind::kMWr || packet.data.size() != kPushBytes) return std::nullopt;
  Push push{.line = Hpa{load<std::uint64_t>(packet.data)},
            .block = {.poison = packet.get(tlp::kPoisoned) != 0}};
  std::ranges::copy(std::span{packet.data}.subspan(kAddressBytes), push.block.data.begin());
  return push;
}

}  // namespace flitlab::wire
