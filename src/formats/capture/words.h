#pragma once

#include <array>
#include <string_view>

#include "check/mode.h"

/// The words of a capture, for its writer and its parser.
namespace flitlab::formats::capture::words {

/// By Record::Probe, and then by Direction.
inline constexpr auto kWays = std::to_array<std::string_view>({"down", "up", "down-rx", "up-rx"});
/// By Signal::Kind, and then the two flits.
inline constexpr auto kContents =
    std::to_array<std::string_view>({"idle", "sets", "data", "beacon", "flit68", "flit256"});
inline constexpr auto kRates = std::to_array<std::string_view>({"2.5", "5", "8", "16", "32", "64"});
inline constexpr auto kUnits = std::to_array<std::string_view>({"symbols", "68b", "256b"});
inline constexpr auto kNames = std::to_array<std::string_view>({"link", "dsp", "usp"});
inline constexpr auto kExcuses = std::to_array<std::string_view>({"injected", "declared"});
inline constexpr auto kExcusedWays = std::to_array<std::string_view>({"down", "up", "both"});

struct Feature {
  std::string_view word;
  bool check::Mode::* flag;
};
inline constexpr auto kFeatures = std::to_array<Feature>({{"cache", &check::Mode::cache},
                                                          {"mem", &check::Mode::mem},
                                                          {"mld", &check::Mode::mld},
                                                          {"io-throttle", &check::Mode::io_throttle}});

}  // namespace flitlab::formats::capture::words
