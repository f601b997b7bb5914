#pragma once

#include <sys/socket.h>
// After the C library's header, on which it relies.
#include <linux/mctp.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "serve/connection.h"

namespace flitlab::preload {

/// What Linux's MCTP stack does for a process, over one connection to `flitlab serve`.
///
/// Each AF_MCTP socket is one end of a pair of datagram sockets, so poll, select, epoll, timeouts and
/// O_NONBLOCK need no help. A thread writes each message to the other end, after its sockaddr_mctp.
///
/// A function that returns an int gives a negated errno if it fails.
class Stack {
 public:
  /// The server keeps its clients apart, so all may have the same.
  static constexpr wire::mctp::Eid kOwnEid = 254;
  static constexpr std::size_t kLongestMessage = std::size_t{64} << 10U;

  explicit Stack(std::string server) : server_{std::move(server)} {}

  /// `flags` are those of socket(2). It gives the program's descriptor, which names the socket from then on.
  int open(int flags);
  void forget(int socket);
  int bind(int socket, const sockaddr_mctp& address);
  /// `body` begins with the message type.
  int send(int socket, const sockaddr_mctp& to, Bytes body);
  int allocate_tag(int socket, mctp_ioc_tag_ctl& request);
  int drop_tag(int socket, const mctp_ioc_tag_ctl& request);

  void before_fork() { std::lock(sending_, mutex_); }
  /// A child has no thread that receives, so it connects again when it next sends.
  void after_fork(bool in_child);

 private:
  using Clock = std::chrono::steady_clock;

  struct Socket {
    serve::Descriptor our_end;
    std::optional<std::uint8_t> bound_type;
    unsigned network = 1;
  };
  /// A tag of ours, which leads a response back to its socket.
  struct Key {
    int socket = -1;
    wire::mctp::Eid peer = 0;
    std::uint8_t tag = 0;
    std::optional<Clock::time_point> expiry;  // None for one that the program has allocated.

    [[nodiscard]] bool covers(wire::mctp::Eid other) const;
    [[nodiscard]] bool is_allocated_as(int owner, wire::mctp::Eid to, unsigned value) const;
  };

  bool connect();
  void receive_all(const std::shared_ptr<serve::Connection>& connection);
  void deliver(const wire::mctp::Message& message);
  Socket* receiver_of(const wire::mctp::Message& message);
  int reserve(Key key);
  int tag_for(int socket, const sockaddr_mctp& to);
  void expire();

  std::string server_;
  std::mutex mutex_;  // For the next three.
  std::shared_ptr<serve::Connection> connection_;
  std::map<int, Socket> sockets_;
  std::vector<Key> keys_;
  std::mutex sending_;  // Keeps a message's frames together, without holding up those that arrive.
};

}  // namespace flitlab::preload
