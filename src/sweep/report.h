#pragma once

#include <string>

#include "sweep/sheet.h"

namespace flitlab::sweep {

// A random sweep's text and JSON list only the seeds that failed.

std::string to_text(const Store& store, const Sheet& sheet);
std::string to_json(const Store& store, const Sheet& sheet);
/// RFC 4180. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string to_csv(const Plan& plan, const Sheet& sheet);

/// Every point has ended, and is ok.
bool is_ok(const Plan& plan, const Sheet& sheet);

}  // namespace flitlab::sweep
