#include "serve/address.h"

#include <sys/un.h>

#include <charconv>
#include <memory>

namespace flitlab::serve {
namespace {

Expected<Address> parse_tcp(std::string_view text, std::string_view rest) {
  const std::size_t colon = rest.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "127.0.0.1" : rest.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) return fail(std::string{text}, "the host is empty; tcp:PORT means loopback");

  const std::string_view digits = rest.substr(colon + 1);
  const char* const end = std::to_address(digits.end());
  std::uint16_t port = 0;
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, port);
  if (error != std::errc{} || stop != end)
    return fail(std::string{text}, "the port must be a number from 0 to 65535");
  return Address{Address::Kind::kTcp, std::string{host}, port};
}

}  // namespace

Expected<Address> parse_address(std::string_view text) {
  const std::string_view rest = text.substr(text.find(':') + 1);
  if (text.starts_with("tcp:")) return parse_tcp(text, rest);
  if (text.starts_with("unix:")) {
    constexpr std::size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
    if (rest.empty() || rest.size() > kLongest)
      return fail(std::string{text}, "the path of a socket has 1 to {} bytes", kLongest);
    return Address{Address::Kind::kUnix, std::string{rest}};
  }
  if (text == "pty") return Address{Address::Kind::kPty};
  if (text.starts_with("pty:") && !rest.empty()) return Address{Address::Kind::kPty, std::string{rest}};
  if (text.find('/') != std::string_view::npos) return Address{Address::Kind::kSerial, std::string{text}};
  return fail(fmt::format("'{}'", text),
              "an address is unix:PATH, tcp:PORT, tcp:HOST:PORT, pty, pty:LINK or the path of a terminal, as "
              "in ./tty");
}

std::string to_text(const Address& address) {
  using enum Address::Kind;
  if (address.kind == kUnix) return "unix:" + address.name;
  if (address.kind == kPty) return address.name.empty() ? "pty" : "pty:" + address.name;
  if (address.kind == kSerial) return address.name;
  return address.name.find(':') == std::string::npos ? fmt::format("tcp:{}:{}", address.name, address.port)
                                                     : fmt::format("tcp:[{}]:{}", address.name, address.port);
}

}  // namespace flitlab::serve
