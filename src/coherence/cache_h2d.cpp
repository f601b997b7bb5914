// What a cache does with the host's responses, data and snoops.

#include <fmt/core.h>

#include "base/rules/cache.h"
#include "coherence/cache.h"

namespace flitlab::coherence {
namespace {

using wire::Channel;
using wire::D2hReq;
using wire::D2hRsp;
using wire::H2dRsp;
using wire::Mesi;
using wire::Message;
using wire::Snoop;

struct Reaction {
  D2hRsp response;
  Mesi state;
};

Reaction react(Mesi state, Snoop snoop) {
  const bool dirty = state == Mesi::kModified;
  if (!is_valid(state)) return {D2hRsp::kRspIHitI, state};
  if (snoop == Snoop::kCur) return {dirty ? D2hRsp::kRspVFwdV : D2hRsp::kRspVHitV, state};
  if (snoop == Snoop::kData) return {dirty ? D2hRsp::kRspSFwdM : D2hRsp::kRspSHitSe, Mesi::kShared};
  return {dirty ? D2hRsp::kRspIFwdM : D2hRsp::kRspIHitSe, Mesi::kInvalid};
}

}  // namespace

void Cache::handle(const Message& message) {
  if (message.channel == Channel::kH2dReq) {
    handle_snoop(message);
    return;
  }
  const Hpa* named = cqids_.find(queue_id(message));
  Busy* busy = named ? busy_.find(*named) : nullptr;
  if (busy == nullptr || !busy->request) {
    client_->violation(rules::kH2dResponse, describe_cache(message));
    return;
  }
  const Hpa line = *named;
  Request& request = *busy->request;
  const D2hReq opcode = request.access.opcode;
  if (message.channel == Channel::kH2dData && is_read(opcode) && !request.has_data) {
    handle_data(*busy, request, message);
  } else if (message.channel == Channel::kH2dRsp && answers(message, opcode) && !request.has_go) {
    handle_response(*busy, request, message);
  } else {
    client_->violation(rules::kH2dResponse, describe_cache(message));
    return;
  }
  settle(line);
}

void Cache::handle_data(Busy& busy, Request& request, const Message& data) {
  request.has_data = true;
  request.copy.block = block_of(data);
  if (data.get(wire::h2d_data::kGoErr) != 0) request.copy.state = Mesi::kError;
  if (request.has_go || request.access.opcode == D2hReq::kRdCurr) fill(busy, request);
}

void Cache::handle_response(Busy& busy, Request& request, const Message& response) {
  const auto [opcode, line, token] = request.access;
  if (is_read(opcode) || opcode == D2hReq::kRdOwnNoData) {
    request.has_go = true;
    request.copy.state = granted(response);
    if (request.has_data || opcode == D2hReq::kRdOwnNoData) fill(busy, request);
    return;
  }
  if (granted(response) == Mesi::kError) request.copy.state = Mesi::kError;
  const H2dRsp kind = h2d_opcode(response);
  if (kind != H2dRsp::kGo && kind != H2dRsp::kExtCmp && kind != H2dRsp::kGoWritePullDrop)
    send_data(request, response);
  if (!is_last(response, opcode)) return;
  if (!is_eviction(opcode)) client_->on_done(token, request.copy.state != Mesi::kError);
  retire(busy, request.cqid);
}

void Cache::send_data(Request& request, const Message& pull) {
  if (is_write(request.access.opcode) && request.copy.state != Mesi::kError)
    request.copy.block = client_->on_pull(request.access.token);
  if (request.bogus) ++counters_.bogus;
  const auto uqid = static_cast<unsigned>(pull.get(wire::h2d_rsp::kRspData));
  client_->send(make_d2h_data(request.copy.block, uqid, request.bogus), request.access.line);
}

/// Whoever waited uses the line before a snoop can take it away again, so every request makes progress.
void Cache::fill(Busy& busy, Request request) {
  const auto [opcode, line, token] = request.access;
  Way* way = lines_.find(line);
  if (request.copy.state == Mesi::kError || (opcode != D2hReq::kRdCurr && !is_valid(request.copy.state))) {
    client_->on_done(token, false);
  } else if (opcode == D2hReq::kRdCurr) {
    client_->on_line(token, request.copy);
  } else if (opcode == D2hReq::kRdOwnNoData && !is_valid(way->item.state)) {
    // A snoop took the Shared copy meanwhile. Ownership without data is of no use, and is given back.
    --counters_.misses;
    busy.waiters.insert(busy.waiters.begin(), {D2hReq::kRdOwn, line, token});
    this->request({.line = line}, D2hReq::kCleanEvictNoData, request.cqid);
    return;
  } else {
    if (request.has_data) way->item.block = request.copy.block;
    set_state(*way, request.copy.state);
    lines_.touch(*way);
    client_->on_line(token, way->item);
    std::erase_if(busy.waiters, [&](const Access& waiter) {
      return waiter.line == request.access.line && try_hit(waiter);
    });
  }
  retire(busy, request.cqid);
  if (busy.snoop && !busy.recalling) start_snoop(line, busy);
}

void Cache::retire(Busy& busy, unsigned cqid) {
  cqids_.free(cqid);
  busy.request.reset();
}

void Cache::handle_snoop(const Message& snoop) {
  const Hpa line = cache_line(snoop);
  Busy& busy = busy_[line];
  if (busy.snoop) {
    client_->violation(rules::kSnoopOverlap, fmt::format("a second snoop of {:#x}", raw(line)));
    return;
  }
  ++counters_.snoops;
  busy.snoop = {snoop_opcode(snoop), queue_id(snoop)};
  // A snoop sees the GO that came before it, and so waits for that GO's data (§3.2.5.2).
  if (busy.recalling || (busy.request && busy.request->has_go)) return;
  start_snoop(line, busy);
  settle(line);
}

void Cache::start_snoop(Hpa line, Busy& busy) {
  busy.recalling = busy.snoop && find(line) != nullptr && client_->recall(line, busy.snoop->opcode);
  if (!busy.recalling) answer_snoop(line, busy);
}

void Cache::answer_snoop(Hpa line, Busy& busy) {
  const auto [opcode, uqid] = std::exchange(busy.snoop, std::nullopt).value_or(HeldSnoop{});
  D2hRsp response = D2hRsp::kRspIHitI;
  const wire::Block* block = nullptr;
  if (busy.request && is_eviction(busy.request->access.opcode)) {
    // The snoop takes the line from the eviction, whose own data is stale from now on (§3.2.5.4).
    const bool taken = std::exchange(busy.request->bogus, true);
    if (!taken && busy.request->copy.state == Mesi::kModified) response = D2hRsp::kRspIFwdM;
    block = &busy.request->copy.block;
  } else if (Way* way = lines_.find(line)) {
    const Reaction reaction = react(way->item.state, opcode);
    response = reaction.response;
    block = &way->item.block;
    set_state(*way, reaction.state);
  }
  client_->send(make_snoop_response(response, uqid), line);
  if (block != nullptr && forwards_data(response)) client_->send(make_d2h_data(*block, uqid), line);
}

}  // namespace flitlab::coherence
