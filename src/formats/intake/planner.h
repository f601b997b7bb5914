#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "formats/intake/pipeline.h"

namespace flitlab::formats::intake {

/// Tries the ways in which the start of a file could be read, and takes the one that its CRCs bear out. Adds
/// to `notes` whatever it chose that the user did not. The error has no place.
Expected<Plan> make_plan(const Sample& sample, Format format, const Options& options,
                         std::vector<std::string>& notes);

}  // namespace flitlab::formats::intake
