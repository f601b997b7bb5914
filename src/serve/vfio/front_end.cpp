// The socket of the vfio-user front end. session.cpp has the protocol.

#include "serve/guest/front_end.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <iomanip>
#include <optional>
#include <sstream>

#include "serve/listener.h"
#include "serve/vfio/session.h"

namespace flitlab::serve {
namespace {

constexpr std::uint64_t k256GiB = std::uint64_t{256} << 30U;
constexpr auto kVfioApertures = std::to_array<Aperture>({
    {.bar = 0, .range = {k256GiB, k256GiB}, .wide = true},
    {.bar = 2, .range = host::AddressMap::kRegisters},
    {.bar = 4, .range = host::AddressMap::kPrefetchable, .wide = true},
});

/// Posted writes would pile up in QEMU, and be lost when the guest powers off. By default QEMU also gives a
/// reply only 5 s, which a fabric that is busy with other hosts' traffic may need.
std::string device_argument(const std::string& socket) {
  std::ostringstream path;
  path << std::quoted(socket);
  return fmt::format(R"({{"driver":"vfio-user-pci","addr":"{:x}.0","socket":{{"type":"unix","path":{}}},)"
                     R"("x-no-posted-writes":true,"x-msg-timeout":3600000}})",
                     kForwarderSlot, path.str());
}

class VfioUser final : public FrontEnd {
 public:
  [[nodiscard]] std::span<const Aperture> apertures() const override { return kVfioApertures; }

  Expected<Launch> open(const std::filesystem::path& directory) override {
    const std::string path = directory / "vfio-user";
    return parse_address("unix:" + path).and_then(Listener::open).map([&](Listener listener) {
      listening_ = listener.descriptor().get();
      listener_ = std::move(listener);
      return Launch{.arguments = {"-device", device_argument(path)}};
    });
  }

  [[nodiscard]] bool is_connected() const override { return qemu_.is_open(); }

  void watch(std::vector<pollfd>& watched) const override {
    if (listener_) watched.push_back({.fd = listening_, .events = POLLIN});
    if (!qemu_.is_open()) return;
    watched.push_back({.fd = qemu_.get(), .events = POLLIN});
    if (session_.has_output()) watched.back().events |= POLLOUT;
  }

  /// Nothing here blocks, so it has no need of what poll(2) found.
  Expected<> serve(std::span<const pollfd> /*watched*/, host::Bridge& bridge) override {
    if (listener_) {
      qemu_ = Descriptor{accept4(listening_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
      if (qemu_.is_open()) listener_.reset();
    }
    if (!qemu_.is_open()) return {};
    std::array<std::uint8_t, 4096> bytes{};
    const ssize_t got = recv(qemu_.get(), bytes.data(), bytes.size(), 0);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
      qemu_ = Descriptor{};
      return {};
    }
    Expected<> handled =
        session_.handle(std::span{bytes}.first(got < 0 ? 0 : static_cast<std::size_t>(got)), bridge);
    flush();
    return handled;
  }

  void interrupt(host::Interrupt interrupt) override {
    if (!qemu_.is_open()) return;
    session_.interrupt(interrupt);
    flush();
  }

 private:
  void flush() {
    Bytes& output = session_.output();
    const ssize_t sent = output.empty() ? 0 : qemu_.write_some(output);
    if (sent > 0) output.erase(output.begin(), output.begin() + sent);
  }

  std::optional<Listener> listener_;  // Until QEMU has connected.
  int listening_ = -1;
  Descriptor qemu_;
  vfio::Session session_{kVfioApertures};
};

}  // namespace

std::unique_ptr<FrontEnd> make_vfio_user() { return std::make_unique<VfioUser>(); }

}  // namespace flitlab::serve
