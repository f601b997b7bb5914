#include "coherence/engine.h"

#include <utility>

namespace flitlab::coherence {

using wire::Channel;
using wire::D2hReq;
using wire::Mesi;
using wire::Message;
using wire::Snoop;

Engine::Engine(const Config& config, Hooks hooks)
    : hooks_{std::move(hooks)},
      keeps_owned_{config.keeps_owned},
      cache_{{.size = config.entries * kLineBytes, .ways = config.ways}, *this},
      home_{*this, config.bug} {}

void Engine::handle(Agent from, const Message& message) {
  if (credit_class(message.channel) == wire::kCacheReq) {
    ++lookups_;
    if (cache_.find(cache_line(message)) != nullptr) ++hits_;
  }
  const D2hReq opcode = request_opcode(message);
  if (direction(message.channel) == Direction::kDown) {
    cache_.handle(message);
  } else if (message.channel == Channel::kD2hReq && is_modelled(opcode) && !is_eviction(opcode)) {
    fetch({from, opcode, cache_line(message), queue_id(message)});
  } else {
    home_.handle(from, message);
  }
  catch_up();
}

std::vector<TrackedLine> Engine::save() const {
  std::vector<TrackedLine> lines;
  for (const auto& way : cache_.lines().in_use())
    lines.push_back({way.line, home_.holders(way.line), way.item.state, way.item.block});
  return lines;
}

void Engine::load(std::span<const TrackedLine> lines) {
  for (const TrackedLine& tracked : lines) {
    cache_.lines().insert(tracked.line, {tracked.state, tracked.block});
    home_.record(tracked.line, tracked.holders);
  }
}

/// A write from below ends here, in a line that the engine owns.
void Engine::fetch(const Request& request) {
  const bool as_it_is = is_read(request.opcode) || request.opcode == D2hReq::kClFlush;
  cache_.access({as_it_is ? request.opcode : D2hReq::kRdOwn, request.line, fetching_.add(request)});
}

Engine::Request Engine::take(unsigned token) {
  fetching_.free(token);
  return fetching_[token];
}

/// What the home has asked of the cache, which may have been in the middle of calling it.
void Engine::catch_up() {
  while (!recalled_.empty() || !put_off_.empty()) {
    if (!recalled_.empty()) {
      const Hpa line = recalled_.front();
      recalled_.pop();
      cache_.handle_recalled(line);
    } else {
      const Request request = put_off_.front();
      put_off_.pop();
      cache_.access({D2hReq::kDirtyEvict, request.line});
      fetch(request);
    }
  }
}

// Toward the host.

void Engine::on_line(unsigned token, Copy& copy) {
  const auto [from, opcode, line, cqid] = take(token);
  if (!is_valid(copy.state)) {
    hooks_.send_down(from, make_h2d_data(copy.block, cqid));
    return;
  }
  const bool only_shared = opcode == D2hReq::kRdAny && !is_writable(copy.state);
  home_.handle(from, make_request(only_shared ? D2hReq::kRdShared : opcode, line, cqid));
}

wire::Block Engine::on_pull(unsigned /*token*/) {
  ensure(false, "an engine writes only by evicting");
  return {};
}

/// Only a flush ends well here, and it has left no copy below.
void Engine::on_done(unsigned token, bool ok) {
  const auto [from, opcode, line, cqid] = take(token);
  ok ? hooks_.send_down(from, make_go(Mesi::kInvalid, cqid))
     : home_.reject(from, make_request(opcode, line, cqid));
}

/// SnpCur leaves the engine's copy dirty, which only MOESI allows beside Shared ones.
bool Engine::recall(Hpa line, Snoop snoop) {
  if (snoop == Snoop::kCur)
    snoop = keeps_owned_ || !is_writable(held(line).state) ? Snoop::kData : Snoop::kInv;
  home_.recall({.line = line, .snoop = snoop});
  return true;
}

// Toward the caches.

Copy& Engine::held(Hpa line) {
  Copy* copy = cache_.find(line);
  ensure(copy != nullptr, "an engine keeps a line until its home is done with it");
  return *copy;
}

std::optional<wire::Block> Engine::acquire(Hpa line, Snoop /*snoop*/, bool /*reads*/) {
  return held(line).block;
}

bool Engine::write(Hpa line, const wire::Block& block) {
  held(line) = {Mesi::kModified, block};
  return true;
}

/// CXL.cache has no write-back that keeps the line, so MESI evicts it and reads it again.
bool Engine::may_share(Agent to, Hpa line, unsigned cqid) {
  if (held(line).state != Mesi::kModified) return true;
  if (keeps_owned_) {
    ++owned_grants_;
  } else {
    put_off_.push({to, D2hReq::kRdShared, line, cqid});
  }
  return keeps_owned_;
}

}  // namespace flitlab::coherence
