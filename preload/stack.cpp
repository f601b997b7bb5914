#include "preload/stack.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

namespace flitlab::preload {
namespace {

namespace mctp = wire::mctp;

/// As in Linux, a tag whose response does not come is free again after this.
constexpr std::chrono::seconds kTagLifetime{6};
constexpr unsigned kAllocated = MCTP_TAG_OWNER | MCTP_TAG_PREALLOC;
constexpr unsigned kTypeBits = 0x7F;

bool is_anyone(mctp::Eid eid) { return eid == mctp::kNullEid || eid == mctp::kBroadcastEid; }

}  // namespace

bool Stack::Key::covers(mctp::Eid other) const {
  return peer == other || is_anyone(peer) || is_anyone(other);
}

bool Stack::Key::is_allocated_as(int owner, mctp::Eid to, unsigned value) const {
  return !expiry && socket == owner && covers(to) && (tag | kAllocated) == value;
}

// Sockets.

int Stack::open(int flags) {
  const std::scoped_lock lock{mutex_};
  if (!connect()) return -ECONNREFUSED;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_DGRAM | flags, 0, ends.data()) != 0) return -errno;
  sockets_[ends[0]] = {serve::Descriptor{ends[1]}};
  return ends[0];
}

void Stack::forget(int socket) {
  const std::scoped_lock lock{mutex_};
  sockets_.erase(socket);
  std::erase_if(keys_, [socket](const Key& key) { return key.socket == socket; });
}

int Stack::bind(int socket, const sockaddr_mctp& address) {
  const std::scoped_lock lock{mutex_};
  const auto type = static_cast<std::uint8_t>(address.smctp_type & kTypeBits);
  if (std::ranges::any_of(sockets_, [type](const auto& one) { return one.second.bound_type == type; }))
    return -EADDRINUSE;
  sockets_[socket].bound_type = type;
  return 0;
}

void Stack::after_fork(bool in_child) {
  if (in_child) connection_.reset();
  mutex_.unlock();
  sending_.unlock();
}

// Tags.

void Stack::expire() {
  std::erase_if(keys_, [now = Clock::now()](const Key& key) { return key.expiry && *key.expiry < now; });
}

int Stack::reserve(Key key) {
  expire();
  for (; key.tag < mctp::kTags; ++key.tag) {
    if (std::ranges::any_of(keys_,
                            [&](const Key& held) { return held.tag == key.tag && held.covers(key.peer); }))
      continue;
    keys_.push_back(key);
    return key.tag;
  }
  return -EBUSY;
}

int Stack::allocate_tag(int socket, mctp_ioc_tag_ctl& request) {
  if (request.tag != 0 || request.flags != 0) return -EINVAL;
  const std::scoped_lock lock{mutex_};
  const int tag = reserve({.socket = socket, .peer = request.peer_addr});
  if (tag < 0) return tag;
  request.tag = static_cast<std::uint8_t>(static_cast<unsigned>(tag) | kAllocated);
  return 0;
}

int Stack::drop_tag(int socket, const mctp_ioc_tag_ctl& request) {
  const std::scoped_lock lock{mutex_};
  const auto is_it = [&](const Key& key) {
    return key.is_allocated_as(socket, request.peer_addr, request.tag);
  };
  return std::erase_if(keys_, is_it) == 0 ? -EINVAL : 0;
}

int Stack::tag_for(int socket, const sockaddr_mctp& to) {
  const mctp::Eid peer = to.smctp_addr.s_addr;
  const int given = to.smctp_tag & MCTP_TAG_MASK;
  switch (to.smctp_tag & ~MCTP_TAG_MASK) {
    case 0: return given;
    case MCTP_TAG_OWNER:
      return reserve({.socket = socket, .peer = peer, .expiry = Clock::now() + kTagLifetime});
    case kAllocated: {
      const auto is_it = [&](const Key& key) { return key.is_allocated_as(socket, peer, to.smctp_tag); };
      return std::ranges::any_of(keys_, is_it) ? given : -ENOENT;
    }
    default: return -EINVAL;
  }
}

// Messages.

int Stack::send(int socket, const sockaddr_mctp& to, Bytes body) {
  if (body.size() > kLongestMessage) return -EMSGSIZE;
  std::unique_lock lock{mutex_};
  if (!connect()) return -EHOSTUNREACH;
  const int tag = tag_for(socket, to);
  if (tag < 0) return tag;
  if (to.smctp_network != MCTP_NET_ANY) sockets_[socket].network = to.smctp_network;
  const std::shared_ptr<serve::Connection> connection = connection_;
  lock.unlock();

  const mctp::Message message{.destination = to.smctp_addr.s_addr,
                              .source = kOwnEid,
                              .tag_owner = (to.smctp_tag & MCTP_TAG_OWNER) != 0,
                              .tag = static_cast<std::uint8_t>(tag),
                              .body = std::move(body)};
  const std::scoped_lock sending{sending_};
  for (const mctp::Packet& packet : packetise(message)) {
    if (!connection->send(packet)) return -EHOSTUNREACH;
  }
  return 0;
}

bool Stack::connect() {
  if (connection_) return true;
  Expected<serve::Connection> opened = serve::parse_address(server_).and_then(serve::Connection::open);
  if (!opened) {
    fmt::print(stderr, "FLITLAB_MCTP: {}: {}\n", opened.error().where, opened.error().cause);
    return false;
  }
  connection_ = std::make_shared<serve::Connection>(std::move(*opened));

  // The new thread inherits this mask, so that the program's signals reach only its own threads.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  std::thread{[this, connection = connection_] { receive_all(connection); }}.detach();
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  return true;
}

void Stack::receive_all(const std::shared_ptr<serve::Connection>& connection) {
  mctp::Reassembler reassembler{kLongestMessage};
  while (const auto packet = connection->receive(std::chrono::hours{24})) {
    const auto message = *packet ? reassembler.add(**packet) : std::nullopt;
    if (message && !message->truncated) deliver(*message);
  }
  const std::scoped_lock lock{mutex_};
  connection_.reset();
}

void Stack::deliver(const mctp::Message& message) {
  const std::scoped_lock lock{mutex_};
  const Socket* socket = receiver_of(message);
  if (!socket) return;
  const sockaddr_mctp from{
      .smctp_family = AF_MCTP,
      .smctp_network = socket->network,
      .smctp_addr = {message.source},
      .smctp_type = message.body.front(),
      .smctp_tag = static_cast<std::uint8_t>(message.tag | (message.tag_owner ? MCTP_TAG_OWNER : 0))};
  Bytes datagram(sizeof from);
  std::memcpy(datagram.data(), &from, sizeof from);
  datagram.insert(datagram.end(), message.body.begin() + 1, message.body.end());
  // A full socket loses it, as Linux's would.
  ::send(socket->our_end.get(), datagram.data(), datagram.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// A request goes to the socket that is bound to its type, and a response to the one that holds its tag.
Stack::Socket* Stack::receiver_of(const mctp::Message& message) {
  if (message.tag_owner) {
    const auto bound = std::ranges::find_if(sockets_, [&](const auto& one) {
      return one.second.bound_type == (message.body.front() & kTypeBits);
    });
    return bound == sockets_.end() ? nullptr : &bound->second;
  }
  expire();
  const auto key = std::ranges::find_if(
      keys_, [&](const Key& held) { return held.tag == message.tag && held.covers(message.source); });
  if (key == keys_.end()) return nullptr;
  Socket* socket = &sockets_[key->socket];
  if (key->expiry && key->peer != mctp::kBroadcastEid) keys_.erase(key);
  return socket;
}

}  // namespace flitlab::preload
