#pragma once

#include <string_view>

namespace flitlab {

/// A file of any folder of src/ that is named `embedded`, by its path from src/, as in
/// "cli/starter/embedded/starter.toml". The build writes the definition (cmake/embed.cmake).
std::string_view embedded_file(std::string_view path);

}  // namespace flitlab
