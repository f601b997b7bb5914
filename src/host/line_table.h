#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/random.h"
#include "base/word_map.h"
#include "traffic/source.h"

namespace flitlab::host {

/// What a line holds after its `version`th write: zeros at first, then data that no other write shares.
[[gnu::always_inline]] inline Line contents(Hpa line, std::uint32_t version) {
  const std::uint64_t seed = mix(mix(raw(line)) + version) & -static_cast<std::uint64_t>(version != 0);
  // A different odd multiple in each word, so that words out of place show too.
  const std::uint64_t first = seed * 0x9E3779B97F4A7C15U;
  WordPair words{first, 9 * first};
  Line data{};
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kLineBytes; at += sizeof words, words += 16 * first)
    store(std::span{data}.subspan(at), words);
  return data;
}

/// `a == b` without a call.
[[gnu::always_inline]] inline bool same(const Line& a, const Line& b) {
  using Pairs = std::array<WordPair, 4>;
  const auto x = std::bit_cast<Pairs>(a);
  const auto y = std::bit_cast<Pairs>(b);
  const WordPair differ = (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3]);
  return (differ[0] | differ[1]) == 0;
}

/// Keeps order among the requests to each line, which CXL.mem does not, and counts its writes. Reads may be
/// in flight together, and a write only alone. A line takes memory while in use, and once written.
class LineTable {
 public:
  /// A request that may now be sent: the version that it writes, or must read.
  struct Grant {
    std::uint16_t tag;
    std::uint32_t version;
  };

  explicit LineTable(std::size_t tags = 0) : waiters_(tags) {}
  void set_tags(std::size_t tags) { waiters_.resize(tags); }

  void prefetch(Hpa line) const { lines_.prefetch(raw(line) / kLineBytes); }
  /// Appends to `granted` the request itself, unless it has to wait.
  void begin(std::uint16_t tag, traffic::Access access, std::vector<Grant>& granted);
  /// A granted request to `line` is complete. Appends those that waited for it.
  void end(Hpa line, std::vector<Grant>& granted);

  /// The same for one that will not be answered. If it is a write, it may have taken effect or not.
  void abandon(Hpa line, std::vector<Grant>& granted);

  /// Each line of the range holds zeros or what it held, until it is next written.
  void allow_zeros(traffic::Range range);
  /// For a line with a read in flight: how many of its last versions it may hold, if it may also hold zeros.
  [[nodiscard]] unsigned candidates(Hpa line) const {
    return lines_.find(raw(line) / kLineBytes)->candidates;
  }
  /// The range leads somewhere else now, so each of its lines holds anything until it is next written.
  void void_contents(traffic::Range range);
  void void_line(Hpa line);
  /// For a line with a read in flight.
  [[nodiscard]] bool is_void(Hpa line) const;

  [[nodiscard]] std::size_t size() {
    settle();
    return lines_.size();
  }

 private:
  struct State {
    std::uint32_t version = 0;
    std::uint32_t in_flight = 0;
    bool writing = false;
    bool has_waiters = false;
    bool voided = false;
    std::uint8_t candidates = 0;
    std::uint16_t first = 0;  // Tags.
    std::uint16_t last = 0;

    [[nodiscard]] bool admits(bool write) const { return in_flight == 0 || (!write && !writing); }

    Grant grant(std::uint16_t tag, bool write) {
      ++in_flight;
      writing = write;
      voided &= !write;
      if (write && ++version == 0) version = 1;
      return {tag, version};
    }
  };
  struct Waiter {
    bool write = false;
    std::uint16_t next = 0;
  };

  static constexpr Hpa kNoLine{1};

  void release(Hpa line, State& state, std::vector<Grant>& granted);
  void end_now(Hpa line, std::vector<Grant>& granted);
  void settle();
  std::uint32_t& waiters_like(Hpa line) {
    return waiter_counts_[raw(line) / kLineBytes % waiter_counts_.size()];
  }

  WordMap<State> lines_;
  /// A request that nobody waits for is ended along with the next, by when its line's State is in the cache.
  Hpa ended_ = kNoLine;
  std::array<std::uint32_t, 64> waiter_counts_{};  // By the low bits of their lines.
  std::vector<traffic::Range> voided_;
  std::vector<Waiter> waiters_;  // By tag.
};

}  // namespace flitlab::host
