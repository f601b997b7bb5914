#include "formats/capture/captured.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/assert.h"
#include "fabric/checkers.h"
#include "fabric/ladder_sources.h"
#include "fabric/simulation.h"
#include "formats/capture/format.h"
#include "formats/capture/writers.h"
#include "formats/scenario.h"
#include "support/scratch.h"

namespace flitlab::testing {
namespace {

/// Replaces a number after `key` that has more digits than `most`.
void cap(std::string& line, std::string_view key, std::string_view most) {
  const std::size_t at = line.find(key);
  if (at == std::string::npos) return;
  const std::size_t first = at + key.size();
  const std::size_t digits = std::min(line.find_first_not_of("0123456789_", first), line.size()) - first;
  if (digits > most.size()) line.replace(first, digits, most);
}

Captured capture_until(fabric::Simulation::Phase last, const std::string& scenario,
                       const std::vector<std::string>& settings, const std::vector<Window>& windows) {
  const fabric::Description description = formats::parse_scenario(scenario, "s.toml", settings).value();
  fabric::Simulation simulation{description, last};
  fabric::LadderRecorder recorder{description};
  record_training(simulation.events(), recorder);
  record_arbmux(simulation.events(), recorder);
  fabric::Checkers checkers{simulation.system()};

  const std::vector<Scratch> folders(windows.size());
  std::deque<formats::Output> outputs;
  std::vector<std::unique_ptr<formats::Writer>> writers;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    outputs.emplace_back(folders[i].path(), "s.toml",
                         formats::Selection{std::vector<bool>(description.links.size(), true),
                                            windows[i].first, windows[i].second});
    writers.push_back(formats::capture::make_captures(simulation.system(), outputs.back()));
  }
  Captured run{.results = simulation.run(), .traces = {.ladders = recorder.ladders()}};
  checkers.finish();
  for (std::size_t link = 0; link < description.links.size(); ++link)
    run.traces.checks.push_back(formats::Traces::Check::of("", checkers.tally(link)));
  for (std::size_t i = 0; i < windows.size(); ++i) {
    writers[i]->finish(run.results, run.traces);
    ensure(outputs[i].flush().has_value(), "a scratch folder can be written");
    std::vector<std::string>& texts = run.captures.emplace_back();
    for (const auto& link : description.links)
      texts.push_back(folders[i].read(formats::file_stem(link.name, 0) + ".capture"));
  }
  return run;
}

}  // namespace

Captured capture_run(const std::string& scenario, const std::vector<std::string>& settings,
                     const std::vector<Window>& windows) {
  return capture_until(fabric::Simulation::Phase::kTraffic, scenario, settings, windows);
}

Captured capture_training(const std::string& scenario, const std::vector<std::string>& settings) {
  return capture_until(fabric::Simulation::Phase::kTraining, scenario, settings, {{Instant{}, kNever}});
}

std::string example_text(const std::string& name) {
  std::ifstream file{FLITLAB_SOURCE_DIR "/examples/" + name};
  std::string text;
  for (std::string line; std::getline(file, line);) {
    cap(line, "requests = ", "300");
    cap(line, "repeat = ", "2");
    text += line + '\n';
  }
  return text;
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  const std::filesystem::path folder{FLITLAB_SOURCE_DIR "/examples"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    const std::string name = entry.path().lexically_relative(folder).string();
    if (entry.path().extension() == ".toml" && formats::parse_scenario(example_text(name), name, {}))
      names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

formats::verdict::Verdict judged(const std::string& text, formats::verdict::Request request) {
  std::vector<formats::intake::Lines> files;
  files.push_back(formats::intake::Lines::of(text));
  request.ladder = true;
  auto verdict = formats::verdict::judge(std::move(files), request);
  if (!verdict) throw std::runtime_error{verdict.error().where + ": " + verdict.error().cause};
  return std::move(*verdict);
}

std::vector<std::string> listed(
    const formats::verdict::Sample<formats::verdict::Verdict::Finding>& findings) {
  std::vector<std::string> lines;
  lines.reserve(findings.items.size());
  for (const auto& finding : findings.items)
    lines.push_back(fmt::format("{} {}: {}", finding.line, finding.rule->id, finding.detail));
  return lines;
}

std::vector<std::string> blind_spots(const formats::verdict::Verdict& verdict) {
  std::vector<std::string> ids;
  ids.reserve(verdict.concessions.size());
  for (const check::Concession& concession : verdict.concessions) ids.emplace_back(concession.id);
  return ids;
}

std::vector<std::string> split_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string join_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::vector<Instant> times_of(const std::string& capture, std::string_view word) {
  std::vector<Instant> times;
  for (const std::string& line : split_lines(capture)) {
    if (line.find(word) == std::string::npos) continue;
    const formats::capture::Entry entry = formats::capture::parse(line).value();
    if (const auto* record = std::get_if<check::Record>(&entry)) times.push_back(record->at);
  }
  return times;
}

std::vector<std::string> as_hex(const std::string& capture, const LabView& view) {
  std::vector<std::string> lines;
  check::Both<std::size_t> last_flit;
  for (const std::string& line : split_lines(capture)) {
    std::string time;
    std::string way;
    std::string kind;
    std::string hex;
    std::istringstream words{line};
    words >> time >> way >> kind >> hex;
    const Direction direction = way.starts_with("down") ? Direction::kDown : Direction::kUp;
    if (view.only.value_or(direction) != direction) continue;
    const std::string label = fmt::format("{}{}: ", view.times ? time + "ns " : "", way);
    if (kind == "sets" && view.sets && !way.ends_with("-rx")) {
      words >> hex >> hex;
      lines.insert(lines.end(), 3, label + hex);
    } else if (kind.starts_with("flit") && view.flits && way.ends_with("-rx")) {
      std::string& sent = lines[last_flit[direction]];
      sent.replace(sent.size() - hex.size(), hex.size(), hex);
    } else if (kind.starts_with("flit") && view.flits) {
      last_flit[direction] = lines.size();
      lines.push_back(label + hex);
    }
  }
  return lines;
}

}  // namespace flitlab::testing
