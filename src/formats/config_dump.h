#pragma once

#include <span>
#include <string>

#include "host/io/config_dump.h"

namespace flitlab::formats {

/// As `lspci -D -n -xxxx` prints it, and so as `lspci -F` reads it.
std::string to_text(std::span<const host::ConfigDump> functions);
std::string to_json(std::span<const host::ConfigDump> functions);

}  // namespace flitlab::formats
