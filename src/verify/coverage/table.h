#pragma once

#include <string>

#include "verify/coverage/ledger.h"

namespace flitlab::coverage {

/// Rounded down, so that 100% means all.
std::string percent_of(const Ledger::Score& score);
/// A row for each group, and one for all.
std::string groups_text(const Ledger& ledger);

}  // namespace flitlab::coverage
