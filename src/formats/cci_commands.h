#pragma once

#include <string>

namespace flitlab::formats {

/// The text of docs/cci-commands.md.
std::string cci_command_reference();
std::string cci_command_reference_json();

}  // namespace flitlab::formats
