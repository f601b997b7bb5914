#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::formats::intake {

/// A text file a line at a time, in constant memory. A line ends with LF, CRLF or CR; a UTF-8 BOM is dropped.
class Lines {
 public:
  /// How much head() shows.
  static constexpr std::size_t kHeadBytes = std::size_t{1} << 18U;
  /// A longer line comes in pieces, which share its number.
  static constexpr std::size_t kMaxLineBytes = std::size_t{1} << 22U;

  /// Gives how much it wrote, and 0 at the end.
  using Read = std::function<Expected<std::size_t>(std::span<char>)>;

  Lines(Read read, std::string name, std::size_t room = kHeadBytes + 1);
  /// Standard input for "" or "-". Refuses a file that is not text.
  static Expected<Lines> open(const std::string& path);
  static Lines of(std::string text, std::string name = "input");

  /// Without its ending, and good until the next call. None at the end, or when reading fails.
  std::optional<std::string_view> next();
  /// The start of the file, to tell its format by. Good until the first next().
  [[nodiscard]] std::string_view head() const;
  /// Whether head() is all of it.
  [[nodiscard]] bool short_file() const { return drained_ && end_ <= kHeadBytes; }

  /// Of the line last given, from 1.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// Whether the line last given goes on in the next.
  [[nodiscard]] bool cut() const { return cut_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// "flits.hex:12".
  [[nodiscard]] std::string where(std::uint64_t line) const;
  /// Once next() has given none: whether that was the end of the file.
  [[nodiscard]] Expected<> status() const;

 private:
  void fill();

  Read read_;
  std::string name_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t number_ = 0;
  bool cut_ = false;
  bool drained_ = false;
  char ending_ = '\n';
  std::optional<Error> error_;
};

}  // namespace flitlab::formats::intake
