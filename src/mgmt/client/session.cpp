#include "mgmt/client/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/ids.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/generic.h"

namespace flitlab::mgmt::client {
namespace {

constexpr unsigned kMctpTags = 8;

std::optional<wire::compact::Type> compact_type(std::uint16_t opcode) {
  if (opcode == cci::kSetMrd.opcode) return wire::compact::Type::kSetMrd;
  if (opcode == cci::kGetMrd.opcode) return wire::compact::Type::kGetMrd;
  return std::nullopt;
}

/// CXL 3.1 §7.6.7.3.1.
cci::Message tunnelled(std::uint8_t id, const cci::Message& inner) {
  return {.tag = inner.tag,
          .opcode = cci::kTunnel.opcode,
          .payload = wire::pack(cci::Tunnel{.id = id, .request = encode(inner)})};
}

}  // namespace

std::string to_string(const Address& address) {
  std::string text = address.eid == wire::mctp::kNullEid ? "the switch" : fmt::format("EID {}", address.eid);
  if (address.port) text += fmt::format(", port {}", *address.port);
  if (address.ld) text += fmt::format(", LD {}", *address.ld);
  return text;
}

Address Session::identified(Address address) const {
  if (address.eid == wire::mctp::kNullEid) address.eid = responder_;
  return address;
}

tl::unexpected<Failure> Session::refused(const Address& by, std::uint16_t opcode, cci::Code code) const {
  return tl::unexpected{Failure{Failure::Kind::kRefused,
                                fmt::format("{} refused {}: {} ({:04X}h)", to_string(identified(by)),
                                            cci::describe(opcode), cci::name(code), raw(code)),
                                opcode, code, identified(by)}};
}

tl::unexpected<Failure> Session::timed_out(const Address& who, std::string_view did_not,
                                           std::string_view what, Duration limit) const {
  return tl::unexpected{
      Failure{Failure::Kind::kTimedOut, fmt::format("{} did not {} {} within {}", to_string(identified(who)),
                                                    did_not, what, flitlab::to_string(limit))}};
}

tl::unexpected<Failure> Session::garbled(const Address& from, std::uint16_t opcode) const {
  return tl::unexpected{Failure{.message = fmt::format("{} gave an answer to {} that cannot be read",
                                                       to_string(identified(from)), cci::describe(opcode))}};
}

std::size_t Session::room(const cci::Command& command) const {
  return options_.compact && compact_type(command.opcode).has_value() ? wire::compact::kMaxPayload
                                                                      : cci::kMaxMessage - cci::kHeaderBytes;
}

Task<Result<Bytes>> Session::call(Address to, std::uint16_t opcode, Bytes input) {
  Result<cci::Message> response = co_await insist(to, opcode, std::move(input));
  if (!response) co_return tl::unexpected{response.error()};
  if (response->code == cci::Code::kSuccess) co_return std::move(response->payload);
  Result<Bytes> ended = co_await await_background(to, opcode);
  co_return ended;
}

/// CXL 3.1 §8.2.9.1.2.
Task<Result<Bytes>> Session::await_background(Address to, std::uint16_t opcode) {
  const Instant began = transport_.now();
  const Bytes none;
  while (transport_.now() - began < options_.background_timeout) {
    co_await back_off(began);
    const Result<cci::Message> response = co_await insist(to, cci::kBackgroundStatus.opcode, none);
    if (!response) co_return tl::unexpected{response.error()};
    const auto status = wire::unpack<cci::BackgroundStatus>(response->payload);
    if (!status) co_return garbled(to, cci::kBackgroundStatus.opcode);
    if (status->opcode != opcode) {
      const Failure lost{.message = fmt::format("{} no longer tells how {} ended: it was reset, or has begun "
                                                "another manager's command",
                                                to_string(identified(to)), cci::describe(opcode))};
      co_return tl::unexpected{lost};
    }
    if (status->running()) continue;
    if (status->code != cci::Code::kSuccess) co_return refused(to, opcode, status->code);
    co_return none;
  }
  co_return timed_out(to, "finish", cci::describe(opcode), options_.background_timeout);
}

Task<Result<cci::Message>> Session::insist(Address to, std::uint16_t opcode, Bytes input) {
  const Instant began = transport_.now();
  while (true) {
    Result<cci::Message> response = co_await exchange(to, opcode, input);
    if (response || response.error().code != cci::Code::kRetryRequired ||
        transport_.now() - began >= options_.timeout)
      co_return response;
    co_await back_off(began);
  }
}

/// Gives a response of Success or Background Command Started. Each tunnel has a return code of its own.
Task<Result<cci::Message>> Session::exchange(Address to, std::uint16_t opcode, Bytes input) {
  cci::Message request{.tag = ++tag_, .opcode = opcode, .payload = std::move(input)};
  if (to.ld) request = tunnelled(*to.ld, request);
  if (to.port) request = tunnelled(*to.port, request);
  send(to.eid, request);
  std::optional<cci::Message> response = co_await receive();
  if (!response) co_return timed_out(to, "answer", cci::describe(opcode), options_.timeout);

  Address reached{.eid = responder_};
  while (reached.port != to.port || reached.ld != to.ld) {
    if (response->code != cci::Code::kSuccess)
      co_return refused(reached, cci::kTunnel.opcode, response->code);
    const auto inner = wire::unpack<cci::Tunnelled>(response->payload);
    response = inner ? cci::decode_message(inner->response) : std::nullopt;
    if (!response) co_return garbled(reached, cci::kTunnel.opcode);
    if (reached.port == to.port) reached.ld = to.ld;
    reached.port = to.port;
  }
  if (response->claimed_length) co_return garbled(reached, opcode);
  if (response->code != cci::Code::kSuccess && response->code != cci::Code::kBackgroundStarted)
    co_return refused(reached, opcode, response->code);
  co_return std::move(*response);
}

Task<Result<wire::compact::DeviceId>> Session::probe(Eid eid) {
  const Address to{.eid = eid};
  send_compact(eid, wire::compact::Type::kGetDeviceId, {});
  const std::optional<cci::Message> response = co_await receive();
  if (!response) co_return timed_out(to, "answer", "the probe, an empty Get Device ID,", options_.timeout);
  if (response->code != cci::Code::kSuccess) co_return refused(to, cci::kIdentify.opcode, response->code);
  const auto id = wire::unpack<wire::compact::DeviceId>(response->payload);
  if (!id) co_return garbled(to, cci::kIdentify.opcode);
  co_return *id;
}

void Session::send(Eid to, const cci::Message& request) {
  const auto type = compact_type(request.opcode);
  if (options_.compact && type.has_value() && request.payload.size() <= wire::compact::kMaxPayload) {
    send_compact(to, *type, request.payload);
    return;
  }
  awaited_ = Awaited{.from = to, .opcode = request.opcode};
  wire::mctp::Message message{.destination = to,
                              .source = options_.eid,
                              .tag = static_cast<std::uint8_t>(tag_ % kMctpTags),
                              .body = encode(request)};
  message.body.insert(message.body.begin(), raw(cci::message_type(request.opcode)));
  for (const wire::mctp::Packet& packet : packetise(message)) transport_.send(packet);
}

void Session::send_compact(Eid to, wire::compact::Type type, const Bytes& payload) {
  awaited_ = Awaited{.from = to, .compact = type};
  transport_.send_compact({.source = options_.eid, .destination = to, .type = raw(type), .payload = payload});
}

Task<std::optional<cci::Message>> Session::receive() {
  co_await sleep(options_.timeout);
  awaited_.reset();
  std::optional<cci::Message> response;
  response.swap(response_);
  co_return response;
}

Task<> Session::sleep(Duration span) {
  transport_.set_alarm(transport_.now() + span);
  Sleep until_woken;
  until_woken.session = this;
  co_await until_woken;
}

Task<> Session::back_off(Instant since) {
  return sleep(std::max(options_.poll, (transport_.now() - since) / 16));
}

/// Drops what it does not wait for: notifications, and answers that have come too late.
void Session::handle_packet(const wire::mctp::Packet& packet) {
  if (packet.destination != options_.eid || packet.tag_owner) return;
  const std::optional<wire::mctp::Message> message = reassembler_.add(packet);
  if (!message || !awaited_ || awaited_->compact || message->tag != tag_ % kMctpTags) return;
  if (message->body.front() != raw(cci::message_type(awaited_->opcode))) return;
  std::optional<cci::Message> response = cci::decode_message(std::span{message->body}.subspan(1));
  if (response && response->category == cci::Category::kResponse && response->tag == tag_ &&
      response->opcode == awaited_->opcode)
    accept(message->source, std::move(*response));
}

void Session::handle_compact(const wire::compact::Message& message) {
  if (message.destination != options_.eid || !awaited_ || !awaited_->compact || message.payload.empty() ||
      message.type != (raw(*awaited_->compact) | wire::compact::kAnswer))
    return;
  accept(message.source, {.code = static_cast<cci::Code>(message.payload.front()),
                          .payload = {std::next(message.payload.begin()), message.payload.end()}});
}

void Session::accept(Eid from, cci::Message response) {
  if (awaited_->from != from && awaited_->from != wire::mctp::kNullEid) return;
  responder_ = from;
  ++responses_;
  response_ = std::move(response);
  wake();
}

void Session::wake() {
  transport_.set_alarm(kNever);
  if (sleeper_) std::exchange(sleeper_, {}).resume();
}

}  // namespace flitlab::mgmt::client
