#pragma once

#include <string_view>

namespace flitlab {

/// An entry of the rule catalogue, which `base/rules/` holds in one file for each layer.
struct Rule {
  std::string_view id;      ///< "cachemem.credit-overrun". Users' scripts match on it, so it never changes.
  std::string_view clause;  ///< "CXL 2.0 §4.2.2".
  std::string_view text;    ///< What must hold, in one sentence.
};

}  // namespace flitlab
