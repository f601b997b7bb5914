#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "check/both.h"
#include "check/findings.h"
#include "check/mode.h"
#include "check/vlsm_pair.h"
#include "wire/flit68.h"

namespace flitlab::check {

/// Judges ALMPs, and which flits they allow (CXL 3.1 §5).
class ArbMux {
 public:
  /// `reaction` is the longest from the start of a flit until its receiver has acted on it.
  ArbMux(Findings& findings, Mode mode, Duration reaction);

  void handle_almp(Direction way, const wire::Flit68& flit);
  void handle_almp(Direction way, std::uint32_t word);
  /// In 256B flit mode: an ALMP of the Downstream Port's has been acknowledged.
  void handle_delivered(std::uint32_t word);
  void handle_protocol_flit(Direction way, wire::Protocol protocol) {
    vlsms_[protocol == wire::Protocol::kIo ? 0 : 1].handle_protocol_flit(way);
  }

  void handle_data_stream(Direction way);
  void handle_sleep(Direction way);
  void handle_recovery(Direction way);

 private:
  struct Port {
    bool spoken = false;
    bool l0p_request = false;
    bool slept_awake = false;
  };

  void handle_l0p(Direction way, const wire::L0pAlmp& almp);
  [[nodiscard]] VlsmPair& vlsm(const wire::Almp& almp) {
    return vlsms_[almp.vlsm == wire::VlsmId::kIo ? 0 : 1];
  }

  Findings& findings_;
  Mode mode_;
  Duration reaction_;
  std::array<VlsmPair, 2> vlsms_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
