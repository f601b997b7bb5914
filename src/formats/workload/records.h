#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "formats/intake/lines.h"
#include "formats/workload/options.h"

namespace flitlab::formats::workload {

/// One line or structure of a trace.
struct Record {
  struct Touch {
    std::uint64_t address = 0;
    bool write = false;
    std::uint64_t size = 1;
  };
  enum class Oddity : std::uint8_t {
    kNone,
    kNoRecord,    ///< A comment, or other output among Lackey's.
    kTakenAsRead  ///< An operation that is a read only because the format knows no such write.
  };

  std::vector<Touch> touches;
  std::uint64_t instructions = 0;  ///< Since the record before.
  std::uint64_t cycle = 0;
  Oddity oddity = Oddity::kNone;
};

struct Records {
  Format format;
  /// Fills in a record that is empty. False at the end.
  std::function<Expected<bool>(Record&)> next;
};

/// Without a format, the text must fit only formats that agree on what it means.
Expected<Records> text_records(intake::Lines lines, std::optional<Format> format);
Records champsim_records(intake::Lines::Read read, const std::string& name, Format format);

}  // namespace flitlab::formats::workload
