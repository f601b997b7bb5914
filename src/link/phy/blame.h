#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "link/phy/witness.h"

namespace flitlab::phy {

/// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& words);

/// Gathers every party that withholds one thing, since mending only the first would change nothing.
class Blame {
 public:
  struct Verb {
    std::string_view of_one;
    std::string_view of_many;
  };
  static constexpr Verb kIs{"is", "are"};
  static constexpr Verb kHas{"has", "have"};
  static constexpr Verb kDoes{"does", "do"};

  explicit Blame(const Witness& link) : link_{link} {}

  /// "cpu and mem0 do not support Flit Mode", for the ends of which it is true.
  Blame& ends(const std::function<bool(const Witness::End&)>& guilty, Verb verb, std::string_view rest);
  Blame& retimers(const std::function<bool(const RetimerConfig&)>& guilty, Verb verb, std::string_view rest);
  Blame& add(Cause clause);

  /// The clauses, parted by semicolons. None if nobody is to blame.
  [[nodiscard]] Cause cause() const;

 private:
  const Witness& link_;
  std::vector<std::string> clauses_;
};

}  // namespace flitlab::phy
