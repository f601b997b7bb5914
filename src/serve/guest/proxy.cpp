// QEMU's multi-process protocol, which has no specification: both ends are taken to be x86-64. It carries no
// MSIs, so those are written into the guest through QEMU's test interface.

#include <array>
#include <utility>

#include "base/bytes.h"
#include "regs/pci.h"
#include "serve/guest/front_end.h"
#include "serve/process.h"

namespace flitlab::serve {
namespace {

enum class ProxyCommand : std::uint8_t {
  kMemoryMap,
  kReply,
  kConfigWrite,
  kConfigRead,
  kBarWrite,
  kBarRead,
  kSetIrqfd,
  kReset,
};

/// A command in four bytes, four of padding, and the size of what follows in eight.
constexpr std::size_t kProxyHeader = 16;
constexpr std::size_t kLongestProxyBody = 1024;

/// The first takes all that q35 has free below 4 GiB and aligned, beside 1 GiB of RAM.
constexpr std::array kProxyApertures{Aperture{0, {0x4000'0000, std::uint64_t{1} << 30U}},
                                     Aperture{1, host::AddressMap::kRegisters}};

class Proxy final : public FrontEnd {
 public:
  [[nodiscard]] std::span<const Aperture> apertures() const override { return kProxyApertures; }

  Expected<Launch> open(const std::filesystem::path& /*directory*/) override {
    Expected<SocketPair> device = SocketPair::open();
    Expected<SocketPair> test = SocketPair::open();
    if (!device || !test) return tl::unexpected{device ? test.error() : device.error()};
    Launch launch{
        {"-device",
         fmt::format("x-pci-proxy-dev,id=flitlab,addr={:#x},fd={}", kForwarderSlot, device->theirs.get()),
         "-chardev", fmt::format("socket,id=qtest,fd={}", test->theirs.get()), "-qtest", "chardev:qtest",
         "-qtest-log", "none"}};
    launch.inherited.push_back(std::move(device->theirs));
    launch.inherited.push_back(std::move(test->theirs));
    device_ = std::move(device->ours);
    test_ = std::move(test->ours);
    return launch;
  }

  [[nodiscard]] bool is_connected() const override { return device_.is_open(); }

  void watch(std::vector<pollfd>& watched) const override {
    if (!device_.is_open()) return;
    watched.push_back({.fd = device_.get(), .events = POLLIN});
    watched.push_back(
        {.fd = test_.get(), .events = static_cast<short>(POLLIN | (unsent_.empty() ? 0 : POLLOUT))});
  }

  Expected<> serve(std::span<const pollfd> watched, host::Bridge& bridge) override {
    if (watched.empty()) return {};
    if ((watched[1].revents & POLLOUT) != 0) send_interrupts();
    if ((watched[1].revents & ~POLLOUT) != 0 && read_some(test_).empty()) test_ = Descriptor{};
    if (watched[0].revents == 0) return {};

    const std::string more = read_some(device_);
    if (more.empty()) device_ = Descriptor{};
    input_.insert(input_.end(), more.begin(), more.end());
    while (input_.size() >= kProxyHeader) {
      const auto command = load<std::uint32_t>(input_);
      const auto size = load<std::uint64_t>(std::span{input_}.subspan(8));
      if (command > raw(ProxyCommand::kReset) || size > kLongestProxyBody)
        return fail("QEMU", "sent command {} with {} bytes, which its proxy protocol does not have", command,
                    size);
      if (input_.size() < kProxyHeader + size) break;
      const auto end = input_.begin() + static_cast<std::ptrdiff_t>(kProxyHeader + size);
      Expected<> done =
          answer(static_cast<ProxyCommand>(command), {input_.begin() + kProxyHeader, end}, bridge);
      if (!done) return done;
      input_.erase(input_.begin(), end);
    }
    return {};
  }

  void interrupt(host::Interrupt interrupt) override {
    unsent_ += fmt::format("writel {:#x} {:#x}\n", interrupt.address, interrupt.data);
    send_interrupts();
  }

 private:
  Expected<> answer(ProxyCommand command, std::span<const std::uint8_t> body, host::Bridge& bridge) {
    using enum ProxyCommand;
    if (command == kMemoryMap || command == kSetIrqfd) return {};
    std::uint64_t value = 0;
    if ((command == kConfigRead || command == kConfigWrite) && body.size() >= 12) {
      value = access_config(
          load<std::uint32_t>(body),
          command == kConfigWrite ? std::optional{load<std::uint32_t>(body.subspan(4))} : std::nullopt);
    } else if ((command == kBarRead || command == kBarWrite) && body.size() >= 20) {
      const auto address = load<std::uint64_t>(body);
      const auto size = load<std::uint32_t>(body.subspan(16));
      if (size < 1 || size > 8) return fail("QEMU", "asked for an access of {} bytes", size);
      if (command == kBarRead) {
        value = bridge.read(address, size);
      } else {
        bridge.write(address, size, load<std::uint64_t>(body.subspan(8)));
      }
    } else if (command != kReset) {
      return fail("QEMU", "sent command {} of its proxy protocol with {} bytes", raw(command), body.size());
    }
    reply(value);
    return {};
  }

  /// QEMU keeps the registers itself, and asks only to size the BARs. All else reads as an empty slot.
  std::uint32_t access_config(std::uint32_t offset, std::optional<std::uint32_t> written) {
    const std::uint32_t bar = (offset - regs::pci::kBar0) / 4;
    if (offset < regs::pci::kBar0) return offset < regs::pci::kCommandStatus ? ~0U : 0;
    if (bar >= bars_.size()) return 0;
    if (written) bars_[bar] = *written & static_cast<std::uint32_t>(~(kProxyApertures[bar].range.size - 1));
    return bars_[bar];
  }

  /// QEMU waits for it, so there is room. If QEMU has gone, the next read shows that.
  void reply(std::uint64_t value) const {
    std::array<std::uint8_t, kProxyHeader + sizeof value> message{raw(ProxyCommand::kReply)};
    store<std::uint64_t>(std::span{message}.subspan(8), sizeof value);
    store(std::span{message}.subspan(kProxyHeader), value);
    (void)device_.write_some(message);
  }

  void send_interrupts() {
    const ssize_t sent = send(test_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) unsent_.erase(0, static_cast<std::size_t>(sent));
  }

  Descriptor device_;
  Descriptor test_;
  Bytes input_;
  std::string unsent_;
  std::array<std::uint32_t, kProxyApertures.size()> bars_{};
};

}  // namespace

std::unique_ptr<FrontEnd> make_proxy() { return std::make_unique<Proxy>(); }

}  // namespace flitlab::serve
