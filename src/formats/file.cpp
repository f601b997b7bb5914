#include "formats/file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace flitlab::formats {

Expected<> write_file(const std::string& path, std::string_view text, std::ios::openmode mode) {
  std::ofstream file{path, mode};
  file << text;
  file.close();
  if (!file) return fail(path, "cannot be written: {}", std::generic_category().message(errno));
  return {};
}

}  // namespace flitlab::formats
