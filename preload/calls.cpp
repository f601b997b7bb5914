// The C library's calls that the preload library takes over. Each passes straight on, without a lock, unless
// it concerns an AF_MCTP socket.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <span>

#include "preload/stack.h"

// The names, the globals and the casts are those that the C interface forces.
// NOLINTBEGIN(*-identifier-naming,*-inconsistent-declaration-parameter-name,*-non-const-global-variables)
// NOLINTBEGIN(*-reinterpret-cast,*-const-cast,*-vararg,*-array-to-pointer-decay,*-owning-memory)

namespace {

using flitlab::preload::Stack;

constexpr const char* kServerVariable = "FLITLAB_MCTP";

std::array<std::atomic<bool>, std::size_t{1} << 16U> mctp_sockets;

bool has_flag(int descriptor) { return static_cast<std::size_t>(descriptor) < mctp_sockets.size(); }
std::atomic<bool>& flag_of(int descriptor) { return mctp_sockets[static_cast<std::size_t>(descriptor)]; }
bool is_mctp(int descriptor) { return has_flag(descriptor) && flag_of(descriptor); }

/// It is never destroyed, since its thread outlives main().
Stack& stack() {
  static Stack* const only = [] {
    pthread_atfork([] { stack().before_fork(); }, [] { stack().after_fork(false); },
                   [] { stack().after_fork(true); });
    return new Stack{std::getenv(kServerVariable)};
  }();
  return *only;
}

/// The definition that `Ours` hides.
template <auto& Ours>
auto hidden(const char* name) {
  static const auto function = reinterpret_cast<decltype(&Ours)>(dlsym(RTLD_NEXT, name));
  return function;
}

/// From a negated errno to the C library's manner.
int reported(int result) {
  if (result >= 0) return result;
  errno = -result;
  return -1;
}

std::optional<sockaddr_mctp> mctp_address(const void* address, socklen_t length) {
  sockaddr_mctp read{};
  if (address != nullptr && length >= sizeof read) std::memcpy(&read, address, sizeof read);
  return read.smctp_family == AF_MCTP ? std::optional{read} : std::nullopt;
}

ssize_t send_message(int socket, const msghdr& message) {
  const auto to = mctp_address(message.msg_name, message.msg_namelen);
  if (!to) return reported(message.msg_name ? -EINVAL : -EDESTADDRREQ);
  flitlab::Bytes body{to->smctp_type};
  for (const iovec& piece : std::span{message.msg_iov, message.msg_iovlen}) {
    const std::span bytes{static_cast<const std::uint8_t*>(piece.iov_base), piece.iov_len};
    body.insert(body.end(), bytes.begin(), bytes.end());
  }
  const auto length = std::ssize(body) - 1;
  return reported(stack().send(socket, *to, std::move(body))) < 0 ? -1 : length;
}

ssize_t receive_message(int socket, msghdr& message, int flags) {
  sockaddr_mctp from{};
  const std::span given{message.msg_iov, message.msg_iovlen};
  std::vector<iovec> pieces{given.begin(), given.end()};
  pieces.insert(pieces.begin(), {&from, sizeof from});
  msghdr whole{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
  const ssize_t length = hidden<recvmsg>("recvmsg")(socket, &whole, flags);
  if (length <= 0) return length;
  if (message.msg_name)
    std::memcpy(message.msg_name, &from, std::min<std::size_t>(message.msg_namelen, sizeof from));
  message.msg_namelen = sizeof from;
  message.msg_controllen = 0;
  message.msg_flags = whole.msg_flags;
  return length - ssize_t{sizeof from};
}

}  // namespace

extern "C" {

int socket(int domain, int type, int protocol) noexcept {
  if (domain != AF_MCTP || std::getenv(kServerVariable) == nullptr)
    return hidden<socket>("socket")(domain, type, protocol);
  const int flags = type & (SOCK_NONBLOCK | SOCK_CLOEXEC);
  if ((type & ~flags) != SOCK_DGRAM) return reported(-ESOCKTNOSUPPORT);
  if (protocol != 0) return reported(-EPROTONOSUPPORT);
  const int made = stack().open(flags);
  if (made < 0) return reported(made);
  if (!has_flag(made)) {
    stack().forget(made);
    close(made);
    return reported(-EMFILE);
  }
  flag_of(made) = true;
  return made;
}

int close(int descriptor) {
  if (has_flag(descriptor) && flag_of(descriptor).exchange(false)) stack().forget(descriptor);
  return hidden<close>("close")(descriptor);
}

int bind(int socket, const sockaddr* address, socklen_t length) noexcept {
  if (!is_mctp(socket)) return hidden<bind>("bind")(socket, address, length);
  const auto own = mctp_address(address, length);
  return reported(own ? stack().bind(socket, *own) : -EINVAL);
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  if (!is_mctp(descriptor) || (request != SIOCMCTPALLOCTAG && request != SIOCMCTPDROPTAG))
    return hidden<ioctl>("ioctl")(descriptor, request, argument);
  auto* const tag = static_cast<mctp_ioc_tag_ctl*>(argument);
  if (!tag) return reported(-EFAULT);
  return reported(request == SIOCMCTPALLOCTAG ? stack().allocate_tag(descriptor, *tag)
                                              : stack().drop_tag(descriptor, *tag));
}

ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  return is_mctp(socket) ? send_message(socket, *message)
                         : hidden<sendmsg>("sendmsg")(socket, message, flags);
}

ssize_t sendto(int socket, const void* data, size_t size, int flags, const sockaddr* to, socklen_t length) {
  if (!is_mctp(socket)) return hidden<sendto>("sendto")(socket, data, size, flags, to, length);
  iovec piece{const_cast<void*>(data), size};
  return send_message(
      socket,
      {.msg_name = const_cast<sockaddr*>(to), .msg_namelen = length, .msg_iov = &piece, .msg_iovlen = 1});
}

ssize_t recvmsg(int socket, msghdr* message, int flags) {
  return is_mctp(socket) ? receive_message(socket, *message, flags)
                         : hidden<recvmsg>("recvmsg")(socket, message, flags);
}

ssize_t recvfrom(int socket, void* data, size_t size, int flags, sockaddr* from, socklen_t* length) {
  if (!is_mctp(socket)) return hidden<recvfrom>("recvfrom")(socket, data, size, flags, from, length);
  iovec piece{data, size};
  msghdr message{.msg_name = from, .msg_namelen = length ? *length : 0, .msg_iov = &piece, .msg_iovlen = 1};
  const ssize_t received = receive_message(socket, message, flags);
  if (length != nullptr) *length = message.msg_namelen;
  return received;
}

ssize_t recv(int socket, void* data, size_t size, int flags) {
  return recvfrom(socket, data, size, flags, nullptr, nullptr);
}

ssize_t read(int descriptor, void* data, size_t size) {
  return is_mctp(descriptor) ? recv(descriptor, data, size, 0) : hidden<read>("read")(descriptor, data, size);
}

// What a program built with _FORTIFY_SOURCE calls instead. `room` is the size of its buffer.

ssize_t __recvfrom_chk(int socket, void* data, size_t size, size_t room, int flags, sockaddr* from,
                       socklen_t* length) {
  if (size > room) std::abort();
  return recvfrom(socket, data, size, flags, from, length);
}

ssize_t __recv_chk(int socket, void* data, size_t size, size_t room, int flags) {
  return __recvfrom_chk(socket, data, size, room, flags, nullptr, nullptr);
}

ssize_t __read_chk(int descriptor, void* data, size_t size, size_t room) {
  if (size > room) std::abort();
  return read(descriptor, data, size);
}
}

// NOLINTEND(*-reinterpret-cast,*-const-cast,*-vararg,*-array-to-pointer-decay,*-owning-memory)
// NOLINTEND(*-identifier-naming,*-inconsistent-declaration-parameter-name,*-non-const-global-variables)
