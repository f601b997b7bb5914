#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/decode/record.h"

namespace flitlab::formats::decode {

/// Counts records, messages and problems by their sort, of which there are only so many.
class Tally {
 public:
  void add(const Record& record);
  void add_messages(const Record& record);

  [[nodiscard]] std::uint64_t records() const { return records_; }
  [[nodiscard]] std::uint64_t bad() const { return bad_; }
  [[nodiscard]] bool has_messages() const { return !messages_.empty(); }

  [[nodiscard]] Node node() const;
  /// The totals, after the tables if `in_full`.
  [[nodiscard]] std::string text(bool in_full) const;

 private:
  struct Count {
    std::string_view group;
    std::string_view kind;
    std::uint64_t times = 0;

    [[nodiscard]] std::string name() const;
  };
  struct Sort {
    Problem first;
    std::uint64_t line = 0;
    std::uint64_t times = 0;
  };

  static void count(std::vector<Count>& counts, const Record& record);

  std::uint64_t records_ = 0;
  std::uint64_t bad_ = 0;
  std::vector<Count> kinds_;
  std::vector<Count> messages_;
  std::vector<Sort> problems_;
};

}  // namespace flitlab::formats::decode
