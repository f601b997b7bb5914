#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "serve/address.h"

// What both ends of a stream need of the operating system.

namespace flitlab::serve {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_{number} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  /// As write(2), but a socket whose peer has gone raises no SIGPIPE.
  [[nodiscard]] ssize_t write_some(std::span<const std::uint8_t> bytes) const;

 private:
  int number_;
};

/// "`what`: " and the meaning of errno, which it leaves as it is.
tl::unexpected<Error> system_failure(const Address& address, std::string_view what);

/// Connects or binds a socket, and says whether that worked.
using Attach = std::function<bool(int socket, const sockaddr* to, socklen_t length)>;
/// A stream socket for a Unix or TCP address. `flags` are those of socket(2). After an error, errno says
/// which.
Expected<Descriptor> open_socket(const Address& address, int flags, std::string_view failure,
                                 const Attach& attach);
/// In raw mode, and without what an earlier user has left unread. `flags` are those of open(2).
Expected<Descriptor> open_terminal(const Address& address, int flags);

}  // namespace flitlab::serve
