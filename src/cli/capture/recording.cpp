#include "cli/capture/recording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <optional>

#include "fabric/checkers.h"
#include "fabric/system.h"
#include "formats/capture/output.h"
#include "formats/capture/writers.h"
#include "formats/quantity.h"
#include "formats/text.h"
#include "formats/views/writers.h"

namespace flitlab::cli {
namespace {

struct OutputKind {
  std::string_view name;
  formats::MakeWriter make;
};

std::vector<OutputKind> output_kinds() {
  return {{"capture", formats::capture::make_captures}, {"readmemh", formats::capture::make_readmemh},
          {"pcap", formats::capture::make_pcap},        {"waveform", formats::views::make_waveform},
          {"timeline", formats::views::make_timeline},  {"report", formats::views::make_report}};
}

/// Which of `known` are `named`. All of them, if none is.
Expected<std::vector<bool>> choose(std::string_view option, const std::vector<std::string>& named,
                                   const std::vector<std::string>& known) {
  std::vector<bool> chosen(known.size(), named.empty());
  for (const std::string& name : named) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      return fail(fmt::format("{} {}", option, name), "there is none of that name; {}",
                  formats::suggestion(name, known));
    }
    chosen[static_cast<std::size_t>(found - known.begin())] = true;
  }
  return chosen;
}

Expected<Instant> parse_instant(std::string_view option, const std::string& text, Instant absent) {
  if (text.empty()) return absent;
  const double time = text == "0" ? 0 : formats::parse_femtoseconds(text).value_or(-1);
  if (time >= 0 && time <= static_cast<double>(kEndOfTime.time_since_epoch().count()))
    return Instant{Duration{std::llround(time)}};
  return fail(fmt::format("{} {}", option, text),
              "expected a time with its unit, as in 12.07ms, of at most an hour");
}

Expected<formats::Selection> select(const Recording::Options& options,
                                    const fabric::Description& description) {
  std::vector<std::string> names;
  names.reserve(description.links.size());
  for (const fabric::Description::Link& link : description.links) names.push_back(link.name);
  const Expected<std::vector<bool>> links = choose("--link", options.links, names);
  if (!links) return tl::unexpected{links.error()};
  const Expected<Instant> from = parse_instant("--from", options.from, Instant{});
  if (!from) return tl::unexpected{from.error()};
  const Expected<Instant> until = parse_instant("--until", options.until, kNever);
  if (!until) return tl::unexpected{until.error()};
  if (*until <= *from) return fail("--until " + options.until, "it must be later than --from");
  return formats::Selection{*links, *from, *until};
}

class Watchers final : public Recording {
 public:
  Watchers(fabric::Simulation& simulation, bool check) : simulation_{simulation} {
    if (check) checkers_.emplace(simulation.system());
  }

  Expected<> open(const Options& options, const std::filesystem::path& scenario) {
    const std::vector<OutputKind> kinds = output_kinds();
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const OutputKind& kind : kinds) names.emplace_back(kind.name);
    const Expected<std::vector<bool>> wanted = choose("--only", options.only, names);
    if (!wanted) return tl::unexpected{wanted.error()};
    const Expected<formats::Selection> selection = select(options, simulation_.system().description);
    if (!selection) return tl::unexpected{selection.error()};

    std::error_code error;
    std::filesystem::create_directories(options.folder, error);
    if (error) return fail("--out " + options.folder, "the folder cannot be made: {}", error.message());
    formats::Output& output = output_.emplace(options.folder, scenario.filename().string(), *selection);
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      if ((*wanted)[kind]) writers_.push_back(kinds[kind].make(simulation_.system(), output));
    }
    return output.flush();
  }

  fabric::Results finish(formats::Traces& traces) override {
    if (checkers_) checkers_->finish();
    fabric::Results results = simulation_.results();
    for (std::size_t link = 0; checkers_ && link < results.links.size(); ++link)
      traces.checks.push_back(formats::Traces::Check::of(results.links[link].name, checkers_->tally(link)));
    for (const auto& writer : writers_) writer->finish(results, traces);
    return results;
  }

  Expected<> written() override {
    if (!output_) return {};
    return output_->flush().map([&, &output = *output_] {
      const Instant end = simulation_.system().scheduler.now();
      if (output.selection().from > end)
        fmt::print(stderr, "The run ended at {}, before --from\n", to_string(end.time_since_epoch()));
      fmt::print(stderr, "Wrote {} file{} to {}\n", output.files(), output.files() == 1 ? "" : "s",
                 formats::printable(output.folder().string()));
    });
  }

 private:
  fabric::Simulation& simulation_;
  std::optional<fabric::Checkers> checkers_;
  std::optional<formats::Output> output_;
  std::vector<std::unique_ptr<formats::Writer>> writers_;
};

}  // namespace

std::vector<Argument> Recording::Options::arguments() {
  return {
      {"--check", "", "Hold the bytes of every link to the rules, with an independent checker", &check},
      {"--out", "DIR", "Write captures, a waveform, a timeline and a report there", &folder},
      {"--link", "NAME", "With --out: only this link; may be repeated", &links},
      {"--from", "TIME", "With --out: only from this time on, as in 12.07ms", &from},
      {"--until", "TIME", "With --out: only until this time", &until},
      {"--only", "KIND",
       "With --out: only capture, readmemh, pcap, waveform, timeline or report; may be repeated", &only},
  };
}

Expected<std::unique_ptr<Recording>> Recording::start(const Options& options, fabric::Simulation& simulation,
                                                      const std::string& scenario) {
  auto watchers = std::make_unique<Watchers>(simulation, options.check);
  if (options.folder.empty()) {
    const char* const stray = !options.links.empty()   ? "--link"
                              : !options.from.empty()  ? "--from"
                              : !options.until.empty() ? "--until"
                              : !options.only.empty()  ? "--only"
                                                       : nullptr;
    if (stray != nullptr) return fail(stray, "it goes with --out, which is missing");
  } else if (const Expected<> opened = watchers->open(options, scenario); !opened) {
    return tl::unexpected{opened.error()};
  }
  return watchers;
}

}  // namespace flitlab::cli
