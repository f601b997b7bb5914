#pragma once

#include <optional>
#include <span>

#include "formats/decode/record.h"
#include "wire/unpack256.h"

namespace flitlab::formats::decode {

/// Turns the 256B CXL.cachemem flits that a receiver accepts into messages, each once its last slot has come.
class CacheMem256 {
 public:
  explicit CacheMem256(Direction way) : way_{way} {}

  /// False until it is known how many data slots are owed.
  [[nodiscard]] bool footed() const { return unpacker_.has_value(); }
  void find_footing(wire::Layout256 layout, std::span<const wire::Flit256> flits, Record& record);
  void lose(Record& record);
  /// Only when footed().
  void take(const wire::Flit256& flit, wire::Layout256 layout, Record& record);

 private:
  void take_credits(std::uint16_t field, Record& record) const;
  void take_back_invalidate(Uint128 header, Record& record) const;

  Direction way_;
  std::optional<wire::Unpacker256> unpacker_;
  unsigned unclaimed_ = 0;  // Messages whose headers were not seen.
};

}  // namespace flitlab::formats::decode
