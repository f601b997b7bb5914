#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/link_checker.h"
#include "formats/verdict/narrator.h"
#include "formats/verdict/verdict.h"

namespace flitlab::formats::verdict {

/// Passes a capture's records to a checker and a narrator, and gathers what they find.
class Hearing {
 public:
  /// What is known before the first record.
  struct Setting {
    std::string link = "link";
    check::Both<std::string> ports{{"the Downstream Port", "the Upstream Port"}};
    check::Both<std::string> files;
    check::Options options;
    std::vector<check::BlindSpot> blind_spots;
  };

  /// `request` and `verdict` must outlive it.
  Hearing(Setting setting, const Request& request, Verdict& verdict);
  Hearing(const Hearing&) = delete;
  Hearing(Hearing&&) = delete;
  Hearing& operator=(const Hearing&) = delete;
  Hearing& operator=(Hearing&&) = delete;
  ~Hearing() = default;

  void handle(const check::Record& record);
  /// Without an end, the records end with the last.
  void finish(std::optional<Instant> end);

  [[nodiscard]] check::LinkChecker& checker() { return checker_; }
  [[nodiscard]] Narrator& narrator() { return narrator_; }

 private:
  [[nodiscard]] bool lacks(check::BlindSpot spot) const;
  [[nodiscard]] LinkStory story() const;
  [[nodiscard]] check::Options options();
  void assume_mode(const check::Record& record);
  void report(Sample<Verdict::Finding>& list, const check::Violation& violation);

  Setting setting_;
  const Request& request_;
  Verdict& verdict_;
  Narrator narrator_;
  check::LinkChecker checker_;
  Instant now_;
  std::uint64_t line_ = 0;
  bool has_assumed_ = false;
};

/// Each reads its files to the end, into `verdict`.
Expected<> hear_ours(intake::Lines& file, const Request& request, Verdict& verdict);
Expected<> hear_others(std::vector<intake::Lines>& files, const Request& request, Verdict& verdict);

}  // namespace flitlab::formats::verdict
