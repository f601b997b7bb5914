#pragma once

#include <string>

#include "fabric/results.h"

namespace flitlab::formats {

/// One JSON document of format 1, in ASCII (docs/commands.md).
std::string to_json(const fabric::Results& results);

/// A report for people. It is safe to print, whatever the names.
std::string to_text(const fabric::Results& results);

}  // namespace flitlab::formats
