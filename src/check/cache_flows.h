#pragma once

#include <cstdint>

#include "base/word_map.h"
#include "check/coherence.h"
#include "check/findings.h"
#include "check/losses.h"
#include "wire/cache.h"

namespace flitlab::check {

/// Pairs the requests, snoops and WritePulls of CXL.cache with their responses (CXL 2.0 §3.2.4), and tells
/// Coherence what each means for its line.
class CacheFlows {
 public:
  CacheFlows(Findings& findings, const Losses& losses)
      : findings_{findings}, losses_{losses}, coherence_{findings, losses} {}

  void handle_message(const wire::Message& message);
  /// MemRdFwd or MemWrFwd, which answers a request for the device's own memory (Table 20).
  void handle_forward(std::uint64_t cqid, Hpa line);
  void list(Unanswered& unanswered);

 private:
  struct Request {
    Losses::Stamp sent;
    wire::D2hReq opcode{};
    Copy copy;
    unsigned half_lines = 0;  // Still to come, as are the next three.
    bool go = false;
    bool pull = false;
    bool completion = false;
  };
  /// A snoop or a WritePull.
  struct Question {
    Losses::Stamp sent;
    Copy copy;
    wire::Snoop snoop{};  // Zero for a WritePull.
    bool eviction = false;
    bool response = false;  // Still to come.
    bool forwards = false;
    unsigned half_lines = 0;  // Come so far.

    [[nodiscard]] bool is_pull() const { return snoop == wire::Snoop{}; }
  };

  void handle_request(const wire::Message& message);
  void handle_h2d_response(const wire::Message& message);
  void handle_h2d_data(const wire::Message& message);
  void retire_if_done(std::uint64_t key);
  void ask(unsigned uqid, const Question& question);
  void handle_d2h_response(const wire::Message& message);
  void handle_d2h_data(const wire::Message& message);
  void close_if_done(unsigned uqid);
  /// It may have been sent before the records begin.
  [[nodiscard]] bool unseen(const void* known) const { return known == nullptr && findings_.mid_stream(); }
  bool expect(bool holds, const Rule& rule, const wire::Message& message);

  Findings& findings_;
  const Losses& losses_;
  Coherence coherence_;
  WordMap<Request> requests_;    // By CacheID and CQID.
  WordMap<Question> questions_;  // By UQID.
};

}  // namespace flitlab::check
