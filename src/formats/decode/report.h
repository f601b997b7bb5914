#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "formats/decode/record.h"
#include "formats/decode/tally.h"

namespace flitlab::formats::decode {

/// Writes records as they come, as text or as one JSON document, in constant memory.
class Report {
 public:
  struct Style {
    bool json = false;
    bool summary = false;  ///< Counts only.
  };
  using Write = std::function<Expected<>(std::string_view)>;

  Report(Style style, Write write);

  /// An empty record, good until the next call.
  Record& open(const intake::Origin& origin) {
    record_.reset(origin);
    return record_;
  }
  void add(const Record& record);
  /// For what no record stands for, such as the end of the input. Its problems become notes.
  void add_aside(const Record& aside);
  /// A line that could not be read is a bad record.
  void add_unreadable(std::uint64_t line, std::string_view cause);
  void note(std::string sentence);
  /// The document has a list of messages even if there are none.
  void promise_messages() { lists_messages_ = true; }
  [[nodiscard]] Expected<> finish();

  [[nodiscard]] bool failed() const { return failure_.has_value(); }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  struct Unreadable {
    std::uint64_t lines = 0;
    std::uint64_t first = 0;
    std::string cause;  ///< Of the first.
  };
  [[nodiscard]] const Unreadable& unreadable() const { return unreadable_; }

 private:
  void add_text(const Record& record);
  void add_messages(const Record& record);
  void end_repeats();
  void spill_messages();
  void finish_json();
  void flush();

  Style style_;
  Write write_;
  Record record_;
  Tally tally_;
  Unreadable unreadable_;
  std::vector<std::string> notes_;
  std::string out_;
  std::optional<Error> failure_;

  // In JSON the messages follow all the records, so they wait, and in a temporary file once they are many.
  bool lists_messages_ = false;
  std::uint64_t listed_ = 0;
  std::string messages_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spill_{nullptr, &std::fclose};

  // In text a run of equal records is shown once.
  std::string last_text_;
  intake::Origin last_origin_;
  std::uint64_t repeats_ = 0;
};

}  // namespace flitlab::formats::decode
