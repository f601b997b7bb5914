#include "mgmt/cci.h"

#include <algorithm>
#include <memory>

namespace flitlab::mgmt {

Cci::Cci(Context context, const Config& config, unsigned kind)
    : context_{std::move(context)}, config_{config}, kind_{kind} {}

void Cci::add(const cci::Command& command, Entry entry) {
  ensure((command.offered_by & kind_) != 0, "the table of commands says who serves each");
  handlers_[command.opcode] = std::move(entry);
}

bool Cci::offers(const cci::Command& command, unsigned interface) const {
  return handlers_.contains(command.opcode) && (command.interfaces & interface) != 0;
}

// The queue.

void Cci::submit(cci::Message request, Origin origin, Reply reply) {
  if (request.category == cci::Category::kResponse) {
    if (on_response_) on_response_(request);
    return;
  }
  ++commands_;
  Waiting waiting{std::move(request), std::move(origin), std::move(reply)};
  if (taken_ == config_.queue) {
    respond(waiting, refuse(Code::kRetryRequired, "all {} places of the queue are taken", config_.queue));
    return;
  }
  ++taken_;
  queue_.push_back(std::move(waiting));
  if (queue_.size() == 1) wait_turn();
}

void Cci::wait_turn() {
  if (!timer_) timer_.emplace(context_.scheduler, this, sim::calls<&Cci::on_turn>);
  const auto spread = static_cast<std::uint64_t>(2 * config_.jitter.count());
  const Duration drawn{static_cast<std::int64_t>(context_.random.below(spread + 1))};
  timer_->set(timer_->now() + std::max(config_.latency - config_.jitter + drawn, Duration{}));
}

void Cci::on_turn() {
  const auto waiting = std::make_shared<Waiting>(std::move(queue_.front()));
  queue_.pop_front();
  if (Origin& origin = waiting->origin; origin.interface == cci::over::kMessage)
    origin.room = std::min(origin.room, std::size_t{1} << response_limit_log2_);
  if (!queue_.empty()) wait_turn();
  const Answer answer = [this, waiting](Outcome outcome) {
    --taken_;
    respond(*waiting, std::move(outcome));
  };
  if (const Verdict verdict = check(*waiting); !verdict) {
    answer(tl::unexpected{verdict.error()});
    return;
  }
  cci::Message& request = waiting->request;
  request.payload.resize(request.payload.size() + cci::find_command(request.opcode)->optional_input);
  handlers_.at(request.opcode)(request.payload, waiting->origin, answer);
}

Verdict Cci::check(const Waiting& waiting) const {
  const cci::Message& request = waiting.request;
  const bool is_message = waiting.origin.interface == cci::over::kMessage;
  const std::size_t length = request.claimed_length.value_or(request.payload.size());
  if (is_message && std::max(length, request.payload.size()) > cci::kMaxPayload)
    return refuse(Code::kInvalidPayloadLength, "a message has at most {} bytes of payload", cci::kMaxPayload);
  if (request.claimed_length)
    return refuse(Code::kInvalidPayloadLength, "its header gives {} bytes of payload, and {} came", length,
                  request.payload.size());
  if (!handlers_.contains(request.opcode))
    return refuse(Code::kUnsupported, "this component has no such command");
  if (!offers(*cci::find_command(request.opcode), waiting.origin.interface))
    return refuse(Code::kUnsupportedMailboxOrCci, "it cannot come {}",
                  is_message ? "in a message" : "through this mailbox");
  return {};
}

Outcome Cci::too_short(const cci::Command& command, const Bytes& padded) {
  return refuse(Code::kInvalidPayloadLength, "its input is cut short at {} bytes",
                padded.size() - command.optional_input);
}

void Cci::respond(const Waiting& waiting, Outcome outcome) {
  const cci::Message& request = waiting.request;
  if (outcome && outcome->size() > waiting.origin.room) {
    outcome = refuse(Code::kInvalidInput, "its output would be {} bytes, and only {} fit in the response",
                     outcome->size(), waiting.origin.room);
  }
  cci::Message response{.category = cci::Category::kResponse, .tag = request.tag, .opcode = request.opcode};
  if (outcome) {
    response.payload = std::move(*outcome);
  } else {
    response.code = outcome.error().code;
    response.background = response.code == Code::kBackgroundStarted;
    if (!response.background) log(request.opcode, outcome.error());
  }
  waiting.reply(response);
}

void Cci::log(std::uint16_t opcode, const Refusal& refusal) {
  ++refusals_;
  transcript_ += fmt::format("{}: {}: {}\n", cci::describe(opcode), name(refusal.code), refusal.reason);
  while (transcript_.size() > kTranscriptBytes) transcript_.erase(0, transcript_.find('\n') + 1);
  context_.events.refusals.emit([&] {
    return events::Refusal{context_.scheduler.now(), context_.name, opcode, refusal.code, refusal.reason};
  });
}

// Background commands.

Outcome Cci::begin_background(std::uint16_t opcode, const std::function<Verdict(const Finish&)>& begin) {
  if (background_.running())
    return refuse(Code::kBusy, "{} is still running", cci::describe(background_.opcode));
  stop_ = nullptr;
  const cci::BackgroundStatus earlier = std::exchange(background_, {.progress = 1, .opcode = opcode});
  const Verdict begun = begin([this, own = ++backgrounds_](Verdict verdict) {
    if (own != backgrounds_) return;
    holding_ ? hold(std::move(verdict)) : end_background(verdict);
  });
  if (begun) return refuse(Code::kBackgroundStarted, "");
  background_ = earlier;
  return tl::unexpected{begun.error()};
}

void Cci::set_progress(unsigned percent) {
  if (background_.running())
    background_.progress = static_cast<std::uint8_t>(std::min(percent, 99U) << 1U | 1U);
}

/// §8.2.9.1.5.
Verdict Cci::abort_background() {
  if (!background_.running()) return {};
  if (!stop_)
    return refuse(Code::kAbortNotSupported, "{} cannot be stopped", cci::describe(background_.opcode));
  if (held_) {
    release_background();  // Its work is done, so it completes.
  } else {
    const std::function<void()> stop = std::exchange(stop_, nullptr);
    end_background(refuse(Code::kAborted, "it was asked to stop"), background_.percent());
    stop();
  }
  return {};
}

void Cci::end_background(const Verdict& verdict, unsigned percent) {
  ++backgrounds_;
  background_.progress = static_cast<std::uint8_t>(percent << 1U);
  background_.code = verdict ? Code::kSuccess : verdict.error().code;
  if (!verdict) log(background_.opcode, verdict.error());
  for (const auto& listener : listeners_) listener();
}

/// A switch waits for a device in simulated time, which cannot outlast a hold. So a device shows its result
/// at once, at 100 percent, and only stays busy.
void Cci::hold(Verdict verdict) {
  if (kind_ != cci::by::kSwitch) {
    background_.progress = 100U << 1U | 1U;
    background_.code = verdict ? Code::kSuccess : verdict.error().code;
  }
  held_ = std::move(verdict);
}

void Cci::release_background() {
  if (const std::optional<Verdict> verdict = std::exchange(held_, std::nullopt)) end_background(*verdict);
}

void Cci::reset() {
  ++backgrounds_;
  held_.reset();
  background_ = {};
  response_limit_log2_ = cci::kMaxMessageLog2;
}

}  // namespace flitlab::mgmt
