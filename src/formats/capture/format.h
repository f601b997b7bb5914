#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/error.h"
#include "base/time.h"
#include "check/findings.h"
#include "check/mode.h"
#include "check/record.h"

/// Our own capture of one link, both ways: text, one entry a line (docs/captures.md).
namespace flitlab::formats::capture {

inline constexpr std::string_view kMagic = "flitlab-capture";
inline constexpr unsigned kVersion = 1;
inline constexpr std::string_view kReadmemhMagic = "// flitlab $readmemh";

/// A blank line or a comment.
struct Remark {};
/// The first line. Only kVersion is ever parsed.
struct Heading {};
struct Name {
  enum class Of : std::uint8_t { kLink, kDsp, kUsp };
  Of of{};
  std::string text;
};
/// For check::Options.
struct Reaction {
  Duration time{};
};
struct TaggedWriteback {};
/// What was sent before the next record is missing.
struct Gap {};
/// The capture is whole, and its last signals lasted until `at`.
struct End {
  Instant at;
};

/// A Mode comes before the flits that it holds for.
using Entry = std::variant<Remark, Heading, Name, Reaction, TaggedWriteback, Gap, End, check::Mode,
                           check::Excuse, check::Record>;

/// Whether a file that begins so is one, of any version, or lines that were cut from one.
bool is_capture(std::string_view head);
/// The direction that a `$readmemh` file of ours names in its first lines. None for any other file.
std::optional<Direction> way_of_readmemh(std::string_view head);

/// An error has no `where`, and its cause is safe to print.
Expected<Entry> parse(std::string_view line);
/// With its newline.
void append(std::string& text, const Entry& entry);
void append(std::string& text, const check::Record& record);
/// In nanoseconds, exactly, and without trailing zeros.
void append_time(std::string& text, Duration time);
/// Two digits a byte.
void append_hex(std::string& text, std::span<const std::uint8_t> bytes);

/// "cxl 68b mem", as a `mode` line has it.
std::string to_string(const check::Mode& mode);
/// Takes commas for spaces too.
Expected<check::Mode> parse_mode(std::string_view words);

}  // namespace flitlab::formats::capture
