#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "check/findings.h"
#include "check/footing.h"
#include "check/messages.h"
#include "wire/unpack256.h"

namespace flitlab::check {

/// Judges the CXL.cachemem link layer in 256B flit mode (CXL 3.1 §4.3), and hands on the messages.
class CacheMem256 {
 public:
  CacheMem256(Findings& findings, Messages& messages, wire::Layout256 layout);

  /// The first time that it is sent.
  void handle_flit(Direction way, const wire::Flit256& flit);

 private:
  [[nodiscard]] bool find_footing(Direction way, const wire::Flit256& flit);
  void handle_control(Direction way, wire::Control256::Kind kind);
  /// True if the field returns any.
  bool return_credits(Direction way, std::uint16_t field);
  void require_initialized(Direction way);

  Findings& findings_;
  Messages& messages_;
  wire::Layout256 layout_;
  Both<wire::Unpacker256> unpackers_;
  Both<std::optional<Footing>> seeking_;
  Both<bool> initialized_;
};

}  // namespace flitlab::check
