#include "check/retry68.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "base/rules/cachemem.h"
#include "wire/crc16.h"
#include "wire/header68.h"

namespace flitlab::check {
namespace {

constexpr unsigned kFramesBeforeRetry = 5;
/// NUM_RETRY tells no more apart.
constexpr std::size_t kMostRequests = 32;

}  // namespace

Retry68::Retry68(Findings& findings, BadCrcs& bad_crcs) : findings_{findings}, bad_crcs_{bad_crcs} {
  for (Port& port : ports_.values) port.frames = findings.mid_stream() ? kFramesBeforeRetry : 0;
}

bool Retry68::handle_flit(Direction way, const wire::Flit68& flit, bool all_data) {
  Port& port = ports_[way];
  const bool good = crc_holds(flit);
  port.any = true;
  port.last_is_clean = good || findings_.blind(BlindSpot::kUnknownProbe);
  port.clean += port.last_is_clean ? 1 : 0;
  port.last_is_intact = false;
  if (!good && findings_.blind(BlindSpot::kUnknownProbe)) [[unlikely]] {
    bad_crcs_.handle_bad_crc(way);
    findings_.damaged(rules::kFlitCrc, "its CRC is bad");
    return false;
  }
  if (is_retry(port, flit.payload, all_data)) [[unlikely]] {
    findings_.require(wire::static_bits_hold(flit.payload), rules::kStaticBits, "it sent a RETRY flit so");
    handle_retry(way, wire::decode_control68(flit.payload));
    if (!good) bad_crcs_.handle_bad_crc(way);
    return false;
  }
  if (!good) bad_crcs_.handle_bad_crc(way);
  bad_crcs_.handle_retryable(way);
  port.frames = 0;
  const std::uint64_t count = port.replayed++;
  port.last_is_intact = good && count == port.intact;
  if (port.last_is_intact) ++port.intact;

  wire::Payload& kept = port.kept[count % kLargestBuffer];
  if (count < port.sent) {
    ++findings_.tally().replays;
    findings_.require(kept == flit.payload, rules::kReplay, "it changed flit {}", count % port.depth);
    return false;
  }
  kept = flit.payload;
  prefetch(&port.kept[(count + 1) % kLargestBuffer]);
  findings_.require(++port.sent - port.acknowledged != port.depth, rules::kRetryBuffer,
                    "it has {} flits outstanding", port.depth);
  if (!all_data)
    findings_.require(!std::exchange(port.owes_request, false), rules::kRetryAfterRetrain,
                      "it went on without one");
  return true;
}

/// Data may look like a RETRY flit. Where data is due, only a port that has cause to break off sends one.
bool Retry68::is_retry(const Port& port, const wire::Payload& payload, bool all_data) const {
  if (wire::header68::kType.get(wire::header68::of(payload)) == 0) return false;
  const wire::Control68 control = wire::decode_control68(payload);
  if (!control.is_retry()) return false;
  if (port.replayed < port.sent) return payload != port.kept[port.replayed % kLargestBuffer];
  const bool has_cause = port.interrupted || !port.requests.empty() || findings_.mid_stream() ||
                         findings_.blind(BlindSpot::kNoTraining);
  return !all_data || (has_cause && encode(control) == payload);
}

void Retry68::handle_retry(Direction way, const wire::Control68& control) {
  using Kind = wire::Control68::Kind;
  Port& port = ports_[way];
  const unsigned frames = std::exchange(port.frames, control.kind == Kind::kRetryFrame ? port.frames + 1 : 0);
  if (control.kind != Kind::kRetryReq && control.kind != Kind::kRetryAck) {
    findings_.require(!name(control.kind).empty(), rules::kControlType, "it sent type {:02X}h",
                      raw(control.kind));
    return;
  }
  findings_.require(frames >= kFramesBeforeRetry, rules::kRetryFraming, "it sent {} before {}", frames,
                    name(control.kind));
  if (control.kind == Kind::kRetryAck) {
    handle_answer(way, control.payload);
    return;
  }
  port.owes_request = false;
  handle_request(ports_[opposite(way)], control.payload);
}

void Retry68::handle_request(Port& sender, std::uint64_t payload) {
  const std::uint64_t eseq = wire::retry_req::kEseq.get(payload);
  const std::uint64_t ahead = (eseq + sender.depth - sender.acknowledged % sender.depth) % sender.depth;
  const std::uint64_t count = sender.acknowledged + ahead;
  if (findings_.require(eseq < sender.depth && count <= sender.sent, rules::kRetrySequence,
                        "it asked for flit {}", eseq))
    findings_.require(count <= sender.intact, rules::kErrorIgnored, "it asked for the flits from {} on",
                      eseq);
  if (sender.requests.size() == kMostRequests) sender.requests.pop();
  sender.requests.push({.eseq = eseq, .num_retry = wire::retry_req::kNumRetry.get(payload)});
}

void Retry68::handle_answer(Direction way, std::uint64_t payload) {
  bad_crcs_.handle_retry_ack(way, wire::retry_ack::kViral.get(payload) != 0);
  if (findings_.mid_stream()) {
    findings_.lose_track();
    return;
  }
  Port& port = ports_[way];
  const Request echo{.eseq = wire::retry_ack::kEseq.get(payload),
                     .num_retry = wire::retry_ack::kNumRetry.get(payload)};
  std::size_t passed = 0;  // Requests that were lost, or overtaken by a later one.
  while (passed < port.requests.size() && port.requests[passed] != echo) ++passed;
  if (findings_.require(passed < port.requests.size(), rules::kUnexpectedRetryAck,
                        "it echoed ESeq {} and NUM_RETRY {}", echo.eseq, echo.num_retry)) {
    for (std::size_t i = 0; i <= passed; ++i) port.requests.pop();
  }
  const std::uint64_t behind = (port.sent + port.depth - echo.eseq % port.depth) % port.depth;
  port.replayed = port.sent - std::min(behind, port.sent);
  port.interrupted = false;
}

void Retry68::handle_loss(Direction way) {
  Port& port = ports_[way];
  if (std::exchange(port.last_is_clean, false)) --port.clean;
  if (std::exchange(port.last_is_intact, false)) --port.intact;
}

void Retry68::handle_acknowledgements(Direction way, unsigned count) {
  if (findings_.mid_stream()) return;
  Port& sender = ports_[opposite(way)];
  const std::uint64_t total = sender.acknowledged + count;
  if (total > sender.intact) bad_crcs_.handle_acknowledged(opposite(way));
  if (findings_.require(total <= sender.sent, rules::kAckOverrun, "it acknowledged {} flits of {}", total,
                        sender.sent))
    findings_.require(total <= sender.intact, rules::kErrorIgnored,
                      "it acknowledged {} flits, and {} have come", total, sender.intact);
  sender.acknowledged = std::min(total, sender.sent);
  sender.intact = std::max(sender.intact, sender.acknowledged);
}

void Retry68::handle_data_stream(Direction way) {
  Port& port = ports_[way];
  port.interrupted = port.owes_request = port.any;
}

}  // namespace flitlab::check
