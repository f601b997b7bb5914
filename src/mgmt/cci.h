#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tl/expected.hpp>
#include <utility>
#include <vector>

#include "base/random.h"
#include "events/stream.h"
#include "mgmt/config.h"
#include "sim/scheduler.h"
#include "wire/cci/command.h"
#include "wire/cci/generic.h"
#include "wire/cci/message.h"

namespace flitlab::mgmt {

namespace cci = wire::cci;
using cci::Code;

/// What a command interface takes from the system around it.
struct Context {
  sim::Scheduler& scheduler;
  events::Stream& events;
  std::string name;  ///< Of the component, for the log of refusals.
  Random random;
};

struct Refusal {
  Code code = Code::kInvalidInput;
  std::string reason;
};
/// The output payload, or why there is none.
using Outcome = tl::expected<Bytes, Refusal>;
using Verdict = tl::expected<void, Refusal>;

template <typename... Args>
tl::unexpected<Refusal> refuse(Code code, fmt::format_string<Args...> reason, Args&&... args) {
  return tl::unexpected{Refusal{code, fmt::format(reason, std::forward<Args>(args)...)}};
}

/// Of a command that has no output.
inline Outcome outcome_of(const Verdict& verdict) {
  return verdict ? Outcome{} : Outcome{tl::unexpect, verdict.error()};
}

/// How a request has come.
struct Origin {
  unsigned interface = cci::over::kMessage;
  /// The most payload that the way back takes. A handler that lists things lists no more than fit.
  std::size_t room = cci::kMaxPayload;
  std::optional<unsigned> port;  ///< Of the component, if it came in band.
  /// Sends the requester a request of the component's own. Empty in a mailbox or a tunnel.
  std::function<void(const cci::Message&)> notify;
};

/// A component command interface: it queues requests, hands each to its handler in turn, and runs one
/// background command at a time (CXL 3.1 §8.2.9).
class Cci {
 public:
  using Reply = std::function<void(const cci::Message&)>;
  using Answer = std::function<void(Outcome)>;
  using Finish = std::function<void(Verdict)>;

  /// `kind` is one of cci::by.
  Cci(Context context, const Config& config, unsigned kind);

  // Each handler is given its input, as an `In`, and the Origin. An input that is too short is refused. What
  // follows a whole one is ignored, since a later revision may have appended fields (§8.2.9).

  /// `Outcome handler(input, origin)`.
  template <typename In = wire::NoPayload, typename Handler>
  void serve(const cci::Command& command, Handler handler) {
    serve_later<In>(command, [handler](const In& input, const Origin& origin, const Answer& answer) {
      answer(handler(input, origin));
    });
  }
  /// `void handler(input, origin, answer)` must see to it that `answer` is called once. Later commands go on
  /// meanwhile.
  template <typename In = wire::NoPayload, typename Handler>
  void serve_later(const cci::Command& command, Handler handler) {
    add(command, [handler, command](const Bytes& payload, const Origin& origin, const Answer& answer) {
      std::optional<In> input = wire::unpack<In>(payload);
      input ? handler(std::move(*input), origin, answer) : answer(too_short(command, payload));
    });
  }
  /// `Verdict handler(input, origin, finish)` refuses, or begins the work, at whose end it calls `finish`.
  template <typename In = wire::NoPayload, typename Handler>
  void serve_in_background(const cci::Command& command, Handler handler) {
    serve<In>(command, [this, handler, opcode = command.opcode](const In& input, const Origin& origin) {
      return begin_background(opcode, [&](const Finish& finish) { return handler(input, origin, finish); });
    });
  }

  /// `reply` is called once for a request, and from inside this call only if the queue is full.
  void submit(cci::Message request, Origin origin, Reply reply);
  /// Takes the responses to what was sent by Origin::notify.
  void on_response(Reply take) { on_response_ = std::move(take); }
  /// Ends a background command, as a conventional reset does. Its `finish` then does nothing.
  void reset();

  [[nodiscard]] bool offers(const cci::Command& command, unsigned interface) const;
  [[nodiscard]] cci::BackgroundStatus background() const { return background_; }
  void set_progress(unsigned percent);
  /// For the handler of a command whose row says that it is abortable. `stop` must end the work.
  void allow_abort(std::function<void()> stop) { stop_ = std::move(stop); }
  Verdict abort_background();
  /// `listener` is called whenever a background command has ended.
  void on_background_end(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

  /// From now on a background command goes on showing as running until release_background().
  void hold_background() { holding_ = true; }
  [[nodiscard]] bool holds_background() const { return held_.has_value(); }
  void release_background();
  /// Differs from one background command to the next.
  [[nodiscard]] std::uint64_t background_serial() const { return backgrounds_; }

  /// Of the payload of a response message.
  [[nodiscard]] std::uint8_t response_limit_log2() const { return response_limit_log2_; }
  void set_response_limit_log2(std::uint8_t limit) { response_limit_log2_ = limit; }

  /// Counts a refusal, and tells of it.
  void log(std::uint16_t opcode, const Refusal& refusal);
  /// The latest refusals in words, a line each, in at most kTranscriptBytes.
  [[nodiscard]] const std::string& transcript() const { return transcript_; }
  void clear_transcript() { transcript_.clear(); }
  static constexpr std::size_t kTranscriptBytes = cci::kMaxPayload;

  /// Nothing waits, and nothing is under way.
  [[nodiscard]] bool idle() const { return taken_ == 0 && !background_.running(); }
  [[nodiscard]] std::uint64_t commands() const { return commands_; }
  [[nodiscard]] std::uint64_t refusals() const { return refusals_; }
  [[nodiscard]] const Context& context() const { return context_; }

 private:
  using Entry = std::function<void(const Bytes&, const Origin&, const Answer&)>;
  struct Waiting {
    cci::Message request;
    Origin origin;
    Reply reply;
  };

  static Outcome too_short(const cci::Command& command, const Bytes& padded);
  void add(const cci::Command& command, Entry entry);
  void wait_turn();
  void on_turn();
  [[nodiscard]] Verdict check(const Waiting& waiting) const;
  void respond(const Waiting& waiting, Outcome outcome);
  Outcome begin_background(std::uint16_t opcode, const std::function<Verdict(const Finish&)>& begin);
  void hold(Verdict verdict);
  void end_background(const Verdict& verdict, unsigned percent = 100);

  Context context_;
  Config config_;
  unsigned kind_;
  std::map<std::uint16_t, Entry> handlers_;
  std::deque<Waiting> queue_;
  std::size_t taken_ = 0;            // Places in the queue, by what waits or is under way.
  std::optional<sim::Timer> timer_;  // From the first request on, since every timer slows the scheduler.
  Reply on_response_;
  std::uint8_t response_limit_log2_ = cci::kMaxMessageLog2;

  cci::BackgroundStatus background_;
  std::uint64_t backgrounds_ = 0;  // Tells the running one's `finish` from those before it.
  std::function<void()> stop_;
  bool holding_ = false;
  std::optional<Verdict> held_;
  std::vector<std::function<void()>> listeners_;

  std::uint64_t commands_ = 0;
  std::uint64_t refusals_ = 0;
  std::string transcript_;
};

}  // namespace flitlab::mgmt
