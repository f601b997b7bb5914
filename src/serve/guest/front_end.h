#pragma once

#include <poll.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "host/guest/address_map.h"
#include "host/guest/bridge.h"
#include "serve/descriptor.h"

namespace flitlab::serve {

/// A BAR of the forwarding device. The SSDT puts it at `range`, which is a power of two and aligned.
struct Aperture {
  unsigned bar = 0;
  host::Range range;
  bool wide = false;  ///< It has 64 bits, and takes the next BAR too.
};

/// The forwarding device is 00:10.0 of QEMU's own PCI bus. Its vendor ID is FFFFh, so no driver sees it.
inline constexpr unsigned kForwarderSlot = 0x10;

/// Speaks the protocol of one of QEMU's forwarding devices, and turns it into calls on a host::Bridge.
class FrontEnd {
 public:
  /// What QEMU must be started with.
  struct Launch {
    std::vector<std::string> arguments;
    std::vector<Descriptor> inherited;  ///< They keep their numbers in QEMU, and are then closed here.
  };

  FrontEnd() = default;
  FrontEnd(const FrontEnd&) = delete;
  FrontEnd(FrontEnd&&) = delete;
  FrontEnd& operator=(const FrontEnd&) = delete;
  FrontEnd& operator=(FrontEnd&&) = delete;
  virtual ~FrontEnd() = default;

  /// The first is for CXL memory, and the second is AddressMap::kRegisters. A third, if there is one, is
  /// AddressMap::kPrefetchable.
  [[nodiscard]] virtual std::span<const Aperture> apertures() const = 0;
  /// Once. `directory` is this guest's own, and lasts as long.
  virtual Expected<Launch> open(const std::filesystem::path& directory) = 0;

  /// From when QEMU has connected until it has closed its end.
  [[nodiscard]] virtual bool is_connected() const = 0;
  /// Adds what poll(2) should wait for. Nothing, once QEMU has closed its end.
  virtual void watch(std::vector<pollfd>& watched) const = 0;
  /// Answers what `watched`, as watch() made it, shows to have come. An Error is a breach of the protocol.
  virtual Expected<> serve(std::span<const pollfd> watched, host::Bridge& bridge) = 0;
  /// Never called from inside serve(). It must not wait for QEMU, which may itself be waiting for an answer.
  virtual void interrupt(host::Interrupt interrupt) = 0;
};

/// `x-pci-proxy-dev`, whose BARs have 32 bits.
std::unique_ptr<FrontEnd> make_proxy();
/// `vfio-user-pci`.
std::unique_ptr<FrontEnd> make_vfio_user();

}  // namespace flitlab::serve
