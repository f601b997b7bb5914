#include "regs/device_registers.h"

#include <array>
#include <utility>

namespace flitlab::regs {
namespace {

struct DeviceCapability {
  unsigned id;
  unsigned offset;
  unsigned length;

  [[nodiscard]] bool contains(unsigned at) const { return at - offset < length; }
};

constexpr DeviceCapability kDeviceStatus{0x0001, 0x100, 8};
constexpr DeviceCapability kPrimaryMailbox{0x0002, 0x200, Mailbox::kBytes};
constexpr DeviceCapability kMemoryStatus{0x4000, 0x180, 8};
constexpr std::array kDeviceCapabilities{kDeviceStatus, kPrimaryMailbox, kMemoryStatus};
static_assert(kPrimaryMailbox.offset + kPrimaryMailbox.length <= DeviceRegisters::kBytes);

/// §8.2.8.5.1.1, which wants a Reset Needed whenever the media are not ready.
std::uint32_t memory_status(bool disabled) {
  constexpr Field kMediaStatus{"Media Status", 2, 2};
  constexpr Field kMailboxReady{"Mailbox Interfaces Ready", 4, 1};
  constexpr Field kResetNeeded{"Reset Needed", 5, 3};
  constexpr unsigned kReady = 1;
  constexpr unsigned kDisabled = 3;
  constexpr unsigned kColdReset = 1;
  return kMailboxReady.mask() |
         (disabled ? kMediaStatus.of(kDisabled) | kResetNeeded.of(kColdReset) : kMediaStatus.of(kReady));
}

}  // namespace

DeviceRegisters::DeviceRegisters(unsigned base, Mailbox::Type type, Owner owner)
    : base_{base},
      has_memory_{type == Mailbox::Type::kMemoryDevice},
      event_status_{std::move(owner.event_status)},
      media_disabled_{std::move(owner.media_disabled)},
      mailbox_{type, std::move(owner.commands)} {}

std::optional<std::uint32_t> DeviceRegisters::read(unsigned offset) const {
  const unsigned at = offset - base_;
  if (at >= kBytes) return std::nullopt;
  if (kPrimaryMailbox.contains(at)) return mailbox_.read(at - kPrimaryMailbox.offset);
  if (at == kDeviceStatus.offset) return event_status_();
  if (at == kMemoryStatus.offset && has_memory_) return memory_status(media_disabled_());
  return read_array(at);
}

/// The array's own register, and then a header for each capability, all of four DWORDs.
std::uint32_t DeviceRegisters::read_array(unsigned offset) const {
  constexpr std::uint32_t kVersion1 = 1U << 16U;
  using Row = std::array<std::uint32_t, 4>;
  const unsigned count = kDeviceCapabilities.size() - (has_memory_ ? 0 : 1);
  const auto row = static_cast<unsigned>(offset / sizeof(Row));
  const unsigned dword = offset % sizeof(Row) / 4;
  if (row == 0) return Row{kVersion1, count}[dword];
  if (row > count) return 0;
  const DeviceCapability& capability = kDeviceCapabilities[row - 1];
  return Row{kVersion1 | capability.id, capability.offset, capability.length}[dword];
}

bool DeviceRegisters::write(unsigned offset, std::uint32_t value, std::uint32_t mask) {
  const unsigned at = offset - base_;
  if (kPrimaryMailbox.contains(at)) mailbox_.write(at - kPrimaryMailbox.offset, value, mask);
  return at < kBytes;
}

}  // namespace flitlab::regs
