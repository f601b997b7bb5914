#pragma once

#include <memory>
#include <string>

#include "serve/address.h"
#include "serve/descriptor.h"

namespace flitlab::serve {

/// The server's end of an address, which never blocks. What it has put in the file system goes with it.
class Listener {
 public:
  /// Replaces a socket on which nobody listens, or a link that leads nowhere, but no other file.
  static Expected<Listener> open(const Address& address);

  /// What a client should connect to, with the port or the terminal that was chosen.
  [[nodiscard]] const Address& address() const { return address_; }
  /// Whether it is a socket that accepts clients, and not a terminal, which is the one client's stream.
  [[nodiscard]] bool accepts() const {
    return address_.kind == Address::Kind::kUnix || address_.kind == Address::Kind::kTcp;
  }
  [[nodiscard]] Descriptor& descriptor() { return descriptor_; }

 private:
  struct Unlink {
    void operator()(std::string* path) const;
  };

  Listener() = default;
  Expected<> open_unix();
  Expected<> open_tcp();
  Expected<> open_pty();
  void own_file();

  Address address_;
  Descriptor descriptor_;
  Descriptor far_end_;  // Of a pty, which would hang up whenever nobody had it open.
  std::unique_ptr<std::string, Unlink> file_;
};

}  // namespace flitlab::serve
