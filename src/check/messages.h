#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/word_map.h"
#include "check/both.h"
#include "check/cache_flows.h"
#include "check/findings.h"
#include "check/losses.h"
#include "check/mode.h"
#include "wire/slots256.h"

namespace flitlab::check {

/// Judges CXL.cache and CXL.mem messages, whatever flits carried them: their credits and opcodes, and the
/// pairing of CXL.mem (CXL 2.0 §3.3).
class Messages {
 public:
  Messages(Findings& findings, const Losses& losses, Mode mode)
      : findings_{findings}, losses_{losses}, mode_{mode}, cache_{std::in_place, findings, losses} {}

  /// `way` is that of the messages, and `type` a CreditClass or kBackInvalidate.
  void grant(Direction way, std::size_t type, unsigned credits) { credits_[way][type] += credits; }
  void consume(Direction way, std::size_t type);
  void handle_message(const wire::Message& message);
  /// So many data slots come first whose headers were not seen, as an unpacker's resume() gives them.
  void resume(Direction way, unsigned rollover) { headless_[way] = (rollover + 3) / 4; }
  /// Messages have gone by unread, and may have answered anything.
  void forget();
  void list(Unanswered& unanswered);

 private:
  /// What one tag is owed. A count exceeds one request's only if an earlier request has been abandoned.
  struct Owed {
    Losses::Stamp sent;
    std::uint32_t half_lines = 0;
    std::uint32_t completions = 0;
    bool may_complete = false;  // A Type 2 device adds an NDR to the data of a read.
  };

  void handle_request(const wire::Message& request);
  void handle_response(const wire::Message& response);
  [[nodiscard]] std::uint64_t key_of(std::uint64_t ld, std::uint64_t tag) const {
    return (mode_.mld ? ld << 16U : 0) | tag;
  }

  Findings& findings_;
  const Losses& losses_;
  Mode mode_;
  Both<std::array<std::uint64_t, wire::kClasses256>> credits_;
  WordMap<Owed> owed_;
  std::optional<CacheFlows> cache_;  // Always there.
  Both<unsigned> headless_;
};

}  // namespace flitlab::check
