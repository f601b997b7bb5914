#include "check/messages.h"

#include <algorithm>

#include "base/rules/cachemem.h"
#include "wire/mem.h"

namespace flitlab::check {

void Messages::consume(Direction way, std::size_t type) {
  std::uint64_t& credits = credits_[way][type];
  if (credits > 0) [[likely]] {
    --credits;
  } else if (!findings_.mid_stream()) {
    findings_.broken(rules::kCreditOverrun, fmt::format("it has none for {}", wire::class_name(way, type)));
  }
}

void Messages::forget() {
  // Where one direction follows the other, requests are kept to be paired, and nothing is judged by them.
  if (findings_.blind(BlindSpot::kNoOrder)) return;
  owed_ = {};
  cache_.emplace(findings_, losses_);
}

void Messages::list(Unanswered& unanswered) {
  owed_.for_each([&](std::uint64_t /*key*/, const Owed& owed) {
    unanswered.add(owed.sent.line, owed.half_lines > 0 ? "CXL.mem read" : "CXL.mem request");
  });
  cache_->list(unanswered);
}

void Messages::handle_message(const wire::Message& message) {
  const wire::Channel channel = message.channel;
  if (unsigned& headless = headless_[direction(channel)]; headless > 0 && carries_data(channel))
      [[unlikely]] {
    --headless;
    return;
  }
  const bool mem = is_mem(channel);
  ++findings_.tally().messages;
  consume(direction(channel), credit_class(channel));
  if (!(mem ? mode_.mem : mode_.cache)) [[unlikely]] {
    findings_.broken(rules::kUnsupportedMessage,
                     fmt::format("it sent {}, which was not enabled", name(channel)));
  } else if (credit_class(channel) != wire::kCacheData && opcode_name(message).empty()) [[unlikely]] {
    findings_.broken(rules::kOpcode, fmt::format("its {} has a reserved one", name(channel)));
  } else if (!mem) {
    cache_->handle_message(message);
  } else if (direction(channel) == Direction::kDown) {
    handle_request(message);
  } else {
    handle_response(message);
  }
}

void Messages::handle_request(const wire::Message& request) {
  using namespace wire::m2s_req;
  const std::uint64_t tag = request.get(wire::m2s::kTag);
  const std::uint64_t opcode = request.get(wire::m2s::kOpcode);
  const bool write = request.channel == wire::Channel::kM2sRwd;
  if (!write && opcode == kMemSpecRd) return;
  if (!write && (opcode == kMemRdFwd || opcode == kMemWrFwd)) {
    cache_->handle_forward(tag, line_address(request));
    return;
  }
  Owed& owed = owed_[key_of(request.get(wire::m2s::kLdId), tag)];
  findings_.require(!losses_.in_flight(owed.sent), rules::kMemTagInUse, "it used tag {} again", tag);
  owed.sent = losses_.stamp();
  if (!write && (opcode == kMemRd || opcode == kMemRdData)) {
    owed.half_lines += 2;
    owed.may_complete = mode_.cache && (!mode_.mld || findings_.blind(BlindSpot::kNoMode));
  } else {
    ++owed.completions;
    owed.may_complete = false;
  }
}

void Messages::handle_response(const wire::Message& response) {
  const std::uint64_t tag = response.get(wire::s2m::kTag);
  const std::uint64_t key = key_of(response.get(s2m_ld_id(response)), tag);
  // In mid-stream a tag is judged once it has been seen in a request, and is then kept for that.
  const bool mid_stream = findings_.mid_stream();
  if (mid_stream && owed_.find(key) == nullptr) return;
  Owed& owed = owed_[key];
  const bool data = response.channel == wire::Channel::kS2mDrs;
  const std::uint32_t size = data && !response.half ? 2 : 1;
  std::uint32_t& due = data ? owed.half_lines : owed.completions;
  if (due >= size) {
    due -= size;
    // If the request was abandoned, this may be its answer, or that of the tag's next user.
    if (!data || due % 2 == 0) {
      ++findings_.tally().pairs;
      owed.sent = {};
    }
  } else if (!data && owed.may_complete) {
    owed.may_complete = false;
  } else {
    findings_.broken(rules::kMemResponse, fmt::format("it sent {} {} with tag {}", name(response.channel),
                                                      opcode_name(response), tag));
  }
  if (owed.half_lines == 0 && owed.completions == 0 && !owed.may_complete && !mid_stream) owed_.erase(key);
}

}  // namespace flitlab::check
