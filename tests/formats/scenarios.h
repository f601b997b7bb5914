#pragma once

#include <string>
#include <vector>

#include "formats/scenario.h"

namespace flitlab::testing {

/// Tests append to this, from line 15 on.
inline constexpr const char* kPool = R"([host.cpu]
[switch.sw]
[device.mem]
count = 4
[link.up]
between = ["cpu", "sw:0"]
[link.down]
between = ["sw:1", "mem"]
[region.pool]
host = "cpu"
targets = ["mem"]
[traffic.load]
region = "pool"

)";

inline Expected<fabric::Description> parse(const std::string& text,
                                           const std::vector<std::string>& settings = {}) {
  return formats::parse_scenario(text, "s.toml", settings);
}

/// "where: cause", or "accepted".
inline std::string refusal(const Expected<fabric::Description>& result) {
  return result ? "accepted" : result.error().where + ": " + result.error().cause;
}

}  // namespace flitlab::testing
