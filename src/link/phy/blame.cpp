#include "link/phy/blame.h"

#include <fmt/format.h>

#include <utility>

namespace flitlab::phy {

std::string listed(const std::vector<std::string>& words) {
  if (words.size() == 1) return words.front();
  return fmt::format("{} and {}", fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

Blame& Blame::ends(const std::function<bool(const Witness::End&)>& guilty, Verb verb, std::string_view rest) {
  std::vector<std::string> names;
  for (const Witness::End& end : link_.ends) {
    if (guilty(end)) names.emplace_back(end.name);
  }
  if (names.empty()) return *this;
  return add(fmt::format("{} {} {}", listed(names), names.size() == 1 ? verb.of_one : verb.of_many, rest));
}

Blame& Blame::retimers(const std::function<bool(const RetimerConfig&)>& guilty, Verb verb,
                       std::string_view rest) {
  const std::vector<RetimerConfig>& all = link_.medium.config().retimers;
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (guilty(all[i])) numbers.push_back(std::to_string(i + 1));
  }
  if (numbers.empty()) return *this;
  const bool one = numbers.size() == 1;
  return add(fmt::format("retimer{} {} {} {}", one ? "" : "s", listed(numbers),
                         one ? verb.of_one : verb.of_many, rest));
}

Blame& Blame::add(Cause clause) {
  if (clause) clauses_.push_back(std::move(*clause));
  return *this;
}

Cause Blame::cause() const {
  if (clauses_.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(clauses_, "; "));
}

}  // namespace flitlab::phy
