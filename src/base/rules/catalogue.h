#pragma once

#include <array>
#include <span>
#include <string_view>

#include "base/rules/arbmux.h"
#include "base/rules/cache.h"
#include "base/rules/cachemem.h"
#include "base/rules/io.h"
#include "base/rules/phy.h"

namespace flitlab::rules {

struct Chapter {
  std::string_view title;
  std::span<const Rule* const> rules;
};

inline constexpr auto kCatalogue = std::to_array<Chapter>({{"Physical layer", kPhyRules},
                                                           {"ARB/MUX", kArbMuxRules},
                                                           {"CXL.io", kIoRules},
                                                           {"CXL.cache and CXL.mem", kCacheMemRules},
                                                           {"Coherence", kCoherenceRules}});

}  // namespace flitlab::rules
