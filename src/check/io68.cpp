#include "check/io68.h"

#include <algorithm>
#include <utility>

#include "base/rules/io.h"
#include "check/numbering.h"

namespace flitlab::check {

using LcrcCheck = wire::FramedTlp::Check;

namespace {

bool is_sound(const wire::IoFrame& frame) {
  if (const auto* framed = std::get_if<wire::FramedTlp>(&frame)) return framed->check != LcrcCheck::kBadLcrc;
  const auto* dllp = std::get_if<wire::DllpBytes>(&frame);
  return dllp != nullptr && wire::decode_dllp(*dllp).has_value();
}

}  // namespace

void Io68::handle_payload(Direction way, const wire::Payload& payload) {
  Port& port = ports_[way];
  receive(port);
  port.arriving = payload;
  for (const wire::IoFrame& frame : port.sent.parse(payload)) {
    port.framed = port.framed || !mid_stream_ || is_sound(frame);
    if (!port.framed) continue;
    if (const auto* framed = std::get_if<wire::FramedTlp>(&frame)) {
      handle_tlp(way, *framed);
    } else if (const auto* dllp = std::get_if<wire::DllpBytes>(&frame)) {
      handle_dllp(way, *dllp);
    } else {
      findings_.damaged(rules::kIoFraming, std::string{std::get<wire::FramingError>(frame).cause});
    }
  }
  if (mid_stream_ && !port.framed) {
    findings_.skip();
    tlps_.forget();
  }
}

/// False if the numbers only seem wrong because the records began in a replay.
bool Io68::in_step(const Port& port, bool holds) {
  if (holds || !mid_stream_ || port.settled) return true;
  findings_.lose_track();
  return false;
}

void Io68::handle_data_stream(Direction way) {
  Port& port = ports_[way];
  receive(port);
  port.sent = {};
  port.received = {};
  port.may_skip = port.taken > 0;
}

/// Reads the last payload as the partner got it.
void Io68::receive(Port& sender) {
  if (!sender.arriving) return;
  for (const wire::IoFrame& frame : sender.received.parse(*sender.arriving)) {
    const auto* framed = std::get_if<wire::FramedTlp>(&frame);
    if (framed != nullptr && framed->check == LcrcCheck::kGood &&
        framed->sequence == sender.intact % wire::kSequenceNumbers)
      ++sender.intact;
  }
  sender.arriving.reset();
}

void Io68::handle_tlp(Direction way, const wire::FramedTlp& framed) {
  if (framed.check == LcrcCheck::kNullified) return;
  Port& port = ports_[way];
  if (framed.check == LcrcCheck::kBadLcrc &&
      (findings_.blind(BlindSpot::kUnknownProbe) || (mid_stream_ && !port.first))) {
    findings_.damaged(rules::kIoLcrc, fmt::format("it sent TLP {}", framed.sequence));
    tlps_.forget();
    return;
  }
  if (mid_stream_ && !port.first)
    port.first = port.taken = port.issued = port.acknowledged = framed.sequence + wire::kSequenceNumbers;
  const std::int64_t count = unwrap(framed.sequence, wire::kSequenceNumbers, port.taken);
  if (!in_step(port, count >= port.first.value_or(0) && count <= port.issued)) return;
  if (std::exchange(port.may_skip, false)) port.issued = std::max(port.issued, count);
  if (!findings_.require(count >= 0 && count <= port.issued, rules::kIoSequence, "it sent TLP {} for {}",
                         framed.sequence, port.issued % wire::kSequenceNumbers))
    return;
  port.issued = std::max(port.issued, count + 1);
  if (!findings_.require(framed.check == LcrcCheck::kGood, rules::kIoLcrc, "it sent TLP {}",
                         framed.sequence) ||
      count > port.taken)
    return;

  const std::uint32_t lcrc = wire::lcrc(framed.sequence, framed.bytes);
  const std::uint32_t first = std::exchange(port.lcrcs[framed.sequence], lcrc);
  if (count < port.taken) {
    if (count < port.first.value_or(0)) return;
    ++findings_.tally().replays;
    findings_.require(lcrc == first, rules::kIoReplay, "it changed TLP {}", framed.sequence);
    return;
  }
  ++port.taken;
  auto packet = wire::decode_tlp(framed.bytes);
  if (!packet) {
    findings_.broken(rules::kIoMalformedTlp, packet.error().cause);
    return;
  }
  flow_control_.handle_tlp(way, packet->fc_type(), packet->data.size());
  tlps_.handle_tlp(way, std::move(*packet));
}

void Io68::handle_dllp(Direction way, const wire::DllpBytes& bytes) {
  using Type = wire::Dllp::Type;
  ++findings_.tally().dllps;
  const auto dllp = wire::decode_dllp(bytes);
  if (!dllp) {
    findings_.damaged(rules::kIoDllpCrc, fmt::format("it sent one of type {:02X}h", bytes[0]));
    return;
  }
  // The link has come up anew, unseen.
  if (dllp->type == Type::kInitFc1 && ports_[way].taken > 0 && findings_.blind(BlindSpot::kNoTraining))
    findings_.lose_track();
  if (dllp->type == Type::kAck || dllp->type == Type::kNak) {
    handle_acknowledgement(ports_[opposite(way)], dllp->sequence);
  } else if (dllp->type != Type::kOther) {
    flow_control_.handle_dllp(way, {.type = dllp->type,
                                    .fc_type = dllp->fc_type,
                                    .vc = dllp->vc,
                                    .headers = {.value = dllp->header_credits},
                                    .data = {.value = dllp->data_credits}});
  }
}

void Io68::handle_acknowledgement(Port& sender, unsigned sequence) {
  receive(sender);
  const std::int64_t count = unwrap(sequence, wire::kSequenceNumbers, sender.acknowledged) + 1;
  if (mid_stream_ && !sender.settled) {
    if (!sender.first || count <= *sender.first || findings_.blind(BlindSpot::kNoOrder) ||
        !in_step(sender, count <= sender.issued))
      return;
    sender.settled = true;
  }
  if (!findings_.require(count >= sender.acknowledged && count <= sender.issued, rules::kIoAckSequence,
                         "it acknowledged TLP {}", sequence))
    return;
  findings_.require(count <= sender.intact, rules::kIoErrorIgnored, "it acknowledged TLP {}", sequence);
  sender.acknowledged = count;
  sender.intact = std::max(sender.intact, count);
}

}  // namespace flitlab::check
