#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/time.h"
#include "wire/flit256.h"
#include "wire/rate.h"

namespace flitlab::formats::verdict {

/// An ordered set or a flit, as a spool keeps it.
struct Spooled {
  enum class Kind : std::uint8_t { kTrainingSet, kEios, kSds, kFlit68, kFlit256 };

  struct Head {
    std::uint64_t index = 0;  ///< Among those of both directions.
    std::uint64_t line = 0;
    Instant at;
    Kind kind{};
    wire::Coding coding{};
    std::uint8_t lane = 0;
    bool after_gap = false;
    std::uint32_t size = 0;
  };

  Head head;
  std::array<std::uint8_t, wire::kFlit256Bytes> bytes{};
};

/// A queue in a temporary file: first all is written, and then all is read.
class Spool {
 public:
  void push(const Spooled& item);
  /// Ends the writing.
  [[nodiscard]] Expected<> rewind();
  /// False at the end.
  [[nodiscard]] bool pop(Spooled& item);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
  int error_ = 0;
};

}  // namespace flitlab::formats::verdict
