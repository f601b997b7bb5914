#pragma once

#include <string>

#include "fabric/results.h"
#include "formats/traces.h"

namespace flitlab::formats {

/// One JSON document of format 1, in ASCII (docs/commands.md).
std::string to_json(const fabric::Results& results, const Traces& traces = {});

/// A report for people. It is safe to print, whatever the names.
std::string to_text(const fabric::Results& results, const Traces& traces = {});

}  // namespace flitlab::formats
