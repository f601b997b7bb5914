#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "formats/scenario.h"
#include "measure.h"

namespace flitlab::bench {
namespace {

constexpr int kRepeats = 7;
constexpr double kTarget = 0.7;

struct Contender {
  const char* name;
  std::function<Cost()> run;
};

std::uint64_t requests() {
  return formats::load_scenario(example_path("pooling.toml")).value().traffic.at(0).config.requests;
}

void print(const char* name, const std::vector<double>& values, int decimals) {
  fmt::print("  {0:<34}{1:>10.{4}f}  ({2:.{4}f} to {3:.{4}f})\n", name, median(values),
             std::ranges::min(values), std::ranges::max(values), decimals);
}

/// They run in turns, so that whatever else the machine does slows both alike.
bool race(const Contender& ours, const Contender& baseline) {
  const auto count = static_cast<double>(requests());
  std::vector<double> our_rates;
  std::vector<double> baseline_rates;
  std::vector<double> ratios;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    our_rates.push_back(count / ours.run().cpu_seconds);
    baseline_rates.push_back(count / baseline.run().cpu_seconds);
    ratios.push_back(our_rates.back() / baseline_rates.back());
  }
  fmt::print("Requests per CPU-second, of the whole process: median of {} (least to most)\n", kRepeats);
  print(ours.name, our_rates, 0);
  print(baseline.name, baseline_rates, 0);
  print("ratio", ratios, 2);
  const bool met = median(ratios) >= kTarget;
  fmt::print("  Target, a ratio of at least {}: {}\n", kTarget, verdict(met));
  return met;
}

Cost pooling() { return measure_run("pooling.toml"); }

Cost pooling_at_64(const std::string& flit) {
  return measure_run("pooling.toml", {"link.up.flit=" + flit, "link.down.flit=" + flit, "link.up.rate=64",
                                      "link.down.rate=64"});
}

}  // namespace

bool speed() {
  return race({"flitlab run examples/pooling.toml", pooling},
              {"SystemC TLM baseline", [] {
                 return measure(
                     {FLITLAB_BASELINE, /*devices*/ "4", fmt::to_string(requests()), /*outstanding*/ "32"});
               }});
}

bool speed_256b() {
  const Contender baseline{"68B flits at 32 GT/s", pooling};
  const bool standard = race({"256B flits at 64 GT/s", [] { return pooling_at_64("256b"); }}, baseline);
  return race({"Latency-optimized at 64 GT/s", [] { return pooling_at_64("256b-lopt"); }}, baseline) &&
         standard;
}

}  // namespace flitlab::bench
