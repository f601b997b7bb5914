#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/both.h"
#include "check/findings.h"
#include "check/flow_control.h"
#include "check/tlps.h"
#include "wire/io_framing.h"

namespace flitlab::check {

/// Judges the data link layer of CXL.io outside Flit Mode (PCIe 6.2 §3.5, §3.6), and hands on each TLP once.
class Io68 {
 public:
  Io68(Findings& findings, Tlps& tlps)
      : findings_{findings}, tlps_{tlps}, flow_control_{findings}, mid_stream_{findings.mid_stream()} {}

  void handle_payload(Direction way, const wire::Payload& payload);
  /// The last payload arrived so.
  void handle_damage(Direction way, const wire::Payload& payload) { ports_[way].arriving = payload; }
  /// A TLP that Recovery cut short begins again.
  void handle_data_stream(Direction way);

 private:
  /// Counts are of TLPs since the link came up, so a count is also the number of the next.
  struct Port {
    // In mid-stream.
    bool framed = false;                // A packet with a good CRC has shown where packets begin.
    std::optional<std::int64_t> first;  // Of the TLPs seen.
    bool settled = false;               // An Ack has shown that those were not part of a replay.

    wire::IoDeframer sent;
    std::int64_t taken = 0;   // Sent intact and in order.
    std::int64_t issued = 0;  // Also those behind one that left with a bad LCRC.
    bool may_skip = false;    // Those that were inside the port at a Recovery may never have left it.
    std::vector<std::uint32_t> lcrcs = std::vector<std::uint32_t>(wire::kSequenceNumbers);

    wire::IoDeframer received;
    std::optional<wire::Payload> arriving;
    std::int64_t intact = 0;  // The most that its partner can have accepted.
    std::int64_t acknowledged = 0;
  };

  [[nodiscard]] bool in_step(const Port& port, bool holds);
  void handle_tlp(Direction way, const wire::FramedTlp& framed);
  void handle_dllp(Direction way, const wire::DllpBytes& bytes);
  void handle_acknowledgement(Port& sender, unsigned sequence);
  static void receive(Port& sender);

  Findings& findings_;
  Tlps& tlps_;
  FlowControl flow_control_;
  bool mid_stream_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
