#include "serve/clients.h"

#include <unistd.h>

#include <array>
#include <cerrno>

namespace flitlab::serve {
namespace {

bool may_try_again() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Clients::Clients(std::vector<Listener> listeners, const Bus& bus, Log& log)
    : listeners_{std::move(listeners)}, bus_{bus}, log_{log} {
  for (Listener& listener : listeners_) {
    listener.accepts() ? sockets_.push_back(listener.descriptor().get())
                       : add(std::move(listener.descriptor()));
  }
}

void Clients::add(Descriptor stream) { clients_[next_id_++].stream = std::move(stream); }

void Clients::watch(std::vector<pollfd>& watched) const {
  for (const auto& [id, client] : clients_) {
    const bool heard = !client.finished && client.unread.size() <= kMostUnread;
    const auto events = static_cast<short>((heard ? POLLIN : 0) | (client.unread.empty() ? 0 : POLLOUT));
    watched.push_back({.fd = client.stream.get(), .events = events});
  }
  for (const int socket : sockets_) watched.push_back({.fd = accepting_ ? socket : -1, .events = POLLIN});
}

bool Clients::take_input(std::span<const pollfd> watched) {
  bool any = false;
  auto next = watched.begin();
  for (auto& [id, client] : clients_) {
    const pollfd& state = *next++;
    if ((state.events & POLLIN) == 0 || (state.revents & ~POLLOUT) == 0) continue;
    hear(id, client);
    any = true;
  }
  for (; next != watched.end(); ++next) {
    if (next->revents != 0) accept_from(next->fd);
  }
  return any;
}

void Clients::accept_from(int socket) {
  Descriptor stream{accept4(socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (!stream.is_open()) {
    accepting_ = errno != EMFILE;
    if (!accepting_) log_.say("There are no file descriptors left, so new clients wait until one goes.");
  } else if (clients_.size() < kMost) {
    add(std::move(stream));
  } else {
    log_.say(fmt::format("A client was turned away, since {} are connected.", kMost));
  }
}

void Clients::hear(std::uint64_t id, Client& client) {
  std::array<std::uint8_t, 4096> block{};
  const ssize_t length = read(client.stream.get(), block.data(), block.size());
  if (length <= 0) {
    client.finished = length == 0 || !may_try_again();
    return;
  }
  const mgmt::Endpoint::Path path{.id = id,
                                  .send = [this, id](const wire::mctp::Packet& packet) { send(id, packet); }};
  for (const std::uint8_t byte : std::span{block}.first(static_cast<std::size_t>(length))) {
    const std::optional<wire::mctp::Packet> packet = client.deframer.add(byte);
    if (packet && !bus_.deliver(path, *packet) && packet->som)
      log_.say(
          fmt::format("A message for EID {} was dropped, since nobody has that EID.", packet->destination));
  }
  const wire::mctp::Deframer::Errors errors = client.deframer.take_errors();
  if (errors.bad_checksum + errors.bad_frame == 0) return;
  bus_.count(errors);
  log_.say(fmt::format("Frames were dropped: {} with a bad checksum, {} malformed.", errors.bad_checksum,
                       errors.bad_frame));
}

void Clients::send(std::uint64_t id, const wire::mctp::Packet& packet) {
  const auto found = clients_.find(id);
  if (found == clients_.end()) return;
  bus_.announce(packet, /*inbound=*/false);
  const Bytes framed = frame(packet);
  Bytes& unread = found->second.unread;
  unread.insert(unread.end(), framed.begin(), framed.end());
}

void Clients::flush(bool quiet) {
  for (auto next = clients_.begin(); next != clients_.end();) {
    Client& client = next->second;
    const ssize_t sent = client.unread.empty() ? 0 : client.stream.write_some(client.unread);
    const bool broken = sent < 0 && !may_try_again();
    if (sent > 0) client.unread.erase(client.unread.begin(), client.unread.begin() + sent);
    if (broken || (quiet && client.finished && client.unread.empty())) {
      bus_.forget(next->first);
      next = clients_.erase(next);
      accepting_ = true;
    } else {
      ++next;
    }
  }
}

}  // namespace flitlab::serve
