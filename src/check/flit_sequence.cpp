#include "check/flit_sequence.h"

#include <algorithm>
#include <array>

#include "base/rules/phy.h"
#include "check/numbering.h"
#include "wire/seal256.h"

namespace flitlab::check {

FlitSequence::FlitSequence(Findings& findings, wire::Layout256 layout, OnDelivered on_delivered)
    : findings_{findings}, layout_{layout}, on_delivered_{std::move(on_delivered)} {
  for (Port& port : ports_.values) port.found = port.settled = !findings.mid_stream();
}

FlitSequence::Novelty FlitSequence::handle_flit(Direction way, const wire::Flit256& flit) {
  Port& port = ports_[way];
  port.last = nullptr;
  if (!is_valid(flit)) {
    ++port.unnumbered;
    ++port.issued;
    port.last_payload.reset();
    broke_off_ |= std::exchange(port.presumed, false);
    return Novelty::kInvalid;
  }
  const wire::Header256 header = read_header(flit, layout_);
  if (header.command != wire::ReplayCommand::kExplicit && header.sequence != 0)
    handle_acknowledgement(opposite(way), header.sequence);
  ports_[opposite(way)].may_replay_singly |= header.command == wire::ReplayCommand::kSelectiveNak;
  if (!port.found) [[unlikely]] {
    if (header.command != wire::ReplayCommand::kExplicit || header.sequence == 0)
      return presume(port, header);
    broke_off_ |= std::exchange(port.presumed, false);
    port.repeating = !find_numbers(port, header);
    if (port.repeating) return presume(port, header);
  }
  if (!follow_number(port, header) || !header.is_payload()) return Novelty::kNothingNew;
  judge_continuity(port);
  if (port.present > port.taken + 1 || port.present <= port.unseen) return Novelty::kNothingNew;

  Kept& kept = port.at(port.present);
  port.last = &kept;
  if (port.present <= port.taken) {
    ++findings_.tally().replays;
    ++kept.intact;
    findings_.require(payload_of(flit) == payload_of(kept.flit), rules::kFlitReplay, "it changed flit {}",
                      (port.present - 1) % kNumbers + 1);
    return Novelty::kNothingNew;
  }
  kept = {.flit = flit, .intact = 1};
  if (++port.taken - port.acknowledged > kMostOutstanding && !port.settled) ++port.acknowledged;
  if (!findings_.require(port.taken - port.acknowledged <= kMostOutstanding, rules::kFlitSequence,
                         "it has more than {} flits outstanding", kMostOutstanding))
    port.acknowledged = port.taken - 1;
  return Novelty::kNew;
}

bool FlitSequence::is_valid(const wire::Flit256& flit) {
  wire::Flit256 sealed = flit;
  seal(sealed, layout_);
  if (sealed == flit) [[likely]] {
    return true;
  }
  const auto spoils = [&](wire::Part256 part) {
    wire::Flit256 spoilt = sealed;
    invert_crc(spoilt, part);
    return spoilt == flit;
  };
  using enum wire::Part256;
  if (layout_ == wire::Layout256::kLatencyOptimized ? !spoils(kEvenHalf) && !spoils(kOddHalf)
                                                    : !spoils(kWhole))
    findings_.damaged(rules::kFlitCodes, "its flit has a wrong CRC or FEC");
  return false;
}

/// A link without errors may never send an explicit number. Every replay begins with one, though, so the
/// flits between two follow one another, and they are new while the partner goes on accepting flits.
FlitSequence::Novelty FlitSequence::presume(Port& port, const wire::Header256& header) const {
  if (!header.is_payload()) return Novelty::kNothingNew;
  port.presumed = !port.repeating && (port.accepted || findings_.blind(BlindSpot::kNoOrder));
  return port.presumed ? Novelty::kNew : Novelty::kUnknown;
}

bool FlitSequence::find_numbers(Port& port, const wire::Header256& header) {
  const std::int64_t before = header.sequence + kNumbers - (header.is_payload() ? 1 : 0);
  // The partner has had this one already.
  if (port.last_ack != 0 && unwrap(port.last_ack, kNumbers, before) > before) return false;
  port.unseen = port.present = port.taken = port.issued = port.acknowledged = before;
  port.unnumbered = 0;
  port.found = true;
  return true;
}

bool FlitSequence::in_step(const Port& port, unsigned number, bool holds) {
  if (holds) [[likely]] {
    return true;
  }
  const bool came_up_anew = findings_.blind(BlindSpot::kNoTraining) && (number == 1 || number == kNumbers);
  if (port.settled && !came_up_anew) return true;
  findings_.lose_track();
  return false;
}

bool FlitSequence::follow_number(Port& port, const wire::Header256& header) {
  // A spoilt flit that has been withdrawn gives its number to the next (CXL 3.1 §6.2.3.2).
  if (port.unnumbered == 1 && !header.prior_was_payload) {
    port.unnumbered = 0;
    --port.issued;
  }
  const std::int64_t step = header.is_payload() ? 1 : 0;
  std::int64_t count = port.present + step;
  if (header.command == wire::ReplayCommand::kExplicit) {
    if (header.sequence == 0) {
      findings_.require(!header.is_payload(), rules::kZeroSequenceNumber, "it sent a payload flit so");
      return false;
    }
    count = unwrap(header.sequence, kNumbers, port.taken);
    port.unnumbered = 0;
  } else if (port.unnumbered > 0) {
    ++port.unnumbered;
    port.issued += step;
    return false;
  }
  const bool restarts =
      header.sequence == 1 && count != port.present + step && findings_.blind(BlindSpot::kNoTraining);
  if (!in_step(port, header.sequence,
               count >= port.unseen + step && count <= port.issued + step && !restarts))
    return false;
  if (!findings_.require(count >= step && count <= port.issued + step, rules::kFlitSequence,
                         "it sent number {} after {}", header.sequence,
                         (port.issued + kNumbers - 1) % kNumbers + 1))
    return false;
  port.present = count;
  port.issued = std::max(port.issued, count);
  return true;
}

/// A standard replay passes over no flit that awaits its Ack (PCIe 6.2 §4.2.3.4.2.1.7).
void FlitSequence::judge_continuity(Port& port) {
  const std::optional<std::int64_t> last = std::exchange(port.last_payload, port.present);
  if (!last || port.may_replay_singly || findings_.mid_stream()) return;
  const std::int64_t awaited = std::max(*last, port.acknowledged);
  findings_.require(port.present <= awaited + 1, rules::kFlitSequence, "its replay left out flit {}",
                    awaited % kNumbers + 1);
}

void FlitSequence::handle_damage(Direction way, wire::Flit256 flit) {
  Kept* last = ports_[way].last;
  const bool valid = wire::check(flit, layout_).valid;
  if (last != nullptr && !valid) --last->intact;
}

void FlitSequence::handle_acknowledgement(Direction sender, unsigned number) {
  Port& port = ports_[sender];
  const std::int64_t count = unwrap(number, kNumbers, port.acknowledged);
  if (!port.settled) [[unlikely]] {
    if (findings_.blind(BlindSpot::kNoOrder)) return;
    port.accepted |= port.last_ack != 0 && port.last_ack != number;
    port.last_ack = number;
    if (!port.found || count <= port.acknowledged) return;
  }
  if (!in_step(port, number, count >= port.acknowledged && count <= port.taken)) return;
  port.settled = true;
  if (!findings_.require(count >= port.acknowledged && count <= port.taken, rules::kAckOutOfRange,
                         "it acknowledged flit {}", number))
    return;
  while (port.acknowledged < count) {
    const Kept& kept = port.at(++port.acknowledged);
    findings_.require(kept.intact > 0, rules::kFlitErrorIgnored, "it acknowledged flit {}", number);
    if (sender == Direction::kDown && read_header(kept.flit, layout_).type == wire::Protocol::kAlmp)
      on_delivered_(wire::almp_word(kept.flit));
  }
}

/// Without what a replay may change.
wire::Flit256 FlitSequence::payload_of(wire::Flit256 flit) const {
  const wire::Protocol type = read_header(flit, layout_).type;
  if (type == wire::Protocol::kIo) clear_dllp_payload(flit, layout_);
  write_header(flit, layout_, {.type = type});
  seal(flit, layout_);
  return flit;
}

}  // namespace flitlab::check
