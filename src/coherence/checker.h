#pragma once

#include <cstdint>
#include <optional>

#include "base/word_map.h"
#include "wire/cache.h"

namespace flitlab::coherence {

/// Holds all the caches of one host to the two invariants of coherence. It stands outside the system, and
/// tells it nothing but what to write: data that names its line and its version, which counts the writes.
class Checker {
 public:
  /// A write takes effect now.
  wire::Block write(Hpa line, bool poison);
  [[nodiscard]] std::uint64_t latest(Hpa line) const;
  /// The version that unpoisoned data holds. None if no write to the line made it, or that write was
  /// poisoned.
  static std::optional<std::uint64_t> version_of(Hpa line, const Line& data);

  /// False if the line now has a writer beside another copy.
  bool change_state(Hpa line, wire::Mesi from, wire::Mesi to);

 private:
  struct Record {
    std::uint64_t version = 0;
    int copies = 0;
    int writers = 0;
  };

  WordMap<Record> lines_;  // Those that are cached, or were written.
};

}  // namespace flitlab::coherence
