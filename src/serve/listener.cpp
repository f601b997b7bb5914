#include "serve/listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace flitlab::serve {
namespace {

Expected<Descriptor> listen_on(const Address& address) {
  return open_socket(address, SOCK_NONBLOCK, "cannot listen",
                     [](int socket, const sockaddr* at, socklen_t size) {
                       return bind(socket, at, size) == 0 && listen(socket, SOMAXCONN) == 0;
                     });
}

bool refuses_connections(const Address& address) {
  bool refused = false;
  const auto attempt = [&](int socket, const sockaddr* to, socklen_t size) {
    refused = connect(socket, to, size) != 0 && errno == ECONNREFUSED;
    return true;
  };
  return open_socket(address, SOCK_NONBLOCK, "", attempt).has_value() && refused;
}

}  // namespace

void Listener::Unlink::operator()(std::string* path) const {
  unlink(std::unique_ptr<std::string> { path } -> c_str());
}

void Listener::own_file() { file_.reset(std::make_unique<std::string>(address_.name).release()); }

Expected<Listener> Listener::open(const Address& address) {
  Listener listener;
  listener.address_ = address;
  Expected<> opened;
  switch (address.kind) {
    case Address::Kind::kUnix: opened = listener.open_unix(); break;
    case Address::Kind::kTcp: opened = listener.open_tcp(); break;
    case Address::Kind::kPty: opened = listener.open_pty(); break;
    case Address::Kind::kSerial:
      opened = open_terminal(address, O_NONBLOCK).map([&](Descriptor terminal) {
        listener.descriptor_ = std::move(terminal);
      });
      break;
  }
  if (!opened) return tl::unexpected{opened.error()};
  return listener;
}

Expected<> Listener::open_unix() {
  if (struct stat found{}; lstat(address_.name.c_str(), &found) == 0) {
    if (!S_ISSOCK(found.st_mode)) return fail(to_text(address_), "that file exists, and is not a socket");
    if (!refuses_connections(address_)) return fail(to_text(address_), "that socket is in use");
    unlink(address_.name.c_str());
  }
  return listen_on(address_).map([this](Descriptor socket) {
    descriptor_ = std::move(socket);
    own_file();
  });
}

Expected<> Listener::open_tcp() {
  return listen_on(address_).map([this](Descriptor socket) {
    descriptor_ = std::move(socket);
    sockaddr_in6 bound{};  // An IPv4 address has its port in the same place.
    socklen_t size = sizeof bound;
    // NOLINTNEXTLINE(*-reinterpret-cast): the socket interface asks for it.
    getsockname(descriptor_.get(), reinterpret_cast<sockaddr*>(&bound), &size);
    address_.port = ntohs(bound.sin6_port);
  });
}

Expected<> Listener::open_pty() {
  // Before there is a new terminal, to which a stale link might lead.
  const char* const link = address_.name.c_str();
  if (struct stat found{}; stat(link, &found) != 0 && errno == ENOENT) unlink(link);

  descriptor_ = Descriptor{posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  const int near_end = descriptor_.get();
  std::array<char, 64> path{};
  if (near_end < 0 || grantpt(near_end) != 0 || unlockpt(near_end) != 0 ||
      ptsname_r(near_end, path.data(), path.size()) != 0)
    return system_failure(address_, "cannot make a terminal");
  const Address terminal{Address::Kind::kSerial, path.data()};
  auto far_end = open_terminal(terminal, 0);
  if (!far_end) return tl::unexpected{far_end.error()};
  far_end_ = std::move(*far_end);

  if (address_.name.empty()) {
    address_ = terminal;
    return {};
  }
  if (symlink(path.data(), link) != 0) return system_failure(address_, "cannot make the link");
  own_file();
  return {};
}

}  // namespace flitlab::serve
