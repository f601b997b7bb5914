#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "serve/guest/front_end.h"

namespace flitlab::serve {

/// A QEMU that can forward a guest's accesses to us.
struct Qemu {
  enum class Forwarder : std::uint8_t { kProxy, kVfioUser };

  /// Asks the program what it is. An Error says which versions would do.
  static Expected<Qemu> find(const std::string& program);
  /// From what the program prints for `--version`, with the forwarder that it ought to have.
  static Expected<Qemu> identify(const std::string& program, std::string_view version);

  [[nodiscard]] std::unique_ptr<FrontEnd> make_front_end() const;
  /// "QEMU 7.2 through x-pci-proxy-dev".
  [[nodiscard]] std::string describe() const;

  std::string program;
  unsigned major = 0;
  unsigned minor = 0;
  Forwarder forwarder = Forwarder::kProxy;
};

}  // namespace flitlab::serve
