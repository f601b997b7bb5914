// A program written for Linux's AF_MCTP sockets, which knows nothing of flitlab. Its argument names a use of
// them. It expects components at EIDs 8 and 9.

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
// After the C library's header, on which it relies.
#include <linux/mctp.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <source_location>
#include <span>
#include <string>
#include <thread>
#include <vector>

// NOLINTBEGIN(*-reinterpret-cast,*-vararg): the socket interface asks for them.
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::uint8_t kCci = 8;
constexpr std::uint8_t kNobody = 99;
constexpr std::uint16_t kIdentify = 0x0001;
constexpr std::uint16_t kSetMctpPolicy = 0x0105;
constexpr std::uint16_t kGetFwInfo = 0x0200;
constexpr std::uint16_t kUnbind = 0x5202;

void require(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::perror(("line " + std::to_string(where.line())).c_str());
  _exit(1);
}

int open_socket() {
  const int made = socket(AF_MCTP, SOCK_DGRAM, 0);
  require(made >= 0);
  return made;
}

Bytes request(std::uint16_t opcode, std::uint8_t tag, std::uint8_t length = 0) {
  Bytes bytes{0, tag, 0, static_cast<std::uint8_t>(opcode), static_cast<std::uint8_t>(opcode >> 8U), length};
  bytes.resize(12U + length);
  return bytes;
}

bool send_to(int from, std::uint8_t eid, const Bytes& bytes, std::uint8_t tag = MCTP_TAG_OWNER) {
  const sockaddr_mctp to{
      .smctp_family = AF_MCTP, .smctp_network = 1, .smctp_addr = {eid}, .smctp_type = kCci, .smctp_tag = tag};
  return sendto(from, bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to) ==
         std::ssize(bytes);
}

struct Received {
  sockaddr_mctp from{};
  Bytes bytes = Bytes(2048);
};

Received receive(int on) {
  pollfd watched{.fd = on, .events = POLLIN};
  require(poll(&watched, 1, 60'000) == 1);
  Received got;
  socklen_t size = sizeof got.from;
  const ssize_t length =
      recvfrom(on, got.bytes.data(), got.bytes.size(), 0, reinterpret_cast<sockaddr*>(&got.from), &size);
  require(length >= 12 && size == sizeof got.from && got.from.smctp_type == kCci);
  got.bytes.resize(static_cast<std::size_t>(length));
  return got;
}

void identify(int on, std::uint8_t eid, std::uint8_t tag) {
  require(send_to(on, eid, request(kIdentify, tag)));
  const Received got = receive(on);
  require(got.from.smctp_addr.s_addr == eid && got.bytes.size() == 30 && got.bytes[1] == tag);
}

/// Several each way, and the other calls that read.
void packets() {
  const int on = open_socket();
  require(recv(on, nullptr, 0, MSG_DONTWAIT) == -1 && errno == EAGAIN);
  require(send_to(on, 8, request(kGetFwInfo, 7, 250)));
  require(recv(on, nullptr, 0, MSG_PEEK | MSG_TRUNC) == 12 + 0x50);
  std::array<std::uint8_t, 200> bytes{};
  require(read(on, bytes.data(), bytes.size()) == 12 + 0x50 && bytes[1] == 7 && bytes[8] == 0);

  require(send_to(on, 8, request(kIdentify, 8)));
  iovec piece{bytes.data(), 4};
  msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
  require(recvmsg(on, &message, 0) == 4 && (message.msg_flags & MSG_TRUNC) != 0 && bytes[1] == 8);
}

void tags() {
  const int silent = open_socket();
  const int on = open_socket();
  for (int i = 0; i < 8; ++i) require(send_to(silent, kNobody, request(kIdentify, 0)));
  require(!send_to(on, kNobody, request(kIdentify, 0)) && errno == EBUSY);
  for (std::uint8_t i = 0; i < 20; ++i) identify(on, 8, i);
  close(silent);
  require(send_to(on, kNobody, request(kIdentify, 0)));

  mctp_ioc_tag_ctl own{.peer_addr = 9};
  require(ioctl(on, SIOCMCTPALLOCTAG, &own) == 0);
  for (int i = 0; i < 2; ++i) {
    require(send_to(on, 9, request(kIdentify, 0), own.tag));
    require(receive(on).from.smctp_tag == (own.tag & MCTP_TAG_MASK));
  }
  require(ioctl(on, SIOCMCTPDROPTAG, &own) == 0);
  require(!send_to(on, 9, request(kIdentify, 0), own.tag));
}

void threads() {
  std::vector<std::jthread> all;
  all.reserve(6);
  for (std::uint8_t number = 0; number < 6; ++number) {
    all.emplace_back([number] {
      const int on = open_socket();
      for (int i = 0; i < 30; ++i) identify(on, static_cast<std::uint8_t>(8 + i % 2), number);
      close(on);
    });
  }
}

void forks() {
  const int on = open_socket();
  identify(on, 8, 1);
  const pid_t child = fork();
  if (child == 0) {
    identify(on, 8, 2);
    _exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0);
  identify(on, 8, 3);
}

/// A request of the component's own reaches the socket that is bound to its type.
void binds() {
  const int listening = open_socket();
  const sockaddr_mctp own{.smctp_family = AF_MCTP, .smctp_addr = {MCTP_ADDR_ANY}, .smctp_type = kCci};
  require(bind(listening, reinterpret_cast<const sockaddr*>(&own), sizeof own) == 0);
  const int on = open_socket();
  Bytes policy = request(kSetMctpPolicy, 1, 2);
  policy[13] = 0x80;  // Background commands.
  Bytes unbind = request(kUnbind, 2, 3);
  unbind[14] = 2;  // Surprise removal.
  require(send_to(on, 8, policy) && send_to(on, 8, unbind));
  const Received got = receive(listening);
  require((got.from.smctp_tag & MCTP_TAG_OWNER) != 0 && got.bytes[3] == 0x06 && got.bytes[4] == 0x01);
}

}  // namespace
// NOLINTEND(*-reinterpret-cast,*-vararg)

int main(int argc, char** argv) {
  require(argc == 2);
  const std::map<std::string, void (*)()> uses{
      {"packets", packets}, {"tags", tags}, {"threads", threads}, {"fork", forks}, {"bind", binds}};
  const auto use = uses.find(std::span{argv, 2}[1]);
  require(use != uses.end());
  use->second();
  std::puts("done");
}
