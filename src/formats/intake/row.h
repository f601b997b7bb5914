#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"
#include "formats/intake/unit.h"

// The first half of reading: from text to rows of bytes. It knows nothing of what the bytes mean.

namespace flitlab::formats::intake {

using ByteView = std::span<const std::uint8_t>;

/// The bytes of a line, a memory word or a sample, from left to right as they are written.
struct Row : Origin {
  Bytes bytes;
  Bytes unknown;  ///< Empty, or as long as `bytes`.
  std::vector<std::uint32_t> word_ends;
  bool last = false;  ///< A packet ends with this row, which may have no bytes.

  void clear() {
    bytes.clear();
    unknown.clear();
    word_ends.clear();
  }
  void end_word() {
    word_ends.push_back(static_cast<std::uint32_t>(bytes.size()));
    if (!unknown.empty()) unknown.resize(bytes.size());
  }
  /// From the order in which the bytes are written to that in which they were sent.
  void reorder(ByteOrder order);
};

class RowSink {
 public:
  RowSink() = default;
  RowSink(const RowSink&) = delete;
  RowSink(RowSink&&) = delete;
  RowSink& operator=(const RowSink&) = delete;
  RowSink& operator=(RowSink&&) = delete;
  virtual ~RowSink() = default;

  /// May change the row.
  virtual void add(Row& row) = 0;
  /// The next row does not follow on from the last.
  virtual void gap() = 0;
  virtual void reject(const BadLine& bad) = 0;
  virtual void note(std::string sentence) = 0;
  [[nodiscard]] virtual bool done() const = 0;

  /// Rejects a line. If it looks like damaged data rather than prose, it leaves a gap too.
  void reject_text(std::uint64_t line, std::string_view cause, std::string_view text);
};

void parse_hex(Lines& lines, const Options& options, RowSink& sink);
void parse_dump(Lines& lines, RowSink& sink);
void parse_readmem(Lines& lines, unsigned radix, const Options& options, RowSink& sink);
/// Fails on the header, before any row.
Expected<> parse_analyser(Lines& lines, Format format, const Options& options, RowSink& sink);

bool looks_like_dump(std::span<const std::string_view> head);

}  // namespace flitlab::formats::intake
