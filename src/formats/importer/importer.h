#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

/// Scenarios from other tools' descriptions of a fabric (docs/workloads.md).
namespace flitlab::formats::importer {

struct Imported {
  std::string_view from;           ///< "qemu" or "opencis".
  std::string scenario;            ///< It has passed the checks of a scenario, and has the notes as comments.
  std::vector<std::string> notes;  ///< Sentences: what was left out or changed.
};

/// `text` is a QEMU command line or an OpenCIS file. Nothing that it names is run or opened.
Expected<Imported> import_text(std::string_view text, const std::string& file);
/// Standard input for "" or "-".
Expected<Imported> import_file(const std::string& path);

}  // namespace flitlab::formats::importer
