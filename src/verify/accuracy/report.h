#pragma once

#include <string>

#include "verify/accuracy/figure.h"

namespace flitlab::accuracy {

/// Takes a few seconds.
Sections measure_all();

std::string to_text(const Sections& sections);
std::string to_json(const Sections& sections);

}  // namespace flitlab::accuracy
