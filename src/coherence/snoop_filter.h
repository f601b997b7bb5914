#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/rule.h"
#include "coherence/holders.h"
#include "coherence/set_array.h"
#include "coherence/tracked_line.h"
#include "wire/cache.h"

namespace flitlab::coherence {

struct FilterCounters {
  std::uint64_t lookups = 0;
  std::uint64_t hits = 0;
  std::uint64_t evictions = 0;
};

/// Follows the CXL.cache messages that cross a switch, learns which caches below hold each line, and checks
/// the messages against that. When full it forgets a line, which costs checks but raises no false alarm.
class SnoopFilter {
 public:
  struct Finding {
    const Rule* rule = nullptr;
    std::string detail;
  };

  SnoopFilter(std::size_t entries, unsigned ways) : entries_{entries, ways} {}

  /// Takes every message in order, with the CacheID that it has above the switch.
  std::optional<Finding> follow(const wire::Message& message);
  /// True if it knows that the cache holds the line. It counts as a look-up.
  bool look_up(Hpa line, Agent cache);
  void record(Hpa line, Agent cache, wire::Mesi state);

  [[nodiscard]] std::vector<TrackedLine> save() const;
  /// In place of all that it knows, also of what is in flight.
  void load(std::span<const TrackedLine> lines);

  [[nodiscard]] std::size_t requests_in_flight() const { return requests_.size(); }
  [[nodiscard]] std::size_t snoops_in_flight() const { return snooped_.size(); }
  [[nodiscard]] const FilterCounters& counters() const { return counters_; }

 private:
  struct Request {
    Hpa line{};
    wire::D2hReq opcode{};
  };
  struct Question {
    Hpa line{};
    Agent cache = 0;
    wire::Snoop opcode{};
  };

  static std::uint64_t key(Hpa line, Agent cache) { return raw(line) | cache; }

  Holders look_up(Hpa line);
  void follow_h2d_data(const wire::Message& data);
  std::optional<Finding> follow_snoop(const wire::Message& snoop);
  std::optional<Finding> follow_h2d_response(const wire::Message& response);
  std::optional<Finding> follow_d2h_response(const wire::Message& response);

  SetArray<Holders> entries_;
  WordMap<Request> requests_;  // By CacheID and CQID.
  WordMap<Question> snoops_;   // By UQID.
  WordMap<bool> snooped_;      // By line and CacheID.
  FilterCounters counters_;
};

}  // namespace flitlab::coherence
