#include "fuzz/checks.h"

#include <algorithm>
#include <array>

#include "mgmt/endpoint.h"
#include "wire/mctp_serial.h"

namespace flitlab::fuzz {
namespace {

namespace cci = wire::cci;
namespace mctp = wire::mctp;

/// Hands out the input a piece at a time, and zeros after its end.
class Input {
 public:
  explicit Input(std::span<const std::uint8_t> bytes) : left_{bytes} {}

  [[nodiscard]] bool empty() const { return left_.empty(); }
  std::uint8_t byte() { return bytes(1).front(); }
  Bytes bytes(std::size_t size) {
    const auto taken = left_.first(std::min(size, left_.size()));
    left_ = left_.subspan(taken.size());
    Bytes padded{taken.begin(), taken.end()};
    padded.resize(size);
    return padded;
  }

 private:
  std::span<const std::uint8_t> left_;
};

struct Subject {
  sim::Scheduler scheduler;
  events::Stream events;
  mgmt::Component component{{scheduler, events, "subject", Random{1}}, {.queue = 4}, cci::by::kMemory, {}};

  void settle() {
    for (unsigned steps = 0; scheduler.step(); ++steps) ensure(steps < 1000, "time goes quiet");
    ensure(component.cci().idle(), "every command is answered");
  }
};

/// A fuzzer would never guess an opcode and an identifier that go together.
cci::Message draw_request(Input& input) {
  constexpr std::array kIds{cci::kCommandEffectsLog, cci::kVendorDebugLog, cci::kStateDumpLog,
                            mgmt::EventLogs::kDepthFeature};
  cci::Message request{.tag = input.byte(),
                       .opcode = cci::kGenericCommands[input.byte() % cci::kGenericCommands.size()].opcode};
  const unsigned shape = input.byte();
  if ((shape & 4U) != 0) request.payload = wire::pack(kIds[shape & 3U]);
  std::ranges::copy(input.bytes(input.byte() % 40U), std::back_inserter(request.payload));
  if ((shape & 8U) != 0) request.payload.resize((shape >> 4U) * cci::TransferFw::kUnit);
  return request;
}

}  // namespace

std::size_t check_mctp(std::span<const std::uint8_t> input) {
  Subject subject;
  mgmt::Endpoint endpoint{subject.component, mctp::kFirstEid};
  std::vector<mctp::Packet> sent;
  const mgmt::Endpoint::Path path{.send = [&](const mctp::Packet& packet) {
    ensure(!packet.body.empty() && packet.body.size() <= mctp::kBaselineUnit, "a packet is of baseline size");
    sent.push_back(packet);
  }};
  mctp::Deframer deframer;
  const auto stream = [&](std::span<const std::uint8_t> bytes) {
    for (const std::uint8_t byte : bytes) {
      if (const auto packet = deframer.add(byte)) endpoint.handle_packet(path, *packet);
    }
    subject.settle();
  };

  stream(input);
  // Nor would it guess a checksum.
  for (Input rest{input}; !rest.empty();) {
    const std::optional<mctp::Packet> packet = mctp::decode_packet(rest.bytes(rest.byte()));
    if (!packet) continue;
    ensure(mctp::decode_packet(encode(*packet)) == packet, "a packet survives a round trip");
    stream(frame(*packet));
  }

  const std::size_t answers = sent.size();
  stream(input);
  sent.clear();
  stream(mctp::frame({.source = 9, .body = {0x00, 0x80, 0x02}}));
  ensure(sent.size() == 1 && sent[0].body.at(4) == endpoint.eid(), "Get Endpoint ID is served afterwards");
  return answers;
}

std::size_t check_cci(std::span<const std::uint8_t> input) {
  Subject subject;
  std::size_t successes = 0;
  const auto submit = [&](const cci::Message& request, const mgmt::Origin& origin) {
    subject.component.cci().submit(
        request, origin, [&successes, request, room = origin.room](const cci::Message& response) {
          ensure(response.tag == request.tag && response.opcode == request.opcode,
                 "a response names its request");
          ensure(response.payload.size() <= (response.code == cci::Code::kSuccess ? room : 0),
                 "only a success has output, and that fits");
          successes += response.code == cci::Code::kSuccess ? 1 : 0;
        });
  };

  if (const std::optional<cci::Message> message = cci::decode_message(input)) {
    ensure(cci::decode_message(encode(*message)) == message, "a message survives a round trip");
    submit(*message, {});
  }
  for (Input rest{input}; !rest.empty();) {
    const unsigned how = rest.byte();
    submit(draw_request(rest), {.interface = (how & 1U) != 0 ? cci::over::kMailbox : cci::over::kMessage,
                                .room = (how & 2U) != 0 ? cci::kMaxPayload : rest.byte(),
                                .notify = [](const cci::Message&) {}});
    if ((how & 4U) != 0) subject.component.log_event(static_cast<cci::Severity>(how >> 6U), {}, {});
    if ((how & 8U) == 0) subject.settle();
    if (how == 0xFF) subject.component.reset();
  }
  subject.settle();
  return successes;
}

}  // namespace flitlab::fuzz
