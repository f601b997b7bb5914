#pragma once

#include <span>
#include <string>

#include "verify/explore/search.h"

namespace flitlab::explore {

/// "68b, 2 vLSMs".
std::string title(const Setup& setup);
/// Every search was complete, and found nothing.
bool clean(std::span<const Outcome> outcomes);

std::string to_text(std::span<const Outcome> outcomes);
std::string to_json(std::span<const Outcome> outcomes);

}  // namespace flitlab::explore
