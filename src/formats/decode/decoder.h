#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/ids.h"
#include "formats/decode/record.h"
#include "formats/intake/unit.h"
#include "wire/flit256.h"

namespace flitlab::formats::decode {

/// What the bytes do not say.
struct Context {
  std::optional<Direction> way;
  std::optional<wire::Layout256> layout;
  bool flit_mode = false;
  bool io_only = false;
};

/// Decodes the units of one direction, in their order.
class Decoder {
 public:
  virtual ~Decoder() = default;

  [[nodiscard]] virtual std::unique_ptr<Decoder> clone() const = 0;
  virtual void take(const intake::Unit& unit, Record& record) = 0;
  /// The stream breaks off or ends here. What was unfinished goes into `record`.
  virtual void lose(Record& /*record*/) {}

  /// Whether it can read `unit` only after look_ahead().
  [[nodiscard]] virtual bool wants_ahead(ByteView /*unit*/) const { return false; }
  /// `ahead` is that unit and some that follow it.
  virtual void look_ahead(std::span<const ByteView> /*ahead*/, Record& /*record*/) {}

 protected:
  Decoder() = default;
  Decoder(const Decoder&) = default;
  Decoder(Decoder&&) = default;
  Decoder& operator=(const Decoder&) = default;
  Decoder& operator=(Decoder&&) = default;
};

using MakeDecoder = std::unique_ptr<Decoder> (*)(const Context& context);

}  // namespace flitlab::formats::decode
