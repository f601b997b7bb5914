// The page is drawn by embedded/*.js, from two JSON documents: the results, and what is gathered here.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/embedded.h"
#include "fabric/system.h"
#include "formats/results.h"
#include "formats/views/observations.h"
#include "formats/views/writers.h"

namespace flitlab::formats::views {
namespace {

using Json = nlohmann::json;

double thousandths(double value) { return std::round(value * 1000) / 1000; }
Json ns_of(Instant at) {
  return at == kNever ? Json{} : Json(thousandths(nanoseconds(at.time_since_epoch())));
}

/// Links train alike, so each text is stored once and named by its index.
class Texts {
 public:
  std::size_t operator()(const std::string& text) {
    const auto [entry, added] = indices_.emplace(text, all_.size());
    if (added) all_.push_back(text);
    return entry->second;
  }
  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::map<std::string, std::size_t> indices_;
  std::vector<std::string> all_;
};

Json parts_of(const fabric::Description& description) {
  Json parts = Json::array();
  const auto add = [&](const char* kind, const auto& all) {
    for (const auto& part : all) parts.push_back({{"kind", kind}, {"name", part.name}});
  };
  add("host", description.hosts);
  add("switch", description.switches);
  add("device", description.devices);
  return parts;
}

Json ladder_of(const fabric::Ladder& ladder, Texts& texts) {
  Json steps = Json::array();
  for (const fabric::Ladder::Step& step : ladder.steps) {
    steps.push_back({ns_of(step.at), raw(step.side), raw(step.kind), texts(step.name),
                     texts(describe(step.fields)), texts(step.note), step.count});
  }
  return steps;
}

Json links_of(const fabric::Description& description, const Selection& selection, const Observations& seen,
              Texts& texts) {
  const std::vector<fabric::Ladder> ladders = seen.ladders();
  Json links = Json::array();
  for (std::size_t index = 0; index < description.links.size(); ++index) {
    const fabric::Description::Link& link = description.links[index];
    Json stays = Json::array();
    for (const Stay& stay : seen.link(index).stays) {
      stays.push_back({raw(stay.port) % 2, stay.track, ns_of(stay.from), ns_of(stay.until), texts(stay.state),
                       texts(stay.cause)});
    }
    links.push_back({{"name", link.name},
                     {"dsp", name_of(description, link.dsp)},
                     {"usp", name_of(description, link.usp)},
                     {"chosen", static_cast<bool>(selection.links[index])},
                     {"stays", std::move(stays)},
                     {"stays_cut", ns_of(seen.link(index).stays_cut)},
                     {"ladder", ladder_of(ladders[index], texts)},
                     {"ladder_cut", ns_of(seen.link(index).ladder_cut)}});
  }
  return links;
}

/// Equal bins from the least latency to the greatest: of its logarithm, if the range is wide.
Json distribution_of(const sim::Histogram& latencies) {
  constexpr std::size_t kBins = 80;
  const std::vector<sim::Histogram::Bucket> buckets = latencies.buckets();
  const double least = nanoseconds(buckets.front().middle);
  const double most = nanoseconds(buckets.back().middle);
  const bool logarithmic = least > 0 && most > 8 * least;
  // A bin spans several of the histogram's buckets, which would otherwise show as a comb.
  const double margin = std::max({(most - least) / 50, (0.5 * most - (most - least)) / 2, 0.5});
  const double from = logarithmic ? least / 1.05 : std::max(least - margin, 0.0);
  const double to = logarithmic ? most * 1.05 : most + margin;
  std::vector<std::uint64_t> counts(kBins);
  for (const auto& [middle, count] : buckets) {
    const double ns = nanoseconds(middle);
    const double place = logarithmic ? std::log(ns / from) / std::log(to / from) : (ns - from) / (to - from);
    counts[std::min(static_cast<std::size_t>(place * kBins), kBins - 1)] += count;
  }
  return {{"from", thousandths(from)}, {"to", thousandths(to)}, {"log", logarithmic}, {"counts", counts}};
}

Json split_of(const fabric::Description& description, const fabric::load::LatencySplit& split) {
  Json rows = Json::array();
  for (const fabric::load::LatencySplit::Row& row : split.rows()) {
    std::set<std::string> places;
    for (const PortId port : row.ports) places.insert(place_of(description, row.stage, port));
    rows.push_back({{"stage", name(row.stage)},
                    {"answer", row.answer},
                    {"place", place_of(description, row.stage, *row.ports.begin())},
                    {"places", places.size()},
                    {"mean", thousandths(row.mean_ns)},
                    {"slow", thousandths(row.slow_ns)}});
  }
  return {{"count", split.count()}, {"slowest", split.slowest()}, {"rows", std::move(rows)}};
}

Json latencies_of(const fabric::System& system, const Observations& seen) {
  Json all = Json::array();
  for (std::size_t source = 0; source < system.stats.size(); ++source) {
    for (const bool writes : {false, true}) {
      const sim::Histogram& latencies = writes ? system.stats[source].writes : system.stats[source].reads;
      if (latencies.count() == 0) continue;
      all.push_back({{"traffic", system.description.traffic[source].name},
                     {"kind", writes ? "write" : "read"},
                     {"distribution", distribution_of(latencies)},
                     {"split", split_of(system.description, seen.split(source, writes))}});
    }
  }
  return all;
}

Json history_of(const fabric::load::History& history) {
  const auto each = [](const std::vector<double>& values, double scale) {
    Json rounded = Json::array();
    for (const double value : values) rounded.push_back(std::llround(value * scale));
    return rounded;
  };
  Json steps = Json::array();
  for (const fabric::load::History::Step& step : history.steps()) {
    steps.push_back({{"read", each(step.read_gb_per_s, 1e9)},
                     {"written", each(step.write_gb_per_s, 1e9)},
                     {"percent", each(step.busy, 100)}});
  }
  return {
      {"start", ns_of(history.start())}, {"step", nanoseconds(history.step())}, {"steps", std::move(steps)}};
}

/// From the first request to the last answer. Null without any.
Json traffic_time_of(const fabric::System& system) {
  Instant first = kNever;
  Instant last;
  for (const traffic::Stats& stats : system.stats) {
    if (stats.expected == 0) continue;
    first = std::min(first, stats.first_request);
    last = std::max(last, stats.last_completion);
  }
  return first < last ? Json::array({ns_of(first), ns_of(last)}) : Json{};
}

std::uint64_t payload_of(const fabric::System& system) {
  std::uint64_t bytes = 0;
  for (const traffic::Stats& stats : system.stats)
    bytes += (stats.reads.count() + stats.writes.count()) * stats.bytes;
  return bytes;
}

/// JSON has `<` only inside strings, and without it nothing can end a script element.
void write_json(OutputFile& file, std::string_view json) {
  for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    file.write(json.substr(0, at));
    file.write("\\u003c");
    json.remove_prefix(at + 1);
  }
  file.write(json);
}

class Report final : public Writer {
 public:
  Report(fabric::System& system, Output& output)
      : system_{system},
        output_{output},
        file_{output.create("report.html")},
        seen_{system, output.selection()} {}

  /// The page names what goes into it as `{{name}}`.
  void finish(const fabric::Results& results, const Traces& traces) override {
    seen_.finish(system_.scheduler.now());
    std::string_view page = embedded_file("formats/views/embedded/report.html");
    for (std::size_t open = page.find("{{"); open != std::string_view::npos; open = page.find("{{")) {
      const std::size_t close = page.find("}}", open);
      const std::string_view name = page.substr(open + 2, close - open - 2);
      file_.write(page.substr(0, open));
      if (name == "results") {
        write_json(file_, to_json(results, {.checks = traces.checks}));
      } else if (name == "run") {
        write_json(file_, run().dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
      } else {
        file_.write(embedded_file(fmt::format("formats/views/embedded/{}", name)));
      }
      page.remove_prefix(close + 2);
    }
    file_.write(page);
  }

 private:
  [[nodiscard]] Json run() const {
    const Selection& selection = output_.selection();
    Texts texts;
    Json links = links_of(system_.description, selection, seen_, texts);
    return {{"format", 1},
            {"scenario", output_.scenario()},
            {"seed", fmt::format("{}", system_.description.seed)},
            {"from", ns_of(selection.from)},
            {"until", ns_of(selection.until)},
            {"traffic_time", traffic_time_of(system_)},
            {"bytes", payload_of(system_)},
            {"parts", parts_of(system_.description)},
            {"links", std::move(links)},
            {"tracks", kTracks},
            {"texts", texts.all()},
            {"latencies", latencies_of(system_, seen_)},
            {"history", history_of(seen_.history())}};
  }

  const fabric::System& system_;
  const Output& output_;
  OutputFile& file_;
  Observations seen_;
};

}  // namespace

std::unique_ptr<Writer> make_report(fabric::System& system, Output& output) {
  return std::make_unique<Report>(system, output);
}

}  // namespace flitlab::formats::views
