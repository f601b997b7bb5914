#include "serve/vfio/session.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>
#include <utility>

#include "regs/pci.h"
#include "wire/layout.h"

namespace flitlab::serve::vfio {
namespace {

// NOLINTNEXTLINE(performance-enum-size): as on the wire.
enum class Command : std::uint16_t {
  kVersion = 1,
  kDmaMap = 2,
  kDmaUnmap = 3,
  kGetInfo = 4,
  kGetRegionInfo = 5,
  kGetIrqInfo = 7,
  kSetIrqs = 8,
  kRegionRead = 9,
  kRegionWrite = 10,
  kDmaWrite = 12,
  kReset = 13,
};

// The flags of a header.
constexpr std::uint32_t kMessageType = 0xF;
constexpr std::uint32_t kReply = 0x1;
constexpr std::uint32_t kNoReply = 0x10;
constexpr std::uint32_t kFailed = 0x20;

constexpr std::uint32_t kHeaderBytes = 16;
/// Far more than any command for this device has.
constexpr std::uint32_t kLongestMessage = 64U << 10U;

// VFIO numbers a PCI device's regions alike for all: six BARs, the ROM, configuration space,
// VGA.
constexpr std::uint32_t kConfigRegion = 7;
constexpr std::uint32_t kRegions = 9;
/// INTx, MSI and MSI-X. QEMU would warn of a fourth, for errors, that had no vector.
constexpr std::uint32_t kIrqKinds = 3;

Bytes packed(auto... fields) {
  wire::PayloadWriter writer;
  writer(fields...);
  return writer.take();
}

/// Version 0.0, with every capability at its default.
Bytes version() {
  constexpr std::string_view kCapabilities = R"({"capabilities":{}})";
  return packed(std::uint16_t{0}, std::uint16_t{0}, kCapabilities, '\0');
}

}  // namespace

struct Session::Header {
  std::uint16_t id = 0;
  Command command{};
  std::uint32_t size = 0;
  std::uint32_t flags = 0;
  std::uint32_t error = 0;
  void layout(auto& io) { io(id, command, size, flags, error); }
};

struct Session::Access {
  std::uint64_t offset = 0;
  std::uint32_t region = 0;
  std::uint32_t count = 0;
  Bytes data;
  void layout(auto& io) { io(offset, region, count, wire::Rest{data}); }
};

Session::Session(std::span<const Aperture> apertures) : apertures_{apertures}, config_(256) {
  namespace pci = regs::pci;
  store(std::span{config_}.subspan(pci::kIds), pci::kVendorId.mask() | pci::kDeviceId.mask());
  for (const Aperture& aperture : apertures)
    store(std::span{config_}.subspan(pci::kBar0 + 4 * aperture.bar),
          pci::kBarIs64Bit.of(aperture.wide ? 1 : 0));
}

Expected<> Session::handle(std::span<const std::uint8_t> bytes, host::Bridge& bridge) {
  input_.insert(input_.end(), bytes.begin(), bytes.end());
  std::span<const std::uint8_t> left = input_;
  while (const std::optional<Header> header = wire::unpack<Header>(left)) {
    if (header->size < kHeaderBytes || header->size > kLongestMessage)
      return fail("vfio-user", "a message has {} to {} bytes, not {}", kHeaderBytes, kLongestMessage,
                  header->size);
    if (left.size() < header->size) break;
    const auto body = left.first(header->size).subspan(kHeaderBytes);
    left = left.subspan(header->size);
    if ((header->flags & kMessageType) == kReply) {
      handle_reply(*header);
      continue;
    }

    const Reply reply = answer(*header, body, bridge);
    if ((header->flags & kNoReply) != 0) continue;
    send({.id = header->id,
          .command = header->command,
          .flags = reply ? kReply : kReply | kFailed,
          .error = reply ? 0U : static_cast<std::uint32_t>(reply.error())},
         reply.value_or(Bytes{}));
  }
  input_.erase(input_.begin(), input_.end() - std::ssize(left));
  return {};
}

/// The device reaches none of the guest's memory, and has no interrupt and no state of its own.
Session::Reply Session::answer(const Header& header, std::span<const std::uint8_t> body,
                               host::Bridge& bridge) {
  constexpr std::uint32_t kIsPci = 0x2;
  constexpr std::uint32_t kReadAndWrite = 0x3;
  const auto query = wire::unpack<std::array<std::uint32_t, 3>>(body);  // Its size, flags and index.
  switch (header.command) {
    case Command::kVersion: return version();
    case Command::kGetInfo: return packed(16U, kIsPci, kRegions, kIrqKinds);
    case Command::kGetRegionInfo: {
      if (!query || query->back() >= kRegions) return tl::unexpected{EINVAL};
      const std::uint64_t size = region(query->back()).size;
      return packed(32U, size == 0 ? 0 : kReadAndWrite, query->back(), 0U, size, std::uint64_t{0});
    }
    case Command::kGetIrqInfo:
      if (!query || query->back() >= kIrqKinds) return tl::unexpected{EINVAL};
      return packed(16U, 0U, query->back(), 0U);
    case Command::kRegionRead: return access(body, /*write=*/false, bridge);
    case Command::kRegionWrite: return access(body, /*write=*/true, bridge);
    case Command::kDmaUnmap: return Bytes{body.begin(), body.end()};
    case Command::kDmaMap:
    case Command::kSetIrqs:
    case Command::kReset: return Bytes{};
    default: return tl::unexpected{ENOTSUP};
  }
}

host::Range Session::region(std::uint32_t index) const {
  if (index == kConfigRegion) return {.size = config_.size()};
  const auto found = std::ranges::find(apertures_, index, &Aperture::bar);
  return found == apertures_.end() ? host::Range{} : found->range;
}

Session::Reply Session::access(std::span<const std::uint8_t> body, bool write, host::Bridge& bridge) {
  std::optional<Access> access = wire::unpack<Access>(body);
  if (!access || access->data.size() != (write ? access->count : 0)) return tl::unexpected{EINVAL};
  const host::Range range = region(access->region);
  const std::uint64_t longest = access->region == kConfigRegion ? range.size : sizeof(std::uint64_t);
  if (access->count == 0 || access->count > longest || access->offset >= range.size ||
      access->count > range.size - access->offset) {
    return tl::unexpected{EINVAL};
  }

  if (access->region == kConfigRegion) {
    access_config(*access, write);
  } else if (write) {
    access->data.resize(sizeof(std::uint64_t));
    bridge.write(range.base + access->offset, access->count, load<std::uint64_t>(access->data));
  } else {
    access->data = packed(bridge.read(range.base + access->offset, access->count));
  }
  access->data.resize(write ? 0 : access->count);
  return wire::pack(std::move(*access));
}

/// QEMU keeps the BARs itself, so only the Command register can be written.
void Session::access_config(Access& access, bool write) {
  access.data.resize(access.count);
  for (std::size_t i = 0; i < access.count; ++i) {
    const std::size_t at = access.offset + i;
    if (!write) access.data[i] = config_[at];
    if (write && at - regs::pci::kCommandStatus < 2) config_[at] = access.data[i];
  }
}

/// The protocol gives a DMA write a count of 64 bits, but QEMU 10.1 reads 32 and takes the data from the
/// other half. So we ask with a count of 2^32 and no data: a write of nothing to one, and an error to the
/// other.
void Session::interrupt(host::Interrupt interrupt) {
  const auto [address, data] = interrupt;
  if (wide_count_) {
    send({.command = Command::kDmaWrite, .flags = kNoReply},
         *wide_count_ ? packed(address, std::uint64_t{4}, data)
                      : packed(address, 4U, data, wire::Reserved{4}));
    return;
  }
  if (waiting_.empty())
    send({.command = Command::kDmaWrite}, packed(std::uint64_t{0}, std::uint64_t{1} << 32U));
  waiting_.push_back(interrupt);
}

void Session::handle_reply(const Header& header) {
  if (header.command != Command::kDmaWrite || waiting_.empty()) return;
  wide_count_ = (header.flags & kFailed) != 0;
  for (const host::Interrupt one : std::exchange(waiting_, {})) interrupt(one);
}

void Session::send(Header header, const Bytes& body) {
  header.size = static_cast<std::uint32_t>(kHeaderBytes + body.size());
  const Bytes message = packed(header, body);
  output_.insert(output_.end(), message.begin(), message.end());
}

}  // namespace flitlab::serve::vfio
