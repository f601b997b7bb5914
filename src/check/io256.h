#pragma once

#include "check/both.h"
#include "check/findings.h"
#include "check/flow_control.h"
#include "check/tlps.h"
#include "wire/io_flit256.h"

namespace flitlab::check {

/// Judges how CXL.io fills 256B flits (PCIe 6.2 §4.2.3.4), and hands on the TLPs.
class Io256 {
 public:
  Io256(Findings& findings, Tlps& tlps, wire::Layout256 layout)
      : findings_{findings},
        tlps_{tlps},
        layout_{layout},
        flow_control_{findings},
        readers_{{wire::TlpReader{layout}, wire::TlpReader{layout}}},
        mid_stream_{findings.mid_stream()} {}

  /// Of a CXL.io or NOP flit, be it a replay.
  void handle_dllp(Direction way, const wire::Flit256& flit);
  /// Of a CXL.io flit, the first time.
  void handle_tlps(Direction way, const wire::Flit256& flit);

 private:
  /// The longest TLP has ended within so many flits.
  static constexpr unsigned kTrialFlits = 20;

  void judge_tlps(Direction way, const wire::Flit256& flit);
  void consume_credits(Direction way, std::span<const std::uint8_t> bytes);

  Findings& findings_;
  Tlps& tlps_;
  wire::Layout256 layout_;
  FlowControl flow_control_;
  Both<wire::TlpReader> readers_;
  bool mid_stream_;
  Both<unsigned> plausible_;  // Flits in a row, up to kTrialFlits.
};

}  // namespace flitlab::check
