#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/description.h"
#include "formats/scenario/document.h"

// The stages of load_scenario(), for a caller that adds to a scenario while it runs.

namespace flitlab::formats::scenario {

Expected<std::string> read_file(const std::string& path);
/// With the settings applied.
Expected<Node> read_document(std::string_view text, const std::string& file,
                             std::span<const std::string> settings);
Expected<fabric::Description> resolve(const Node& document);
/// The paths that resolve() would open. None is opened.
std::vector<std::string> named_files(const Node& document);

}  // namespace flitlab::formats::scenario
