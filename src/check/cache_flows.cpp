#include "check/cache_flows.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/rules/cache.h"

namespace flitlab::check {
namespace {

using wire::D2hReq;
using wire::D2hRsp;
using wire::H2dRsp;
using wire::Mesi;

constexpr D2hReq kWoWrInv{12};
constexpr D2hReq kCacheFlushed{16};

template <typename T>
bool one_of(T value, std::initializer_list<T> values) {
  return std::ranges::count(values, value) > 0;
}

bool weakly_ordered(D2hReq request) { return request == kWoWrInv || request == D2hReq::kWoWrInvF; }

/// The GO columns of Table 19.
bool may_get(D2hReq request, Mesi state) {
  using enum D2hReq;
  switch (state) {
    case Mesi::kError: return one_of(request, {kClFlush, kRdShared, kRdAny, kRdOwn, kRdOwnNoData, kWrInv});
    case Mesi::kInvalid:
      return one_of(request, {kClFlush, kRdShared, kRdAny, kCacheFlushed, kRdOwn, kCleanEvictNoData, kWrInv});
    case Mesi::kShared: return one_of(request, {kRdShared, kRdAny});
    case Mesi::kExclusive: return one_of(request, {kRdAny, kRdOwn, kRdOwnNoData});
    case Mesi::kModified: return one_of(request, {kRdAny, kRdOwn});
  }
  return false;
}

/// Table 19.
bool may_get(D2hReq request, const wire::Message& response) {
  using enum D2hReq;
  switch (h2d_opcode(response)) {
    case H2dRsp::kGo: return may_get(request, granted(response));
    case H2dRsp::kWritePull: return request == kWrInv;
    case H2dRsp::kGoWritePull: return one_of(request, {kItoMWr, kMemWr, kCleanEvict, kDirtyEvict});
    case H2dRsp::kGoWritePullDrop: return request == kCleanEvict;
    case H2dRsp::kGoErrWritePull: return one_of(request, {kItoMWr, kMemWr, kDirtyEvict, kWoWrInv, kWoWrInvF});
    case H2dRsp::kFastGoWritePull:
    case H2dRsp::kExtCmp: return weakly_ordered(request);
  }
  return false;
}

/// Table 22.
bool may_get(wire::Snoop snoop, D2hRsp response) {
  using enum D2hRsp;
  switch (snoop) {
    case wire::Snoop::kData: return one_of(response, {kRspIHitI, kRspSHitSe, kRspSFwdM, kRspIFwdM});
    case wire::Snoop::kInv: return one_of(response, {kRspIHitI, kRspIHitSe, kRspIFwdM});
    case wire::Snoop::kCur: return response != kRspIHitSe;
  }
  return false;
}

std::uint64_t request_key(std::uint64_t cache, std::uint64_t cqid) { return cache << 16U | cqid; }
std::uint64_t request_key(const wire::Message& message) {
  return request_key(cache_id(message), queue_id(message));
}
unsigned half_lines_of(const wire::Message& data) { return data.half ? 1 : 2; }

}  // namespace

bool CacheFlows::expect(bool holds, const Rule& rule, const wire::Message& message) {
  if (!holds) findings_.broken(rule, "it sent " + describe_cache(message));
  return holds;
}

void CacheFlows::handle_message(const wire::Message& message) {
  switch (message.channel) {
    case wire::Channel::kD2hReq: handle_request(message); break;
    case wire::Channel::kH2dRsp: handle_h2d_response(message); break;
    case wire::Channel::kH2dData: handle_h2d_data(message); break;
    case wire::Channel::kD2hRsp: handle_d2h_response(message); break;
    case wire::Channel::kD2hData: handle_d2h_data(message); break;
    default: {
      const Copy copy{cache_line(message), cache_id(message)};
      coherence_.handle_snoop(copy);
      ask(queue_id(message), {.copy = copy, .snoop = snoop_opcode(message), .response = true});
    }
  }
}

void CacheFlows::list(Unanswered& unanswered) {
  requests_.for_each([&](std::uint64_t /*key*/, const Request& request) {
    unanswered.add(request.sent.line, "CXL.cache request");
  });
  questions_.for_each([&](std::uint64_t /*key*/, const Question& question) {
    unanswered.add(question.sent.line, question.is_pull() ? "WritePull" : "snoop");
  });
}

void CacheFlows::handle_request(const wire::Message& message) {
  const D2hReq opcode = request_opcode(message);
  Request& request = requests_[request_key(message)];
  expect(!losses_.in_flight(request.sent), rules::kCacheIdInUse, message);
  request = {.sent = losses_.stamp(),
             .opcode = opcode,
             .copy = {cache_line(message), cache_id(message)},
             .half_lines = is_read(opcode) ? 2U : 0U,
             .go = opcode != D2hReq::kRdCurr,
             .pull = opcode == D2hReq::kWrInv,
             .completion = weakly_ordered(opcode)};
  if (opcode != kCacheFlushed) coherence_.handle_request(request.copy, opcode);
}

void CacheFlows::handle_h2d_response(const wire::Message& message) {
  const std::uint64_t key = request_key(message);
  const Request* known = requests_.find(key);
  if (unseen(known) ||
      !expect(known != nullptr && may_get(known->opcode, message), rules::kH2dResponse, message))
    return;
  Request& request = requests_[key];
  const H2dRsp opcode = h2d_opcode(message);
  bool& due = opcode == H2dRsp::kExtCmp      ? request.completion
              : opcode == H2dRsp::kWritePull ? request.pull
                                             : request.go;
  if (!expect(std::exchange(due, false), rules::kH2dResponse, message)) return;

  if (&due == &request.go) coherence_.handle_go(request.copy, request.opcode, granted(message));
  if (!one_of(opcode, {H2dRsp::kGo, H2dRsp::kExtCmp, H2dRsp::kGoWritePullDrop})) {
    coherence_.handle_pull(request.copy);
    ask(static_cast<unsigned>(message.get(wire::h2d_rsp::kRspData)),
        {.copy = request.copy, .eviction = is_eviction(request.opcode), .forwards = true});
  }
  retire_if_done(key);
}

void CacheFlows::handle_h2d_data(const wire::Message& message) {
  const std::uint64_t key = request_key(message);
  const Request* known = requests_.find(key);
  if (unseen(known) ||
      !expect(known != nullptr && known->half_lines >= half_lines_of(message), rules::kH2dResponse, message))
    return;
  Request& request = requests_[key];
  request.half_lines -= half_lines_of(message);
  if (request.go) coherence_.handle_data_before_go(request.copy);
  retire_if_done(key);
}

void CacheFlows::handle_forward(std::uint64_t cqid, Hpa line) {
  // CXL.mem has no CacheID, and a switch may have changed the address, so the likeliest request is taken.
  const Request* answered = nullptr;
  for (std::uint64_t cache = 0; cache < wire::kCacheIds; ++cache) {
    const Request* request = requests_.find(request_key(cache, cqid));
    if (request != nullptr && (answered == nullptr || request->copy.line == line)) answered = request;
  }
  if (unseen(answered) ||
      !findings_.require(answered != nullptr, rules::kH2dResponse, "it forwarded request {}", cqid))
    return;
  ++findings_.tally().pairs;
  coherence_.handle_forward(answered->copy);
  requests_.erase(request_key(answered->copy.cache, cqid));
}

void CacheFlows::retire_if_done(std::uint64_t key) {
  const Request& request = requests_[key];
  if (request.half_lines > 0 || request.go || request.pull || request.completion) return;
  ++findings_.tally().pairs;
  requests_.erase(key);
}

void CacheFlows::ask(unsigned uqid, const Question& question) {
  Question& slot = questions_[uqid];
  findings_.require(!losses_.in_flight(slot.sent), rules::kCacheIdInUse, "it used UQID {} again", uqid);
  slot = question;
  slot.sent = losses_.stamp();
}

void CacheFlows::handle_d2h_response(const wire::Message& message) {
  const unsigned uqid = queue_id(message);
  const Question* known = questions_.find(uqid);
  const D2hRsp opcode = d2h_opcode(message);
  if (unseen(known) || !expect(known != nullptr && known->response && may_get(known->snoop, opcode),
                               rules::kD2hResponse, message))
    return;
  Question& snoop = questions_[uqid];
  snoop.response = false;
  snoop.forwards = forwards_data(opcode);
  expect(snoop.forwards || snoop.half_lines == 0, rules::kD2hResponse, message);
  coherence_.handle_snoop_response(snoop.copy, opcode);
  close_if_done(uqid);
}

void CacheFlows::handle_d2h_data(const wire::Message& message) {
  const unsigned uqid = queue_id(message);
  const Question* known = questions_.find(uqid);
  if (unseen(known) || !expect(known != nullptr && known->half_lines + half_lines_of(message) <= 2,
                               rules::kD2hResponse, message))
    return;
  Question& question = questions_[uqid];
  question.half_lines += half_lines_of(message);
  const bool bogus = message.get(wire::d2h_data::kBogus) != 0;
  expect(question.eviction ? bogus || !coherence_.was_taken(question.copy) : !bogus, rules::kBogusData,
         message);
  close_if_done(uqid);
}

void CacheFlows::close_if_done(unsigned uqid) {
  const Question& question = questions_[uqid];
  if (question.response || (question.forwards && question.half_lines < 2)) return;
  if (question.is_pull()) {
    coherence_.handle_pull_done(question.copy);
  } else {
    ++findings_.tally().pairs;
    coherence_.handle_snoop_done(question.copy);
  }
  questions_.erase(uqid);
}

}  // namespace flitlab::check
