#pragma once

#include <cstdint>
#include <vector>

#include "base/ring.h"
#include "check/bad_crcs.h"
#include "check/both.h"
#include "check/findings.h"
#include "wire/control68.h"

namespace flitlab::check {

/// Judges the CRC, acknowledgements and retry of 68B CXL.cachemem flits (CXL 2.0 §4.2.8), and tells which
/// flits are new. In mid-stream it knows no numbers, and loses track at each replay.
class Retry68 {
 public:
  Retry68(Findings& findings, BadCrcs& bad_crcs);

  /// True for a retryable flit that is sent for the first time. `all_data`: the next such has no header.
  bool handle_flit(Direction way, const wire::Flit68& flit, bool all_data);
  /// The last flit did not arrive, or did with a bad CRC.
  void handle_loss(Direction way);
  void handle_acknowledgements(Direction way, unsigned count);
  void handle_wrap_value(Direction way, unsigned value) { ports_[way].depth = value + 1; }
  void handle_data_stream(Direction way);

  /// Some flit has arrived with a good CRC, or may have.
  [[nodiscard]] bool has_delivered(Direction way) const { return ports_[way].clean > 0; }

 private:
  static constexpr unsigned kLargestBuffer = 256;

  /// What a RETRY.Ack must echo.
  struct Request {
    std::uint64_t eseq = 0;
    std::uint64_t num_retry = 0;

    bool operator==(const Request&) const = default;
  };

  /// Counts are of retryable flits since the link came up.
  struct Port {
    bool any = false;
    std::uint64_t clean = 0;  // Of every kind.
    bool last_is_clean = false;
    std::uint64_t sent = 0;
    std::uint64_t replayed = 0;  // Below `sent` during a replay.
    std::uint64_t intact = 0;    // The most that its partner can have accepted.
    std::uint64_t acknowledged = 0;
    bool last_is_intact = false;
    unsigned depth = kLargestBuffer;
    std::vector<wire::Payload> kept = std::vector<wire::Payload>(kLargestBuffer);

    unsigned frames = 0;
    Ring<Request> requests;    // Of its partner's, which it has not answered.
    bool interrupted = false;  // By a Recovery, since its last RETRY.Ack.
    bool owes_request = false;
  };

  [[nodiscard]] bool is_retry(const Port& port, const wire::Payload& payload, bool all_data) const;
  void handle_retry(Direction way, const wire::Control68& control);
  void handle_request(Port& sender, std::uint64_t payload);
  void handle_answer(Direction way, std::uint64_t payload);

  Findings& findings_;
  BadCrcs& bad_crcs_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
