#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "verify/coverage/bins.h"

namespace flitlab::coverage {

/// How many runs have hit each bin, over any number of invocations.
class Ledger {
 public:
  /// Of reachable bins.
  struct Score {
    std::string_view group;
    std::size_t hit = 0;
    std::size_t total = 0;
    std::size_t unreachable = 0;

    [[nodiscard]] double percent() const {
      return total == 0 ? 100 : 100 * static_cast<double>(hit) / static_cast<double>(total);
    }
  };

  Ledger();

  /// A name that is no bin is left out.
  void add_run(const Hits& hits);
  /// Adds what to_file() wrote. Errors call the text `file`, and leave the ledger as it was.
  Expected<> merge(std::string_view text, const std::string& file);
  [[nodiscard]] std::string to_file() const;

  [[nodiscard]] const Bins& bins() const { return bins_; }
  [[nodiscard]] std::uint64_t runs() const { return runs_; }
  [[nodiscard]] std::uint64_t runs_of(const Bin& bin) const { return counts_.at(bin.name); }
  [[nodiscard]] bool is_hole(const Bin& bin) const { return bin.unreachable.empty() && runs_of(bin) == 0; }
  [[nodiscard]] std::vector<Score> groups() const;
  [[nodiscard]] Score score() const;

 private:
  Bins bins_;
  std::map<std::string, std::uint64_t, std::less<>> counts_;
  std::uint64_t runs_ = 0;
};

}  // namespace flitlab::coverage
