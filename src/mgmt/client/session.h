#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/task.h"
#include "base/time.h"
#include "mgmt/client/answer.h"
#include "mgmt/client/order.h"
#include "wire/compact.h"

namespace flitlab::mgmt::client {

/// "EID 8, port 2".
std::string to_string(const Address& address);

/// What carries a session's packets, and gives it time. It calls nothing of the session from inside these.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport(Transport&&) = delete;
  Transport& operator=(const Transport&) = delete;
  Transport& operator=(Transport&&) = delete;
  virtual ~Transport() = default;

  virtual void send(const wire::mctp::Packet& packet) = 0;
  /// Only if the session's options say `compact`. It fills in the Routing IDs.
  virtual void send_compact(const wire::compact::Message& /*message*/) {}
  [[nodiscard]] virtual Instant now() const = 0;
  /// Replaces the time at which to call Session::handle_alarm(). kNever cancels it.
  virtual void set_alarm(Instant when) = 0;
};

/// A fabric manager's end of MCTP, with one request under way at a time. It does no I/O.
class Session {
 public:
  struct Options {
    Eid eid = 0;
    std::uint16_t group = 1;  ///< For its atomic update groups. No other manager should have the same.
    Duration timeout{};       ///< For each command, with its repetitions.
    Duration background_timeout{};
    Duration poll{};  ///< The shortest wait before it asks again.
    bool compact = false;
  };

  Session(Transport& transport, const Options& options)
      : transport_{transport}, options_{options}, tag_{static_cast<std::uint8_t>(options.group)} {}

  /// A command's output. It repeats on Retry Required, and waits for a background command to end.
  Task<Result<Bytes>> call(Address to, std::uint16_t opcode, Bytes input);
  template <typename Output, typename Input = wire::NoPayload>
  Task<Result<Output>> ask(Address to, cci::Command command, Input input = {}) {
    return decoded<Output>(to, command.opcode, wire::pack(std::move(input)));
  }
  /// A compact Get Device ID, which has no payload.
  Task<Result<wire::compact::DeviceId>> probe(Eid eid);
  Task<> sleep(Duration span);
  /// Before asking again about something that began at `since`: a small share of the time so far.
  Task<> back_off(Instant since);

  void handle_packet(const wire::mctp::Packet& packet);
  void handle_compact(const wire::compact::Message& message);
  void handle_alarm() { wake(); }

  [[nodiscard]] const Options& options() const { return options_; }
  /// The most input that one such command to a switch can have.
  [[nodiscard]] std::size_t room(const cci::Command& command) const;
  /// Who sent the last response: with the null EID, the only way to know.
  [[nodiscard]] Eid responder() const { return responder_; }
  /// For messages: with the EID for which the null EID has turned out to stand.
  [[nodiscard]] Address identified(Address address) const;
  [[nodiscard]] std::uint64_t responses() const { return responses_; }

 private:
  struct Sleep : std::suspend_always {
    Session* session = nullptr;
    void await_suspend(std::coroutine_handle<> task) const { session->sleeper_ = task; }
  };
  struct Awaited {
    Eid from = 0;
    std::uint16_t opcode = 0;
    std::optional<wire::compact::Type> compact;
  };

  template <typename Output>
  Task<Result<Output>> decoded(Address to, std::uint16_t opcode, Bytes input) {
    const Result<Bytes> bytes = co_await call(to, opcode, std::move(input));
    co_return bytes.and_then([&](const Bytes& payload) -> Result<Output> {
      std::optional<Output> output = wire::unpack<Output>(payload);
      if (!output) return garbled(to, opcode);
      return std::move(*output);
    });
  }
  [[nodiscard]] tl::unexpected<Failure> garbled(const Address& from, std::uint16_t opcode) const;
  [[nodiscard]] tl::unexpected<Failure> refused(const Address& by, std::uint16_t opcode,
                                                cci::Code code) const;
  [[nodiscard]] tl::unexpected<Failure> timed_out(const Address& who, std::string_view did_not,
                                                  std::string_view what, Duration limit) const;

  Task<Result<Bytes>> await_background(Address to, std::uint16_t opcode);
  Task<Result<cci::Message>> insist(Address to, std::uint16_t opcode, Bytes input);
  Task<Result<cci::Message>> exchange(Address to, std::uint16_t opcode, Bytes input);
  void send(Eid to, const cci::Message& request);
  void send_compact(Eid to, wire::compact::Type type, const Bytes& payload);
  Task<std::optional<cci::Message>> receive();
  void accept(Eid from, cci::Message response);
  void wake();

  Transport& transport_;
  Options options_;
  wire::mctp::Reassembler reassembler_{sizeof(wire::mctp::Type) + cci::kMaxMessage};
  std::coroutine_handle<> sleeper_;
  // Of the CCI message; MCTP's is its low bits. A serial line may still hold answers to an earlier manager.
  std::uint8_t tag_;
  std::optional<Awaited> awaited_;
  std::optional<cci::Message> response_;
  Eid responder_ = wire::mctp::kNullEid;
  std::uint64_t responses_ = 0;
};

}  // namespace flitlab::mgmt::client
