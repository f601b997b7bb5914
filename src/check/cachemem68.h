#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "check/findings.h"
#include "check/footing.h"
#include "check/messages.h"
#include "check/retry68.h"
#include "wire/unpack68.h"

namespace flitlab::check {

/// Judges the CXL.cachemem link layer in 68B flit mode (CXL 2.0 §4.2), and hands on each message once.
class CacheMem68 {
 public:
  CacheMem68(Findings& findings, Messages& messages, BadCrcs& bad_crcs);

  void handle_flit(Direction way, const wire::Flit68& flit);
  void handle_loss(Direction way) { retry_.handle_loss(way); }
  void handle_data_stream(Direction way) { retry_.handle_data_stream(way); }

 private:
  [[nodiscard]] bool find_footing(Direction way, const wire::Payload& payload);
  void handle_control(Direction way, const wire::Payload& payload);
  void return_credits(Direction way, std::uint32_t header);
  void require_initialized(Direction way);

  Findings& findings_;
  Messages& messages_;
  Retry68 retry_;
  Both<wire::Unpacker68> unpackers_{{wire::Unpacker68{Direction::kDown}, wire::Unpacker68{Direction::kUp}}};
  Both<std::optional<Footing>> seeking_;
  Both<bool> initialized_;
  Ring<wire::Message> unpacked_;
};

}  // namespace flitlab::check
