#include "formats/scenario/limits.h"

#include <algorithm>

#include "formats/quantity.h"

namespace flitlab::formats::scenario {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// The length of the TOML string that `text` begins with.
std::size_t string_length(std::string_view text) {
  const char quote = text.front();
  const std::string triple(3, quote);
  const bool multiline = text.starts_with(triple);
  for (std::size_t at = multiline ? 3 : 1; at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size());
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      return at + 1;
    }
  }
  return text.size();
}

/// The offset at which brackets or a dotted key first go too deep. toml++ recurses on both.
std::size_t too_deep_at(std::string_view text) {
  std::size_t brackets = 0;
  std::size_t dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"':
      case '\'': at += string_length(text.substr(at)) - 1; break;
      case '#': at = std::min(text.find('\n', at), text.size()) - 1; break;
      case '[':
      case '{': ++brackets; break;
      case ']':
      case '}': brackets -= std::min<std::size_t>(brackets, 1); break;
      case '.': ++dots; break;
      case '=':
      case ',':
      case '\n': dots = 0; break;
      default: break;
    }
    if (brackets > kMaxNesting || dots >= kMaxNesting) return at;
  }
  return kNone;
}

/// The offset of the first line that is too long.
std::size_t too_long_at(std::string_view text) {
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    if (end - start > kMaxLineBytes) return start;
    start = end + 1;
  }
  return kNone;
}

}  // namespace

Expected<> check_limits(std::string_view text, const std::string& file) {
  const auto line_of = [&](std::size_t offset) {
    return fmt::format("{}:{}", file, std::ranges::count(text.substr(0, offset), '\n') + 1);
  };
  if (text.size() > kMaxFileBytes) {
    return fail(file, "the file is larger than the limit of {}", format_bytes(kMaxFileBytes));
  }
  if (const std::size_t at = too_long_at(text); at != kNone) {
    return fail(line_of(at), "the line is longer than the limit of {}", format_bytes(kMaxLineBytes));
  }
  if (const std::size_t at = too_deep_at(text); at != kNone) {
    return fail(line_of(at), "keys or brackets are nested deeper than the limit of {}", kMaxNesting);
  }
  return {};
}

}  // namespace flitlab::formats::scenario
