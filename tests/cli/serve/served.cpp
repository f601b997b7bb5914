#include "cli/serve/served.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "support/shell.h"

namespace flitlab::testing {

Served::Served(const std::vector<std::string>& options, const std::string& scenario) {
  std::vector<std::string> arguments{"serve", scenario};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {"--mctp", to_text(address())});
  program_.emplace(arguments);
  if (!program_->await_error("Listening on " + to_text(address())))
    throw std::runtime_error{program_->finish().err};
  ucred peer{};
  socklen_t size = sizeof peer;
  ensure(getsockopt(connect().get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0,
         "a socket knows its peer");
  pid_ = peer.pid;
}

Served::~Served() {
  if (!program_) return;
  const Finished finished = stop(SIGINT);
  EXPECT_EQ(finished.status, 0) << finished.err;
}

Finished Served::stop(int signal) {
  kill(pid_, signal);
  Finished finished = program_->finish();
  program_.reset();
  return finished;
}

serve::Descriptor Served::connect() const {
  const auto join = [](int socket, const sockaddr* to, socklen_t size) {
    return ::connect(socket, to, size) == 0;
  };
  return open_socket(address(), 0, "cannot connect", join).value();
}

Finished Served::run_preloaded(const std::string& command) const {
  const std::string line =
      fmt::format("FLITLAB_MCTP={} LD_PRELOAD='" FLITLAB_PRELOAD "' {} 2>&1", to_text(address()), command);
  const auto [status, out] = run_in_shell(line);
  return {.status = status, .out = out};
}

Bytes RawClient::framed(const wire::cci::Message& request, wire::mctp::Eid to) {
  wire::mctp::Message message{.destination = to, .source = 20, .body = encode(request)};
  message.body.insert(message.body.begin(), raw(wire::cci::message_type(request.opcode)));
  Bytes bytes;
  for (const wire::mctp::Packet& packet : packetise(message))
    std::ranges::copy(frame(packet), std::back_inserter(bytes));
  return bytes;
}

void RawClient::write(std::span<const std::uint8_t> bytes) const {
  ASSERT_EQ(stream_.write_some(bytes), std::ssize(bytes));
}

std::optional<wire::mctp::Message> RawClient::receive() {
  pollfd watched{.fd = stream_.get(), .events = POLLIN};
  for (std::uint8_t byte = 0; poll(&watched, 1, 60'000) == 1 && read(stream_.get(), &byte, 1) == 1;) {
    const auto packet = deframer_.add(byte);
    if (auto message = packet ? reassembler_.add(*packet) : std::nullopt) return message;
  }
  return std::nullopt;
}

wire::cci::Message RawClient::receive_cci() {
  const wire::mctp::Message message = receive().value();
  return wire::cci::decode_message(std::span{message.body}.subspan(1)).value();
}

wire::cci::Message RawClient::call(std::uint16_t opcode, Bytes input, wire::mctp::Eid to) {
  write(framed({.opcode = opcode, .payload = std::move(input)}, to));
  return receive_cci();
}

}  // namespace flitlab::testing
