#pragma once

#include <cstdint>
#include <optional>

#include "base/field.h"
#include "base/ids.h"
#include "wire/cache.h"
#include "wire/tlp.h"

// The packets of the vendor option `tagged_writeback`. No standard has them, and the layouts are ours.

namespace flitlab::wire {

/// Where a device takes pushed lines, in its BAR 0.
inline constexpr std::uint64_t kPushWindow = 0x1F000;

struct CoherencyTag {
  static constexpr Field kPage{"Address[39:12]", 36, 28};
  static constexpr Field kDevice{"Device ID", 20, 16};
  static constexpr Field kSequence{"Sequence Number", 0, 20};

  static constexpr std::uint64_t page_of(Hpa line) { return raw(line) >> 12U & kPage.max(); }
  static constexpr CoherencyTag of(Hpa line, Bdf device, std::uint64_t sequence) {
    return {kPage.of<std::uint64_t>(page_of(line)) | kDevice.of<std::uint64_t>(raw(device)) |
            kSequence.of<std::uint64_t>(sequence & kSequence.max())};
  }
  [[nodiscard]] constexpr Bdf device() const { return static_cast<Bdf>(kDevice.get(bits)); }

  std::uint64_t bits = 0;
};

/// What a device found when it checked a tag. kStray completes nothing: the tag came with no payload in
/// sight.
enum class TagVerdict : std::uint8_t { kGood, kWrongAddress, kSequenceGap, kStray };

/// What three End-End vendor prefixes hold. Only a completion has a verdict.
struct TagPrefixes {
  CoherencyTag tag;
  TagVerdict verdict = TagVerdict::kGood;
};
void add_tag(Tlp& packet, TagPrefixes prefixes);
/// None if the packet has no tag.
std::optional<TagPrefixes> find_tag(const Tlp& packet);
void strip_tag(Tlp& packet);

/// The payload of the memory write: the line's address, and then its data.
struct Push {
  Hpa line{};
  Block block;
};
Tlp make_push(std::uint64_t bar, const Push& push);
/// None unless it is a memory write of that length.
std::optional<Push> read_push(const Tlp& packet);

}  // namespace flitlab::wire
