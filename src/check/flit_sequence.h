#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "check/both.h"
#include "check/findings.h"
#include "wire/header256.h"

namespace flitlab::check {

/// Judges the codes, numbers, Acks and replays of 256B flits (PCIe 6.2 §4.2.3.4.2.1), and tells which flits
/// are new.
class FlitSequence {
 public:
  enum class Novelty : std::uint8_t {
    kInvalid,
    kNothingNew,
    kNew,
    kUnknown,  ///< A payload flit in mid-stream, which may be a copy of an earlier one.
  };
  /// Is given each ALMP of the Downstream Port's, once it is acknowledged.
  using OnDelivered = std::function<void(std::uint32_t)>;

  FlitSequence(Findings& findings, wire::Layout256 layout, OnDelivered on_delivered);

  Novelty handle_flit(Direction way, const wire::Flit256& flit);
  /// Whether, since the last call, flits that were taken as new without their numbers have ceased to follow
  /// one another.
  [[nodiscard]] bool take_break() { return std::exchange(broke_off_, false); }
  void handle_data_stream(Direction way) { ports_[way].last_payload.reset(); }
  /// The last flit arrived so.
  void handle_damage(Direction way, wire::Flit256 flit);

 private:
  static constexpr unsigned kNumbers = 1023;
  static constexpr std::int64_t kMostOutstanding = 511;

  struct Kept {
    wire::Flit256 flit;
    unsigned intact = 0;  // Copies that have arrived.
  };
  /// Payload flits are counted from 1, since the link came up.
  struct Port {
    std::int64_t present = 0;  // The one that an implicit number follows.
    std::int64_t taken = 0;    // The last that was sent valid and in order.
    std::int64_t issued = 0;   // The last that may have been sent at all.
    std::int64_t acknowledged = 0;
    unsigned unnumbered = 0;  // Flits from a spoilt one on, until the numbers are clear again.
    std::vector<Kept> kept = std::vector<Kept>(kMostOutstanding + 1);
    std::optional<std::int64_t> last_payload;  // None after a Recovery or a spoilt flit.
    bool may_replay_singly = false;            // The partner has sent a selective Nak.
    Kept* last = nullptr;                      // What the last flit was a copy of.

    // These hold from the start, unless the records begin in mid-stream.
    bool found = true;        // The numbers are known.
    bool settled = true;      // An Ack has shown that the first flits were not part of a replay.
    std::int64_t unseen = 0;  // The last flit before those.
    unsigned last_ack = 0;    // Until they are found.
    bool accepted = false;    // Until then: the partner's Acks advance.
    bool repeating = false;   // A replay was seen to hold a flit that the partner has.
    bool presumed = false;    // A flit was taken as new.

    Kept& at(std::int64_t count) { return kept[static_cast<std::size_t>(count) % kept.size()]; }
  };

  [[nodiscard]] bool is_valid(const wire::Flit256& flit);
  [[nodiscard]] Novelty presume(Port& port, const wire::Header256& header) const;
  [[nodiscard]] static bool find_numbers(Port& port, const wire::Header256& header);
  /// False if `number` only seems wrong because of what the records do not show.
  [[nodiscard]] bool in_step(const Port& port, unsigned number, bool holds);
  /// False if the flit has no number that a receiver could know.
  [[nodiscard]] bool follow_number(Port& port, const wire::Header256& header);
  void judge_continuity(Port& port);
  void handle_acknowledgement(Direction sender, unsigned number);
  [[nodiscard]] wire::Flit256 payload_of(wire::Flit256 flit) const;

  Findings& findings_;
  wire::Layout256 layout_;
  OnDelivered on_delivered_;
  Both<Port> ports_;
  bool broke_off_ = false;
};

}  // namespace flitlab::check
