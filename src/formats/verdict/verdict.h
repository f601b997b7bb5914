#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "check/blind_spots.h"
#include "check/findings.h"
#include "check/mode.h"
#include "fabric/ladder.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"
#include "link/phy/config.h"

/// Holds a capture to the checker's rules, and tells how its link trained (docs/captures.md).
namespace flitlab::formats::verdict {

/// How a link stands where its capture ends. What the capture does not show is unset.
struct Outcome {
  std::optional<bool> up;
  std::optional<phy::Mode> mode;
  std::optional<phy::FlitFormat> flit;
  std::optional<phy::Rate> rate;
  std::optional<unsigned> width;
  std::optional<bool> sync_header_bypass;
  std::vector<std::string> why;  ///< As `train` has them.
};

/// The first of however many there are.
template <typename Item>
struct Sample {
  static constexpr std::size_t kMost = 1000;

  void add(Item item) {
    if (++count <= kMost) items.push_back(std::move(item));
  }

  std::vector<Item> items;
  std::uint64_t count = 0;
};

struct Verdict {
  struct Finding {
    const Rule* rule = nullptr;
    std::string file;
    std::uint64_t line = 0;
    std::optional<Instant> at;
    Direction way{};
    std::string sender;
    std::string detail;
  };

  std::string link;
  Outcome outcome;
  std::optional<fabric::Ladder> ladder;
  check::Tally tally;
  check::Unanswered unanswered;
  Sample<Finding> violations;
  Sample<Finding> doubts;
  Sample<Error> bad_lines;
  std::vector<check::Concession> concessions;
  std::vector<std::string> notes;

  [[nodiscard]] bool ok() const { return violations.count == 0 && bad_lines.count == 0; }
};

struct Request {
  intake::Options input;
  std::optional<check::Mode> mode;  ///< For flits whose training the capture lacks.
  bool from_reset = false;          ///< Those begin with the link's first.
  bool ladder = false;
};

/// One file, or one for each direction, down first. Memory does not grow with their length.
Expected<Verdict> judge(std::vector<intake::Lines> files, const Request& request);

/// Safe to print. The bad lines are left to the caller.
std::string to_text(const Verdict& verdict);
std::string to_json(const Verdict& verdict);

/// The rule, its clause, and who broke it how.
std::string sentence(const Verdict::Finding& finding);
/// The ids of the rules that were not judged for that reason, and for no earlier one of the verdict's.
std::vector<std::string_view> unjudged_rules(const Verdict& verdict, const check::Concession& concession);

}  // namespace flitlab::formats::verdict
