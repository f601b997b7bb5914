#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "formats/intake/reader.h"
#include "measure.h"

namespace flitlab::bench {
namespace {

namespace intake = formats::intake;

/// Is removed however the case ends.
class Folder {
 public:
  Folder() : path_{std::filesystem::temp_directory_path() / "flitlab-bench-XXXXXX"} {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"this cannot be made: " + path_};
  }
  Folder(const Folder&) = delete;
  Folder(Folder&&) = delete;
  Folder& operator=(const Folder&) = delete;
  Folder& operator=(Folder&&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class HexWriter final : public intake::Sink {
 public:
  void take(const intake::Unit& unit) override { text += fmt::format("{:02x}\n", fmt::join(unit.bytes, "")); }
  void reject(const intake::BadLine& bad) override { throw std::runtime_error{std::string{bad.cause}}; }

  std::string text;
};

/// What the host sent in a short run of reads and writes, a flit a line.
std::string flits_of_a_run(const std::string& folder) {
  measure({FLITLAB_PROGRAM, "run", example_path("direct.toml"), "--set", "traffic.load.requests=10000",
           "--set", "traffic.load.writes=1", "--out", folder, "--only", "capture"});
  HexWriter writer;
  const auto read = intake::Lines::open(folder + "/slot.capture").and_then([&writer](intake::Lines lines) {
    return intake::read(lines, {.content = intake::Content::kFlits68, .way = Direction::kDown}, writer);
  });
  if (!read || writer.text.empty()) throw std::runtime_error{"the run left no capture of flits"};
  return writer.text;
}

struct Decoded {
  double megabytes_per_second = 0;
  double peak_mib = 0;
};

Decoded decode_repeated(const std::string& path, const std::string& flits, std::size_t least) {
  std::ofstream file{path};
  std::size_t size = 0;
  for (; size < least; size += flits.size()) file << flits;
  if (!file.flush()) throw std::runtime_error{"this cannot be written: " + path};
  const Cost cost = measure({FLITLAB_PROGRAM, "decode", "flit68", "--direction", "down", "--summary", path});
  const double megabytes = static_cast<double>(size) / 1e6;
  fmt::print("  {:>8.0f} MB{:>10.0f} MB/s{:>10.1f} MiB at the peak\n", megabytes,
             megabytes / cost.cpu_seconds, cost.peak_mib);
  return {megabytes / cost.cpu_seconds, cost.peak_mib};
}

}  // namespace

bool decode() {
  constexpr double kLeastSpeed = 100;
  constexpr double kMostGrowth = 1.1;
  const Folder folder;
  const std::string flits = flits_of_a_run(folder.path());
  fmt::print("decode flit68 --summary, on the hex of a host's reads and writes\n");
  const Decoded small = decode_repeated(folder.path() + "/flits.hex", flits, 50'000'000);
  const Decoded large = decode_repeated(folder.path() + "/flits.hex", flits, 1'000'000'000);
  const bool met =
      large.megabytes_per_second >= kLeastSpeed && large.peak_mib <= kMostGrowth * small.peak_mib;
  fmt::print("  Target, {} MB/s and at most {} times the first's memory: {}\n", kLeastSpeed, kMostGrowth,
             verdict(met));
  return met;
}

}  // namespace flitlab::bench
