#include "formats/intake/lines.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

namespace flitlab::formats::intake {
namespace {

/// A cut falls between two words, if there are two.
std::string_view whole_words(std::string_view line) {
  const std::size_t space = line.find_last_of(" \t,");
  return space != 0 && space < line.size() ? line.substr(0, space + 1) : line;
}

}  // namespace

Lines::Lines(Read read, std::string name, std::size_t room)
    : read_{std::move(read)}, name_{std::move(name)}, buffer_(room) {
  while (!drained_ && end_ < buffer_.size()) fill();
  if (head().starts_with("\xEF\xBB\xBF")) begin_ = 3;
  if (head().find('\n') == std::string_view::npos && head().find('\r') != std::string_view::npos) {
    ending_ = '\r';
  }
}

Expected<Lines> Lines::open(const std::string& path) {
  const bool piped = path.empty() || path == "-";
  const std::string name = piped ? "standard input" : path;
  const auto cause = [] { return std::generic_category().message(errno); };
  // NOLINTNEXTLINE(cppcoreguidelines-owning-memory): the shared_ptr below owns it.
  std::FILE* const opened = piped ? stdin : std::fopen(path.c_str(), "rb");
  if (opened == nullptr) return fail(name, "cannot be read: {}", cause());
  const std::shared_ptr<std::FILE> file{opened, [piped](std::FILE* done) {
                                          // NOLINTNEXTLINE(cppcoreguidelines-owning-memory)
                                          if (!piped) std::fclose(done);
                                        }};
  const auto read = [file, name, cause](std::span<char> room) -> Expected<std::size_t> {
    const std::size_t size = std::fread(room.data(), 1, room.size(), file.get());
    if (std::ferror(file.get()) != 0) return fail(name, "cannot be read: {}", cause());
    return size;
  };
  Lines lines{read, name, kHeadBytes + 1};
  if (lines.error_) return tl::unexpected{*lines.error_};
  if (lines.head().substr(0, 1024).find('\0') != std::string_view::npos) {
    return fail(name, "this is not UTF-8 text; save it as that, or if it is raw bytes, pass it through xxd");
  }
  return lines;
}

Lines Lines::of(std::string text, std::string name) {
  const std::size_t room = std::min(text.size(), kHeadBytes) + 1;
  auto read = [all = std::move(text), at = std::size_t{0}](std::span<char> into) mutable {
    const std::size_t size = all.copy(into.data(), into.size(), at);
    at += size;
    return Expected<std::size_t>{size};
  };
  return {std::move(read), std::move(name), room};
}

void Lines::fill() {
  const auto size = read_(std::span{buffer_}.subspan(end_));
  if (!size) error_ = size.error();
  end_ += size.value_or(0);
  drained_ = size.value_or(0) == 0;
}

std::optional<std::string_view> Lines::next() {
  for (;;) {
    std::string_view line = std::string_view{buffer_.data(), end_}.substr(begin_);
    const std::size_t ending = line.find(ending_);
    const bool ended = ending != std::string_view::npos;
    if (ended || drained_ || line.size() >= kMaxLineBytes) {
      if (line.empty()) return std::nullopt;
      if (!cut_) ++number_;
      cut_ = !ended && !drained_;
      line = line.substr(0, ending);
      if (cut_) line = whole_words(line);
      begin_ += line.size() + (ended ? 1 : 0);
      while (line.ends_with('\r')) line.remove_suffix(1);
      return line;
    }
    if (begin_ != 0) std::ranges::copy(line, buffer_.begin());
    begin_ = 0;
    end_ = line.size();
    if (end_ == buffer_.size()) buffer_.resize(std::min(2 * end_, kMaxLineBytes));
    fill();
  }
}

std::string_view Lines::head() const {
  return std::string_view{buffer_.data(), std::min(end_, kHeadBytes)}.substr(begin_);
}

std::string Lines::where(std::uint64_t line) const { return fmt::format("{}:{}", name_, line); }

Expected<> Lines::status() const {
  if (error_) return tl::unexpected{*error_};
  return {};
}

}  // namespace flitlab::formats::intake
