#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/bytes.h"
#include "formats/intake/reader.h"

namespace flitlab::formats::intake {

using Texts = std::vector<std::string>;

/// All that came of reading a file.
struct Outcome {
  Texts units;                ///< In hex, with x for a digit that has unknown bits.
  std::vector<Unit> details;  ///< Without their bytes.
  std::string bad;            ///< "3: cause\n" for each.
  std::string notes;
  std::string error;
  Format format = Format::kHex;
};

Outcome read_text(const std::string& text, const Options& options, const std::string& name = "input");

/// CXL.cachemem flits of random bytes, with their CRCs.
Texts some_flits68(std::size_t count);
Texts some_flits256(std::size_t count, wire::Layout256 layout);

std::string joined(const Texts& parts, std::string_view after_each = "");
/// Hex in pieces of `bytes`. The last is filled up with zeros.
Texts words_of(const std::string& hex, std::size_t bytes);
/// Each with its bytes in the opposite order.
Texts flipped(Texts words);

}  // namespace flitlab::formats::intake
