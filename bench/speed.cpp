#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "formats/scenario.h"
#include "measure.h"

namespace flitlab::bench {
namespace {

constexpr int kRepeats = 7;

/// Each makes the requests of examples/pooling.toml.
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
bool race(const Contender& ours, const Contender& baseline, double target) {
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
  const bool met = median(ratios) >= target;
  fmt::print("  Target, a ratio of at least {:.2f}: {}\n", target, verdict(met));
  return met;
}

Contender pooling(const char* name, std::vector<std::string> settings = {}) {
  return {name, [settings = std::move(settings)] { return measure_run("pooling.toml", settings); }};
}

Contender pooling_at_64(const char* name, const std::string& flit) {
  return pooling(name,
                 {"link.up.flit=" + flit, "link.down.flit=" + flit, "link.up.rate=64", "link.down.rate=64"});
}

}  // namespace

bool speed() {
  const auto baseline = [] {
    return measure({FLITLAB_BASELINE, /*devices*/ "4", fmt::to_string(requests()), /*outstanding*/ "32"});
  };
  return race(pooling("flitlab run examples/pooling.toml"), {"SystemC TLM baseline", baseline}, 1.5);
}

bool speed_256b() {
  const Contender baseline = pooling("68B flits at 32 GT/s");
  const bool standard = race(pooling_at_64("256B flits at 64 GT/s", "256b"), baseline, 1);
  return race(pooling_at_64("Latency-optimized at 64 GT/s", "256b-lopt"), baseline, 1) && standard;
}

bool speed_of_many() {
  return race(pooling("64 devices, all in use", {"device.mem.count=64"}), pooling("4 devices"), 0.7);
}

bool speed_checked() {
  const auto checked = [] {
    return measure({FLITLAB_PROGRAM, "run", example_path("pooling.toml"), "--check"});
  };
  return race({"With --check", checked}, pooling("Without"), 0.5);
}

bool speed_at_length() {
  constexpr unsigned kTimes = 10;
  const auto tenth_of_longer = [] {
    const Cost cost =
        measure_run("pooling.toml", {fmt::format("traffic.load.requests={}", kTimes * requests())});
    return Cost{.cpu_seconds = cost.cpu_seconds / kTimes};
  };
  return race({"Ten times the requests", tenth_of_longer}, pooling("As it is"), 10.0 / 11);
}

}  // namespace flitlab::bench
