#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "verify/compliance/suite.h"

namespace flitlab::compliance {

std::size_t count(std::span<const Verdict> verdicts, Trial::Result result);

std::string to_text(std::span<const Verdict> verdicts);
std::string to_json(std::span<const Verdict> verdicts);
std::string to_junit(std::span<const Verdict> verdicts);

}  // namespace flitlab::compliance
