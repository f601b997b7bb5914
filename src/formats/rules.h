#pragma once

#include <string>

namespace flitlab::formats {

/// The text of docs/rules.md.
std::string rule_reference();
std::string rule_reference_json();

}  // namespace flitlab::formats
