#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "fabric/description.h"

namespace flitlab::formats {

/// Reads and checks a scenario file. Each of `settings` is a PATH=VALUE of `--set`, and a later one wins.
/// An error may quote the input, so it goes through printable() on its way to a terminal.
Expected<fabric::Description> load_scenario(const std::string& path,
                                            std::span<const std::string> settings = {});

/// The same for text in memory, which errors call `file`.
Expected<fabric::Description> parse_scenario(std::string_view text, const std::string& file,
                                             std::span<const std::string> settings = {});

/// The text of docs/scenario.md.
std::string scenario_reference();
std::string scenario_reference_json();

}  // namespace flitlab::formats
