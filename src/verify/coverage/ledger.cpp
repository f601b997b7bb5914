#include "verify/coverage/ledger.h"

#include <nlohmann/json.hpp>

namespace flitlab::coverage {
namespace {

constexpr int kFileFormat = 1;
constexpr std::string_view kFileKind = "flitlab-coverage";
/// Far more than anyone can run, and small enough for sums not to overflow.
constexpr std::uint64_t kMostRuns = std::uint64_t{1} << 53U;

}  // namespace

Ledger::Ledger() : bins_{all_bins()} {
  for (const Bin& bin : bins_) counts_[bin.name] = 0;
}

void Ledger::add_run(const Hits& hits) {
  ++runs_;
  for (const std::string& hit : hits) {
    if (const auto count = counts_.find(hit); count != counts_.end()) ++count->second;
  }
}

Expected<> Ledger::merge(std::string_view text, const std::string& file) {
  using Json = nlohmann::json;
  // What lies deeper than the counts is dropped as it is read.
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) { return depth <= 2; };
  Json json;
  try {
    json = Json::parse(text, shallow);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return fail(file, "this is no file that --save has written: {}", what.substr(what.find(' ') + 1));
  }
  if (!json.is_object() || json["kind"] != std::string{kFileKind})
    return fail(file, "this is no file that --save has written");
  if (json["format"] != kFileFormat) return fail(file, "this flitlab reads format {} only", kFileFormat);
  const auto is_count = [](const Json& value, std::uint64_t most) {
    return value.is_number_unsigned() && value.get<std::uint64_t>() <= most;
  };
  const Json& bins = json["bins"];
  if (!is_count(json["runs"], kMostRuns - runs_) || !bins.is_object())
    return fail(file, "expected a number of 'runs' and a table of 'bins'");
  const auto runs = json["runs"].get<std::uint64_t>();
  for (const auto& [name, count] : bins.items()) {
    if (!counts_.contains(name))
      return fail(file, "this flitlab has no bin \"{}\"; another version wrote it", name);
    if (!is_count(count, runs)) return fail(file, "\"{}\" needs a count from 0 to {}", name, runs);
  }
  runs_ += runs;
  for (const auto& [name, count] : bins.items()) counts_[name] += count.get<std::uint64_t>();
  return {};
}

std::string Ledger::to_file() const {
  nlohmann::json json{{"kind", kFileKind}, {"format", kFileFormat}, {"runs", runs_}};
  for (const auto& [name, count] : counts_) json["bins"][name] = count;
  return json.dump(2) + '\n';
}

std::vector<Ledger::Score> Ledger::groups() const {
  std::vector<Score> groups;
  for (const Bin& bin : bins_) {
    if (groups.empty() || groups.back().group != bin.group()) groups.push_back({.group = bin.group()});
    Score& score = groups.back();
    ++(bin.unreachable.empty() ? score.total : score.unreachable);
    if (bin.unreachable.empty() && runs_of(bin) > 0) ++score.hit;
  }
  return groups;
}

Ledger::Score Ledger::score() const {
  Score all{.group = "all"};
  for (const Score& group : groups()) {
    all.hit += group.hit;
    all.total += group.total;
    all.unreachable += group.unreachable;
  }
  return all;
}

}  // namespace flitlab::coverage
