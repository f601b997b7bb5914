#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace flitlab::serve {

/// Where a stream of MCTP frames is offered or reached.
struct Address {
  enum class Kind : std::uint8_t {
    kUnix,
    kTcp,
    kPty,     ///< One that the server makes. `name` is a link to it, or empty.
    kSerial,  ///< A terminal that is there already.
  };

  Kind kind = Kind::kUnix;
  std::string name;  ///< A path, or a host.
  std::uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

/// "unix:PATH", "tcp:PORT" (on loopback), "tcp:HOST:PORT", "pty", "pty:LINK", or the path of a terminal.
Expected<Address> parse_address(std::string_view text);
std::string to_text(const Address& address);

}  // namespace flitlab::serve
