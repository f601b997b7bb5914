#pragma once

#include <poll.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "serve/bus.h"
#include "serve/listener.h"
#include "serve/log.h"

namespace flitlab::serve {

/// The outside managers that are connected, and the bytes to and from each. Nothing here blocks.
class Clients {
 public:
  static constexpr std::size_t kMost = 256;
  /// A client with more bytes than this waiting for it is not heard until it has read some.
  static constexpr std::size_t kMostUnread = std::size_t{256} << 10U;

  /// `bus` and `log` must outlive it.
  Clients(std::vector<Listener> listeners, const Bus& bus, Log& log);

  /// Adds what poll(2) should wait for.
  void watch(std::vector<pollfd>& watched) const;
  /// Takes in what `watched`, as watch() made it, shows to have come. True if there was any input.
  bool take_input(std::span<const pollfd> watched);
  /// Sends what can be sent. If the fabric is `quiet`, a client that has finished is owed no more, and goes.
  void flush(bool quiet);

 private:
  struct Client {
    Descriptor stream;
    wire::mctp::Deframer deframer;
    Bytes unread;
    bool finished = false;  // It will send no more.
  };

  void add(Descriptor stream);
  void accept_from(int socket);
  void hear(std::uint64_t id, Client& client);
  void send(std::uint64_t id, const wire::mctp::Packet& packet);

  std::vector<Listener> listeners_;
  const Bus& bus_;
  Log& log_;
  std::vector<int> sockets_;  // Of the listeners that accept.
  std::map<std::uint64_t, Client> clients_;
  std::uint64_t next_id_ = mgmt::Endpoint::kOutOfBand;
  bool accepting_ = true;  // False from a lack of descriptors until a client goes.
};

}  // namespace flitlab::serve
