#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "formats/decode/decoder.h"
#include "formats/decode/report.h"
#include "formats/intake/unit.h"

namespace flitlab::formats::decode {

/// Hands each direction's units to a decoder of its own, and the records to the report in the file's order.
class Streams final : public intake::Sink {
 public:
  struct Refusal {
    std::uint64_t line = 0;
    std::string_view cause;
  };

  Streams(MakeDecoder make, const Context& context, Report& report)
      : make_{make}, context_{context}, report_{report} {}

  void take(const intake::Unit& unit) override;
  void reject(const intake::BadLine& bad) override;
  [[nodiscard]] bool done() const override { return refusal_.has_value() || report_.failed(); }
  void finish();

  /// Why a decoder could not go on.
  [[nodiscard]] const std::optional<Refusal>& refusal() const { return refusal_; }

 private:
  /// Enough to hold the round trip of a replay, in both directions.
  static constexpr std::size_t kLookAhead = 1024;

  struct Stream {
    std::unique_ptr<Decoder> decoder;
    /// From the first unknown bit on. It reads such bits as ones, and `decoder` as zeros: only what the two
    /// agree on is known.
    std::unique_ptr<Decoder> twin;
  };
  /// A unit, or a bad line, that waits while a decoder gets to see what follows.
  struct Held {
    intake::Unit unit;
    Bytes bytes;
    Bytes unknown;
    std::optional<std::string> fault;
  };

  Stream& stream_of(const intake::Unit& unit);
  [[nodiscard]] bool must_wait(const intake::Unit& unit);
  void release(bool all);
  void decode(const intake::Unit& unit);
  void prepare(Decoder& decoder, const intake::Unit& unit, Record& record) const;
  void decode_twice(Stream& stream, const intake::Unit& unit, Record& record);

  MakeDecoder make_;
  Context context_;
  Report& report_;
  std::array<Stream, 3> streams_;  // Down, up, and of no stated direction.
  std::deque<Held> held_;
  std::optional<Refusal> refusal_;
};

}  // namespace flitlab::formats::decode
