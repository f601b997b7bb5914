#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fabric/results.h"
#include "formats/traces.h"
#include "formats/verdict/verdict.h"

namespace flitlab::testing {

/// A run, and what it wrote.
struct Captured {
  fabric::Results results;
  formats::Traces traces;  ///< Its ladders, as `train` has them, and what its own checkers saw.
  /// By window, and then by link.
  std::vector<std::vector<std::string>> captures;

  /// Of the last link, in the first window.
  [[nodiscard]] const std::string& text() const { return captures.front().back(); }
};

using Window = std::pair<Instant, Instant>;
Captured capture_run(const std::string& scenario, const std::vector<std::string>& settings = {},
                     const std::vector<Window>& windows = {{Instant{}, kNever}});
/// Of what `flitlab train` simulates.
Captured capture_training(const std::string& scenario, const std::vector<std::string>& settings = {});

/// With its traffic cut short.
std::string example_text(const std::string& name);
std::vector<std::string> example_names();

formats::verdict::Verdict judged(const std::string& text, formats::verdict::Request request = {});
/// "12 io.lcrc: detail" for each.
std::vector<std::string> listed(const formats::verdict::Sample<formats::verdict::Verdict::Finding>& findings);
std::vector<std::string> blind_spots(const formats::verdict::Verdict& verdict);

std::vector<std::string> split_lines(const std::string& text);
std::string join_lines(const std::vector<std::string>& lines);
/// The times of a capture's records that hold `word`.
std::vector<Instant> times_of(const std::string& capture, std::string_view word);

/// How a lab would have it: labelled hex, from behind the channel.
struct LabView {
  bool sets = false;  ///< Of lane 0, three of each run.
  bool flits = true;
  bool times = false;
  std::optional<Direction> only;
};
std::vector<std::string> as_hex(const std::string& capture, const LabView& view);

/// Reads, writes and DMA on one link.
inline constexpr const char* kBusyLink = R"(
host.cpu = {}
device.mem = {}
link.slot = { between = ["cpu", "mem"] }
region.far = { host = "cpu", targets = ["mem"] }
traffic.load = { region = "far", requests = 900, reads = 1, writes = 1, offered = "10GB/s" }
traffic.dma = { protocol = "io", from = "mem", requests = 60, reads = 1, writes = 1, offered = "3GB/s", payload = 256 }
)";

}  // namespace flitlab::testing
