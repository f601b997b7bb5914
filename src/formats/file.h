#pragma once

#include <ios>
#include <string>
#include <string_view>

#include "base/error.h"

namespace flitlab::formats {

Expected<> write_file(const std::string& path, std::string_view text,
                      std::ios::openmode mode = std::ios::trunc);

}  // namespace flitlab::formats
