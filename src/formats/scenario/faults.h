#pragma once

#include <string>

#include "formats/scenario/draft.h"

namespace flitlab::formats::scenario {

Keys<Draft::Fault> fault_keys();

/// A Markdown table of the kinds, with the keys that each takes.
std::string fault_kinds_reference();

}  // namespace flitlab::formats::scenario
