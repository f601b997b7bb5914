#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "cli/verify.h"
#include "formats/file.h"
#include "formats/table.h"
#include "verify/random/options.h"
#include "verify/random/report.h"

namespace flitlab::cli {
namespace {

struct RandomOptions {
  stimulus::Options campaign;
  std::string out = ".";
  std::vector<std::string> merge;
  std::string save;
  bool bins = false;
  bool json = false;
};

Expected<coverage::Ledger> merge_coverage(const std::vector<std::string>& files) {
  constexpr std::size_t kMostBytes = 1U << 20U;
  coverage::Ledger ledger;
  for (const std::string& path : files) {
    std::ifstream file{path, std::ios::binary};
    std::string text(kMostBytes, '\0');
    file.read(text.data(), kMostBytes);
    if (file) return fail(path, "it is larger than the 1 MiB that a coverage file may have");
    if (!file.eof()) return fail(path, "cannot be read: {}", std::generic_category().message(errno));
    text.resize(static_cast<std::size_t>(file.gcount()));
    if (const Expected<> merged = ledger.merge(text, path); !merged) return tl::unexpected{merged.error()};
  }
  return ledger;
}

/// Ahead of the runs, which may take hours.
Expected<> check_outputs(const RandomOptions& options) {
  std::error_code error;
  if (!std::filesystem::is_directory(options.out, error))
    return fail("--out " + options.out, "there is no such folder");
  return options.save.empty() ? Expected<>{} : formats::write_file(options.save, "", std::ios::app);
}

Expected<Exit> conclude_campaign(const RandomOptions& options, stimulus::Outcome outcome) {
  Expected<> done =
      options.save.empty() ? Expected<>{} : formats::write_file(options.save, outcome.ledger.to_file());
  for (stimulus::Failure& failure : outcome.failures) {
    if (!done || failure.scenario.empty()) continue;
    failure.file =
        (std::filesystem::path{options.out} / fmt::format("failure-{}.toml", failure.seed)).string();
    done = formats::write_file(failure.file, to_scenario(failure));
  }
  return print(options.json ? to_json(outcome, options.bins) : to_text(outcome, options.bins))
      .and_then([&] { return done; })
      .map([&] { return outcome.failures.empty() ? Exit::kOk : Exit::kFailure; });
}

Expected<Exit> run_campaign(const RandomOptions& options) {
  Expected<stimulus::Campaign> campaign = campaign_of(options.campaign);
  if (!campaign) return tl::unexpected{campaign.error()};
  const Expected<coverage::Ledger> earlier = merge_coverage(options.merge);
  if (!earlier) return tl::unexpected{earlier.error()};

  constexpr std::string_view kErase = "\r\x1b[K";
  constexpr std::uint64_t kRunsPerRefresh = 20;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  campaign->on_run = [&](std::uint64_t runs) {
    if (terminal && runs % kRunsPerRefresh == 0)
      fmt::print(stderr, "{}{} of {} runs", kErase, formats::grouped(runs), formats::grouped(campaign->runs));
  };
  const auto outcome = check_outputs(options).and_then([&] { return stimulus::run(*campaign, *earlier); });
  if (terminal) fmt::print(stderr, "{}", kErase);
  return outcome.and_then([&](const stimulus::Outcome& ended) { return conclude_campaign(options, ended); });
}

}  // namespace

std::vector<Argument> constraint_arguments(stimulus::Options& options) {
  return {
      {"--topology", "direct|switch|cascade|pool", "Only this; may be repeated", &options.topologies},
      {"--flit", "68b|256b|256b-lopt", "Only this; may be repeated", &options.flits},
      {"--protocol", "mem|io|cache", "Only traffic of this; may be repeated", &options.protocols},
      {"--fault", "KIND", "Only faults of this kind; may be repeated", &options.faults},
      {"--without", "WHAT", "Leave out faults, noise, power, management or mismatches; may be repeated",
       &options.without},
      {"--no-shrink", "", "Keep a failing scenario as it is", &options.no_shrink},
  };
}

Command verify_random_command() {
  const auto options = std::make_shared<RandomOptions>();
  stimulus::Options& campaign = options->campaign;
  std::vector<Argument> arguments{
      {"--seed", "N", "The first seed; 1 by default", &campaign.seed},
      {"--runs", "N", fmt::format("How many seeds; {} by default", stimulus::Campaign::kDefaultRuns),
       &campaign.runs},
      {"--jobs", "N", "Runs at once; one for each core by default", &campaign.jobs},
      {"--fail-fast", "", "Stop at the first seed that fails", &campaign.fail_fast},
      {"--out", "FOLDER", "Where failing scenarios are written; the current one by default", &options->out},
      {"--merge", "FILE", "Add the coverage that --save has written; may be repeated", &options->merge},
      {"--save", "FILE", "Write the coverage", &options->save},
      {"--bins", "", "List every bin, and not only the holes", &options->bins},
      {"--json", "", "Print one JSON document", &options->json},
  };
  std::ranges::move(constraint_arguments(campaign), std::back_inserter(arguments));
  return {"random",
          "Run random scenarios with every check, shrink those that fail, and measure functional coverage",
          arguments, [options] { return run_campaign(*options); }};
}

}  // namespace flitlab::cli
