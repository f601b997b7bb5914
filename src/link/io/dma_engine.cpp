#include "link/io/dma_engine.h"

#include <algorithm>
#include <utility>

namespace flitlab::io {

using regs::aer::Cause;

DmaEngine::DmaEngine(regs::Function& function, std::optional<wire::Bdf> own, Duration timeout,
                     std::function<void()> wake)
    : function_{function}, own_{own}, timeout_{timeout}, wake_{std::move(wake)} {
  for (std::size_t tag = 0; tag < reads_.size(); ++tag) free_tags_.push(static_cast<std::uint8_t>(tag));
}

void DmaEngine::submit(Request request) {
  queue_.push() = std::move(request);
  wake_();
}

std::optional<wire::FcType> DmaEngine::next() {
  for (; timed_out_.all() && !queue_.empty() && queue_.front().data.empty(); queue_.pop())
    queue_.front().client->on_failed(queue_.front().cookie);
  if (queue_.empty()) return std::nullopt;
  if (!queue_.front().data.empty()) return wire::FcType::kPosted;
  return free_tags_.empty() ? std::nullopt : std::optional{wire::FcType::kNonPosted};
}

wire::Tlp DmaEngine::pop(Instant now) {
  const Request request = std::move(queue_.front());
  queue_.pop();
  if (!request.data.empty()) {
    request.client->on_done(request.cookie, {});
    return function_.sealed(wire::memory_write({id()}, request.address, request.data));
  }
  const std::uint8_t tag = free_tags_.front();
  free_tags_.pop();
  reads_.at(tag) = {.request = request, .deadline = now + timeout_};
  earliest_ = std::min(earliest_, now + timeout_);
  return function_.sealed(wire::memory_read({id(), tag}, request.address, request.dwords));
}

void DmaEngine::fail_queued() {
  for (; !queue_.empty(); queue_.pop()) queue_.front().client->on_failed(queue_.front().cookie);
}

/// Our completers answer a read in one piece, so anything shorter is taken for an error.
void DmaEngine::handle_completion(const wire::Tlp& completion) {
  if (!function_.admit(completion)) return;
  const std::size_t tag = completion.tag();
  const bool ours = completion.requester() == id() && tag < kTags;
  const bool awaited = ours && std::exchange(reads_.at(tag).deadline, kNever) != kNever;
  if (awaited || (ours && timed_out_.test(tag))) {
    timed_out_.reset(tag);
    free_tags_.push(static_cast<std::uint8_t>(tag));
  }
  if (!awaited) {
    function_.log({Cause::kUnexpectedCompletion, &completion, /*advisory=*/true});
    return;
  }
  const Request& request = reads_.at(tag).request;
  const bool poisoned = completion.get(wire::tlp::kPoisoned) != 0;
  if (poisoned) function_.log({Cause::kPoisonedTlp, &completion});
  if (poisoned || completion.status() != wire::CompletionStatus::kSuccess ||
      completion.data.size() != 4 * request.dwords) {
    request.client->on_failed(request.cookie);
  } else {
    request.client->on_done(request.cookie, completion.data);
  }
}

void DmaEngine::handle_timeout(Instant now) {
  if (now < earliest_) return;
  earliest_ = kNever;
  for (std::size_t tag = 0; tag < reads_.size(); ++tag) {
    Read& read = reads_.at(tag);
    if (read.deadline > now) {
      earliest_ = std::min(earliest_, read.deadline);
      continue;
    }
    function_.log({Cause::kCompletionTimeout});
    read.deadline = kNever;
    timed_out_.set(tag);
    read.request.client->on_failed(read.request.cookie);
  }
}

}  // namespace flitlab::io
