#include <fmt/format.h>
#include <fmt/os.h>

#include <filesystem>

#include "measure.h"

namespace flitlab::bench {
namespace {

constexpr int kHosts = 16;
constexpr int kLeaves = 8;  // Switches below each host's first, and devices on each of those.

void write_forest(const std::string& path) {
  auto file = fmt::output_file(path);
  for (int host = 0; host < kHosts; ++host) {
    std::vector<std::string> targets;
    file.print("[host.h{0}]\n[switch.s{0}]\n[link.up{0}]\nbetween = ['h{0}', 's{0}:0']\n", host);
    for (int leaf = 0; leaf < kLeaves; ++leaf) {
      file.print(
          "[switch.s{0}-{1}]\n[link.mid{0}-{1}]\nbetween = ['s{0}:{2}', 's{0}-{1}:0']\n"
          "[device.m{0}-{1}-]\ncount = {3}\n[link.down{0}-{1}-]\nbetween = ['s{0}-{1}:1', 'm{0}-{1}-']\n",
          host, leaf, leaf + 1, kLeaves);
      targets.push_back(fmt::format("'m{}-{}-'", host, leaf));
    }
    file.print("[region.r{0}]\nhost = 'h{0}'\ntargets = [{1}]\n", host, fmt::join(targets, ", "));
  }
}

}  // namespace

bool scale() {
  const std::string path = std::filesystem::path{FLITLAB_PROGRAM}.replace_filename("forest.toml");
  write_forest(path);
  const Cost cost = measure({FLITLAB_PROGRAM, "run", path});
  fmt::print("Training and enumerating {} hosts, each with {} switches and {} devices\n", kHosts, 1 + kLeaves,
             kLeaves * kLeaves);
  fmt::print("  {:<34}{:>10.2f}\n  {:<34}{:>10.0f}\n", "CPU-seconds", cost.cpu_seconds, "Peak memory, MiB",
             cost.peak_mib);
  const bool met = cost.cpu_seconds < 10 && cost.peak_mib < 1024;
  fmt::print("  Target, under 10 s and 1 GiB: {}\n", verdict(met));
  return met;
}

}  // namespace flitlab::bench
