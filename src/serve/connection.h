#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string_view>
#include <utility>

#include "serve/address.h"
#include "serve/descriptor.h"
#include "wire/mctp_serial.h"

namespace flitlab::serve {

/// As parse_address(), but a name without a colon is a terminal in the working directory, such as the link
/// that "pty:LINK" has made.
Expected<Address> parse_client_address(std::string_view text);

/// A client's end of a stream of MCTP frames. One thread may send while another receives.
class Connection {
 public:
  static Expected<Connection> open(const Address& address);

  Expected<> send(const wire::mctp::Packet& packet);
  /// None if the time runs out. It is an error if the other end has closed.
  Expected<std::optional<wire::mctp::Packet>> receive(std::chrono::milliseconds timeout);

 private:
  Connection(Address address, Descriptor stream) : address_{std::move(address)}, stream_{std::move(stream)} {}

  Expected<> read_more();

  Address address_;
  Descriptor stream_;
  wire::mctp::Deframer deframer_;
  std::deque<wire::mctp::Packet> received_;
};

}  // namespace flitlab::serve
