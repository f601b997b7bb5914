#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <iterator>

#include "base/bytes.h"
#include "formats/intake/row.h"

namespace flitlab::formats::intake {

/// Bytes in wire order that have a place in the file.
struct Run {
  Origin origin;
  ByteView bytes;
  ByteView unknown;  ///< Empty, or as long as `bytes`.
};

/// The bytes of a stream that are not yet used, each with its origin.
class Tape {
 public:
  void append(const Run& run) {
    if (run.bytes.empty()) return;
    if (begin_ >= size()) compact();
    marks_.push_back({dropped_ + bytes_.size(), run.origin});
    if (!run.unknown.empty()) {
      unknown_.resize(bytes_.size());
      unknown_.insert(unknown_.end(), run.unknown.begin(), run.unknown.end());
    }
    bytes_.insert(bytes_.end(), run.bytes.begin(), run.bytes.end());
    if (!unknown_.empty()) unknown_.resize(bytes_.size());
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size() - begin_; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] ByteView bytes() const { return ByteView{bytes_}.subspan(begin_); }

  /// Good until the next append(). The tape must not be empty.
  [[nodiscard]] Run front(std::size_t count) const {
    Run run{marks_.front().origin, bytes().first(count)};
    if (!unknown_.empty()) run.unknown = ByteView{unknown_}.subspan(begin_, count);
    if (std::ranges::all_of(run.unknown, [](std::uint8_t mask) { return mask == 0; })) run.unknown = {};
    return run;
  }

  void drop(std::size_t count) {
    begin_ += count;
    while (marks_.size() > 1 && marks_[1].at <= dropped_ + begin_) marks_.pop_front();
    if (empty()) marks_.clear();
  }

 private:
  struct Mark {
    std::size_t at = 0;  // Among all the bytes ever appended.
    Origin origin;
  };

  void compact() {
    const auto used = static_cast<std::ptrdiff_t>(begin_);
    if (empty()) unknown_.clear();
    if (!unknown_.empty()) unknown_.erase(unknown_.begin(), std::next(unknown_.begin(), used));
    bytes_.erase(bytes_.begin(), std::next(bytes_.begin(), used));
    dropped_ += begin_;
    begin_ = 0;
  }

  Bytes bytes_;
  Bytes unknown_;  // Empty, or as long.
  std::deque<Mark> marks_;
  std::size_t begin_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace flitlab::formats::intake
