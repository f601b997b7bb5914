#include "regs/hdm_decoders.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "base/bytes.h"
#include "regs/cxl.h"

namespace flitlab::regs {
namespace {

namespace hdm = cxl::hdm;

constexpr std::uint32_t kAnyOwner =
    hdm::kInterleavesLowBits.mask() | hdm::kInterleavesHighBits.mask() | hdm::kPoisonCapable.mask();
constexpr std::uint32_t kSwitchCapability =
    kAnyOwner | hdm::kDecoderCount.of(0xC) | hdm::kTargetCount.of(kMaxSwitchWays);
constexpr std::uint32_t kDeviceCapability =
    kAnyOwner | hdm::kDecoderCount.of(0x5) | hdm::kThreeWayCapable.mask() | hdm::kSixteenWayCapable.mask();
static_assert(hdm::decoder_count(kSwitchCapability) == kSwitchDecoders);
static_assert(hdm::decoder_count(kDeviceCapability) == kDeviceDecoders);

constexpr std::size_t kControl = hdm::kControl / 4;
constexpr std::uint32_t kOutcome = hdm::kCommitted.mask() | hdm::kErrorNotCommitted.mask();

std::uint32_t writable_bits(unsigned offset, HdmDecoders::Owner owner) {
  constexpr std::uint32_t kEveryBit = 0xFFFF'FFFF;
  switch (offset) {
    case hdm::kBaseLow:
    case hdm::kSizeLow: return cxl::kAddressLow.mask();
    case hdm::kBaseHigh:
    case hdm::kSizeHigh:
    case hdm::kTargetsHigh: return kEveryBit;
    case hdm::kControl:
      return hdm::kGranularity.mask() | hdm::kWays.mask() | hdm::kLockOnCommit.mask() | hdm::kCommit.mask() |
             hdm::kHostOnlyCoherent.mask();
    case hdm::kTargetsLow: return owner == HdmDecoders::Owner::kSwitch ? kEveryBit : cxl::kAddressLow.mask();
    default: return 0;
  }
}

/// The 64-bit register whose low half is at `offset`.
std::uint64_t pair_at(std::span<const std::uint32_t> registers, unsigned offset) {
  return std::uint64_t{registers[offset / 4 + 1]} << 32U | registers[offset / 4];
}

bool has_distinct_targets(const Decoder& decoder) {
  const auto used = std::span{decoder.targets}.first(decoder.range.interleave.ways());
  return std::ranges::all_of(used, [&](std::uint8_t port) { return std::ranges::count(used, port) == 1; });
}

}  // namespace

HdmDecoders::HdmDecoders(Owner owner)
    : owner_{owner}, decoders_(owner == Owner::kSwitch ? kSwitchDecoders : kDeviceDecoders) {}

std::uint32_t HdmDecoders::read(unsigned offset) const {
  if (offset == hdm::kCapability) return owner_ == Owner::kSwitch ? kSwitchCapability : kDeviceCapability;
  if (offset == hdm::kGlobalControl) return global_control_;
  const std::size_t index = (offset - hdm::kFirstDecoder) / hdm::kDecoderBytes;
  if (offset < hdm::kFirstDecoder || index >= decoders_.size()) return 0;
  return decoders_[index][(offset - hdm::kFirstDecoder) % hdm::kDecoderBytes / 4];
}

void HdmDecoders::write(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  const auto merged = [&](std::uint32_t writable) {
    return (read(offset) & ~(mask & writable)) | (value & mask & writable);
  };
  if (offset == hdm::kGlobalControl) {
    global_control_ =
        merged(hdm::kPoisonEnable.mask() | (owner_ == Owner::kDevice ? hdm::kDecoderEnable.mask() : 0));
  }
  const std::size_t index = (offset - hdm::kFirstDecoder) / hdm::kDecoderBytes;
  if (offset < hdm::kFirstDecoder || index >= decoders_.size()) return;

  Registers& registers = decoders_[index];
  const bool active = hdm::kCommitted.get(registers[kControl]) != 0;
  if (active && hdm::kLockOnCommit.get(registers[kControl]) != 0) return;

  // Editing an active decoder is undefined. Ours takes nothing but a write that clears Commit.
  const unsigned within = (offset - hdm::kFirstDecoder) % hdm::kDecoderBytes;
  const std::uint32_t result = merged(writable_bits(within, owner_));
  if (within == hdm::kControl) {
    if (!active || hdm::kCommit.get(result) == 0) write_control(index, result);
  } else if (!active) {
    registers[within / 4] = result;
  }
}

/// Hardware acts when Commit rises, so software must clear it to try again (§8.2.4.20.12).
void HdmDecoders::write_control(std::size_t index, std::uint32_t control) {
  std::uint32_t& stored = decoders_[index][kControl];
  const bool commit_was_set = hdm::kCommit.get(stored) != 0;
  stored = control;
  if (hdm::kCommit.get(control) == 0) {
    stored &= ~kOutcome;
  } else if (!commit_was_set) {
    stored |= may_commit(index) ? hdm::kCommitted.mask() : hdm::kErrorNotCommitted.mask();
  }
}

/// None for an interleave that the owner does not have.
std::optional<Decoder> HdmDecoders::parse(const Registers& registers) const {
  const auto interleave = Interleave::from_fields(hdm::kWays.get(registers[kControl]),
                                                  hdm::kGranularity.get(registers[kControl]));
  if (!interleave) return std::nullopt;
  Decoder decoder{.range = {.base = Hpa{pair_at(registers, hdm::kBaseLow)},
                            .size = pair_at(registers, hdm::kSizeLow),
                            .interleave = *interleave}};
  if (owner_ == Owner::kSwitch) {
    if (!std::has_single_bit(interleave->ways()) || interleave->ways() > kMaxSwitchWays) return std::nullopt;
    store(decoder.targets, pair_at(registers, hdm::kTargetsLow));
  }
  return decoder;
}

bool HdmDecoders::may_commit(std::size_t index) const {
  const std::optional<Decoder> decoder = parse(decoders_[index]);
  if (!decoder) return false;
  if (hdm::kLockOnCommit.get(decoders_[index][kControl]) == 0) return true;  // Software is on its own.

  const InterleavedRange& range = decoder->range;
  if (range.size > std::numeric_limits<std::uint64_t>::max() - raw(range.base)) return false;
  if (range.interleave.ways() % 3 == 0 && range.size % 3 != 0) return false;
  if (owner_ == Owner::kSwitch && !has_distinct_targets(*decoder)) return false;
  if (index == 0) return true;
  const Registers& previous = decoders_[index - 1];
  return hdm::kCommitted.get(previous[kControl]) != 0 &&
         raw(range.base) >= pair_at(previous, hdm::kBaseLow) + pair_at(previous, hdm::kSizeLow);
}

std::vector<Decoder> HdmDecoders::committed() const {
  std::vector<Decoder> active;
  std::uint64_t next_dpa = 0;
  for (const Registers& registers : decoders_) {
    if (hdm::kCommitted.get(registers[kControl]) == 0) continue;
    Decoder& decoder = active.emplace_back(*parse(registers));
    if (owner_ == Owner::kDevice) {
      decoder.dpa_base = Dpa{next_dpa + pair_at(registers, hdm::kTargetsLow)};
      next_dpa = raw(decoder.dpa_base) + decoder.range.size / decoder.range.interleave.ways();
    }
  }
  return active;
}

bool HdmDecoders::poison_on_decode_error() const { return hdm::kPoisonEnable.get(global_control_) != 0; }
bool HdmDecoders::enabled() const { return hdm::kDecoderEnable.get(global_control_) != 0; }

}  // namespace flitlab::regs
