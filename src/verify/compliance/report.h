#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "verify/compliance/suite.h"

namespace flitlab::compliance {

inline constexpr std::string_view kNotice =
    "These tests run on flitlab's own model. This is not certification.";

std::size_t count(std::span<const Verdict> verdicts, Trial::Result result);

std::string to_text(std::span<const Verdict> verdicts, std::string_view notice = kNotice);
std::string to_json(std::span<const Verdict> verdicts);
std::string to_junit(std::span<const Verdict> verdicts, std::string_view notice = kNotice);

}  // namespace flitlab::compliance
