#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"
#include "formats/intake/unit.h"

namespace flitlab::formats::intake {

struct Summary {
  Format format = Format::kHex;
  std::uint64_t units = 0;
  std::uint64_t bad_lines = 0;
  /// Sentences that the user must be shown, safe to print: what was assumed or skipped, and that another
  /// byte order gives good CRCs.
  std::vector<std::string> notes;
};

/// By the file's name and its start. Plain hex if it looks like nothing else.
Format recognise(const Lines& lines);

/// Reads a capture to its end, in constant memory. Fails if the file as a whole cannot be read as asked,
/// which is known before `sink` is told anything, or if reading breaks off.
Expected<Summary> read(Lines& lines, const Options& options, Sink& sink);

}  // namespace flitlab::formats::intake
