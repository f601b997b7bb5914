#include <fmt/format.h>

#include <algorithm>

#include "formats/scenario.h"
#include "measure.h"

namespace flitlab::bench {

bool speed() {
  constexpr int kRepeats = 7;
  constexpr double kTarget = 0.7;
  const std::uint64_t requests =
      formats::load_scenario(example_path("pooling.toml")).value().traffic.at(0).config.requests;

  // In turns, so that whatever else the machine does slows both alike.
  std::vector<double> ours;
  std::vector<double> baseline;
  std::vector<double> ratios;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const auto rate = [&](Cost cost) { return static_cast<double>(requests) / cost.cpu_seconds; };
    ours.push_back(rate(measure_run("pooling.toml")));
    baseline.push_back(
        rate(measure({FLITLAB_BASELINE, /*devices*/ "4", fmt::to_string(requests), /*outstanding*/ "32"})));
    ratios.push_back(ours.back() / baseline.back());
  }

  fmt::print("Requests per CPU-second, of the whole process: median of {} (least to most)\n", kRepeats);
  const auto print = [](const char* name, const std::vector<double>& values, int decimals) {
    fmt::print("  {0:<34}{1:>10.{4}f}  ({2:.{4}f} to {3:.{4}f})\n", name, median(values),
               std::ranges::min(values), std::ranges::max(values), decimals);
  };
  print("flitlab run examples/pooling.toml", ours, 0);
  print("SystemC TLM baseline", baseline, 0);
  print("ratio", ratios, 2);
  const bool met = median(ratios) >= kTarget;
  fmt::print("  Target, a ratio of at least {}: {}\n", kTarget, verdict(met));
  return met;
}

}  // namespace flitlab::bench
