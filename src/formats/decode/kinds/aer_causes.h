#pragma once

#include <string>
#include <string_view>

namespace flitlab::formats::decode {

// An error is numbered as regs::aer::Cause has it.

/// "Unsupported Request". Empty for a bit that has no name here.
std::string_view aer_name(unsigned cause);
/// What it usually comes from, or nothing.
std::string_view aer_meaning(unsigned cause);
/// Its name, or else its bit.
std::string aer_title(unsigned cause);

}  // namespace flitlab::formats::decode
