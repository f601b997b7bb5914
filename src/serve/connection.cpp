#include "serve/connection.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>

namespace flitlab::serve {

Expected<Address> parse_client_address(std::string_view text) {
  Expected<Address> address = parse_address(text);
  if (address || text.empty() || text.find(':') != std::string_view::npos) return address;
  return Address{Address::Kind::kSerial, std::string{text}};
}

Expected<Connection> Connection::open(const Address& address) {
  if (address.name.empty()) return fail(to_text(address), "a client needs the path of the server's terminal");
  const auto join = [](int socket, const sockaddr* to, socklen_t length) {
    return connect(socket, to, length) == 0;
  };
  const bool is_socket = address.kind == Address::Kind::kUnix || address.kind == Address::Kind::kTcp;
  auto stream = is_socket ? open_socket(address, 0, "cannot connect", join) : open_terminal(address, 0);
  if (!stream) return tl::unexpected{stream.error()};
  return Connection{address, std::move(*stream)};
}

Expected<> Connection::send(const wire::mctp::Packet& packet) {
  const Bytes framed = frame(packet);
  for (std::span left{framed}; !left.empty();) {
    const ssize_t sent = stream_.write_some(left);
    if (sent < 0 && errno != EINTR) return system_failure(address_, "cannot send");
    if (sent > 0) left = left.subspan(static_cast<std::size_t>(sent));
  }
  return {};
}

Expected<std::optional<wire::mctp::Packet>> Connection::receive(std::chrono::milliseconds timeout) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + timeout;
  for (auto left = timeout; received_.empty();) {
    pollfd watched{.fd = stream_.get(), .events = POLLIN};
    const auto wait = std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max());
    const int ready = poll(&watched, 1, static_cast<int>(wait));
    if (ready < 0 && errno != EINTR) return system_failure(address_, "cannot receive");
    if (const Expected<> more = ready > 0 ? read_more() : Expected<>{}; !more)
      return tl::unexpected{more.error()};
    left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    if (received_.empty() && left.count() <= 0) return std::nullopt;
  }
  wire::mctp::Packet packet = std::move(received_.front());
  received_.pop_front();
  return packet;
}

Expected<> Connection::read_more() {
  std::array<std::uint8_t, 4096> block{};
  const ssize_t length = read(stream_.get(), block.data(), block.size());
  if (length == 0) return fail(to_text(address_), "the server has closed the connection");
  if (length < 0) return errno == EINTR ? Expected<>{} : system_failure(address_, "cannot receive");
  for (const std::uint8_t byte : std::span{block}.first(static_cast<std::size_t>(length))) {
    if (auto packet = deframer_.add(byte)) received_.push_back(std::move(*packet));
  }
  return {};
}

}  // namespace flitlab::serve
