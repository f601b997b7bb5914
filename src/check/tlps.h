#pragma once

#include <cstdint>

#include "base/word_map.h"
#include "check/both.h"
#include "check/findings.h"
#include "check/losses.h"
#include "check/mode.h"
#include "wire/tlp.h"

namespace flitlab::check {

/// Judges TLPs, and pairs requests with their completions (PCIe 6.2 §2.2, §2.3).
class Tlps {
 public:
  Tlps(Findings& findings, Losses& losses, Mode mode, bool tagged_writeback)
      : findings_{findings}, losses_{losses}, mld_{mode.mld}, tagged_writeback_{tagged_writeback} {}

  void handle_tlp(Direction way, wire::Tlp packet);
  /// TLPs have gone by unread, and may have completed or reset anything.
  void forget();
  void list(Unanswered& unanswered);

 private:
  struct Request {
    Losses::Stamp sent;
    wire::TlpKind kind{};
    unsigned traffic_class = 0;
    unsigned attributes = 0;
    wire::Bdf target{};
    unsigned bytes_left = 0;  // Of a memory read.
    unsigned lower_address = 0;
    unsigned abandoned = 0;  // Earlier requests with this tag, whose completions may still come.
  };

  [[nodiscard]] unsigned take_logical_device(wire::Tlp& packet);
  void judge_fields(const wire::Tlp& packet);
  void judge_direction(Direction way, const wire::Tlp& packet);
  void handle_request(WordMap<Request>& requests, std::uint64_t key, const wire::Tlp& packet);
  void handle_completion(WordMap<Request>& requests, std::uint64_t key, const wire::Tlp& packet);
  void judge_completion(const Request& request, const wire::Tlp& packet);
  void require(bool holds, const Rule& rule, const wire::Tlp& packet, std::string_view fault);

  Findings& findings_;
  Losses& losses_;
  bool mld_;
  bool tagged_writeback_;
  Both<WordMap<Request>> requests_;  // By LD-ID, Requester ID and Tag.
};

}  // namespace flitlab::check
