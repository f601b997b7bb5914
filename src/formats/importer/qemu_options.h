#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::formats::importer {

/// The argument of one -device, -object or -machine.
struct QemuOption {
  std::string where;
  std::string type;  ///< "cxl-type3".
  std::map<std::string, std::string, std::less<>> properties;

  /// Empty if it is not given.
  [[nodiscard]] std::string get(std::string_view key) const {
    const auto found = properties.find(key);
    return found == properties.end() ? "" : found->second;
  }
};

struct QemuOptions {
  std::vector<QemuOption> devices;
  std::vector<QemuOption> objects;
  std::vector<QemuOption> machines;
  std::vector<std::string> variables;  ///< Words such as $EXTRA, which may stand for more options.
};

/// Splits `text` as a shell would, but expands nothing. It may be quoted as in a mail.
Expected<QemuOptions> read_qemu_options(std::string_view text, const std::string& file);

}  // namespace flitlab::formats::importer
