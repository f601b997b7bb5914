#include "serve/descriptor.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace flitlab::serve {

Descriptor::~Descriptor() {
  const int earlier = errno;
  if (is_open()) close(number_);
  errno = earlier;
}

ssize_t Descriptor::write_some(std::span<const std::uint8_t> bytes) const {
  const ssize_t sent = send(number_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return sent < 0 && errno == ENOTSOCK ? write(number_, bytes.data(), bytes.size()) : sent;
}

tl::unexpected<Error> system_failure(const Address& address, std::string_view what) {
  const int code = errno;
  auto failure = fail(to_text(address), "{}: {}", what, std::generic_category().message(code));
  errno = code;
  return failure;
}

Expected<Descriptor> open_socket(const Address& address, int flags, std::string_view failure,
                                 const Attach& attach) {
  const int type = SOCK_STREAM | SOCK_CLOEXEC | flags;
  if (address.kind == Address::Kind::kUnix) {
    sockaddr_un to{.sun_family = AF_UNIX};
    address.name.copy(std::data(to.sun_path), sizeof to.sun_path - 1);
    Descriptor made{socket(AF_UNIX, type, 0)};
    // NOLINTNEXTLINE(*-reinterpret-cast): the socket interface asks for it.
    if (made.is_open() && attach(made.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to)) return made;
    return system_failure(address, failure);
  }

  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error =
          getaddrinfo(address.name.c_str(), std::to_string(address.port).c_str(), &hints, &first);
      error != 0)
    return fail(to_text(address), "{}: {}", failure, gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, freeaddrinfo};
  for (const addrinfo* to = first; to != nullptr; to = to->ai_next) {
    Descriptor made{socket(to->ai_family, type, 0)};
    const int on = 1;
    setsockopt(made.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // Accepted sockets inherit it.
    if (made.is_open() && attach(made.get(), to->ai_addr, to->ai_addrlen)) return made;
  }
  return system_failure(address, failure);
}

Expected<Descriptor> open_terminal(const Address& address, int flags) {
  // NOLINTNEXTLINE(*-vararg): open(2) is declared so.
  Descriptor terminal{open(address.name.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC | flags)};
  if (!terminal.is_open())
    return system_failure(address, errno == ENXIO ? "a socket's address is unix:PATH" : "cannot be opened");
  termios mode{};
  if (tcgetattr(terminal.get(), &mode) != 0) return fail(to_text(address), "is not a terminal");
  cfmakeraw(&mode);
  if (tcsetattr(terminal.get(), TCSANOW, &mode) != 0 || tcflush(terminal.get(), TCIFLUSH) != 0)
    return system_failure(address, "cannot be put in raw mode");
  return terminal;
}

}  // namespace flitlab::serve
