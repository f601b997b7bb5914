// usage: flitlab_bench [CASE...]. Exits with 1 if a target is missed, and 2 if a case cannot be run.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "measure.h"

namespace flitlab::bench {
namespace {

struct Case {
  std::string_view name;
  bool (*run)();
};

constexpr auto kCases = std::to_array<Case>({{"speed", speed},
                                             {"256b", speed_256b},
                                             {"devices", speed_of_many},
                                             {"length", speed_at_length},
                                             {"checker", speed_checked},
                                             {"scale", scale},
                                             {"memory", memory},
                                             {"training", training},
                                             {"decode", decode}});

int run(std::vector<std::string_view> names) {
  std::vector<std::string_view> all(kCases.size());
  std::ranges::transform(kCases, all.begin(), &Case::name);
  if (names.empty()) names = all;
  bool all_met = true;
  for (const std::string_view name : names) {
    const auto* found = std::ranges::find(kCases, name, &Case::name);
    if (found == kCases.end()) {
      fmt::print(stderr, "There is no case '{}', only {}.\n", name, fmt::join(all, ", "));
      return 2;
    }
    all_met = found->run() && all_met;
    fmt::print("\n");
  }
  return all_met ? 0 : 1;
}

}  // namespace
}  // namespace flitlab::bench

int main(int argc, char** argv) try {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return flitlab::bench::run({std::next(argv), std::next(argv, argc)});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
