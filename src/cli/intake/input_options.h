#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "cli/command.h"
#include "formats/intake/options.h"

namespace flitlab::cli {

/// How to read a capture: what `decode` and `check` share. The file itself is the command's own argument.
struct InputOptions {
  std::string format;
  std::string byte_order;
  std::string direction;
  std::vector<std::string> data;
  std::vector<std::string> valid;
  std::vector<std::string> last;
  std::string radix;
  std::string word_bits;
  std::string flit_bytes;
  bool raw_lanes = false;

  [[nodiscard]] std::vector<Argument> arguments();
  [[nodiscard]] Expected<formats::intake::Options> options(formats::intake::Content content) const;
};

}  // namespace flitlab::cli
