#include <fmt/core.h>

#include <algorithm>

#include "measure.h"

namespace flitlab::bench {
namespace {

double peak(const char* name, const std::vector<std::string>& settings) {
  const double mib = measure_run("pooling.toml", settings).peak_mib;
  fmt::print("  {:<34}{:>10.1f}\n", name, mib);
  return mib;
}

}  // namespace

bool memory() {
  constexpr double kMostGrowth = 1.1;
  fmt::print("Peak memory of examples/pooling.toml, in MiB\n");
  // A million requests write nearly every line of the footprint, so more must cost nothing.
  const double usual = peak("1 million requests", {});
  const double longer = peak("10 million requests", {"traffic.load.requests=1e7"});
  const double larger = peak("1 million, devices of 1 TiB", {"device.mem.capacity=1TiB"});
  const double reading =
      peak("1 million reads over all 4 TiB",
           {"device.mem.capacity=1TiB", "traffic.load.footprint=4TiB", "traffic.load.writes=0"});
  const bool met = std::max({longer, larger, reading}) <= kMostGrowth * usual;
  fmt::print("  Target, none above {} times the first: {}\n", kMostGrowth, verdict(met));
  return met;
}

}  // namespace flitlab::bench
