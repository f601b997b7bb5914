#pragma once

#include <cstddef>
#include <cstdint>

#include "base/word_map.h"
#include "check/findings.h"
#include "check/losses.h"
#include "wire/cache.h"

namespace flitlab::check {

/// One line in one cache.
struct Copy {
  Hpa line{};
  unsigned cache = 0;
};

/// Judges the order of what happens to each line (CXL 2.0 §3.2.5), among the caches below one link.
class Coherence {
 public:
  /// The lines whose holders are remembered. With more, it begins afresh.
  static constexpr std::size_t kMostLines = 1U << 15U;

  Coherence(Findings& findings, const Losses& losses) : findings_{findings}, losses_{losses} {}

  void handle_request(Copy copy, wire::D2hReq opcode);
  void handle_data_before_go(Copy copy);
  void handle_go(Copy copy, wire::D2hReq request, wire::Mesi state);
  void handle_forward(Copy copy);
  void handle_pull(Copy copy);
  void handle_pull_done(Copy copy);
  void handle_snoop(Copy copy);
  void handle_snoop_response(Copy copy, wire::D2hRsp response);
  /// Its response has come, and any data.
  void handle_snoop_done(Copy copy);

  /// A snoop took the data of an eviction that was under way.
  [[nodiscard]] bool was_taken(Copy copy) const;

 private:
  /// What is under way for a copy, each since when.
  struct Activity {
    Losses::Stamp read;
    Losses::Stamp data_before_go;
    Losses::Stamp eviction;
    Losses::Stamp taken;
    Losses::Stamp snoop;
    Losses::Stamp pull;
  };
  /// A bit for each cache that the host must snoop.
  struct Holders {
    std::uint16_t any = 0;
    std::uint16_t writers = 0;
  };

  Activity& activity_of(Copy copy);
  void forget_if_idle(Copy copy);
  void forbid(Losses::Stamp stamp, const Rule& rule, Copy copy, std::string_view what);
  void grant(Copy copy, wire::Mesi state);
  void demote(Copy copy, bool keeps_a_copy);

  Findings& findings_;
  const Losses& losses_;
  WordMap<Activity> activities_;
  WordMap<Holders> holders_;
  std::uint64_t era_ = 0;  // Of `holders_`: a reset empties a cache.
};

}  // namespace flitlab::check
