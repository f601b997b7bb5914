#include "verify/random/options.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <thread>

#include "base/ids.h"
#include "formats/quantity.h"
#include "formats/table.h"
#include "formats/text.h"

namespace flitlab::stimulus {
namespace {

constexpr std::uint64_t kMostSeed = 1'000'000'000'000'000;
constexpr std::uint64_t kMostRuns = 1'000'000'000;
/// Each has two files open.
constexpr unsigned kMostJobs = 256;

enum Ingredient : std::uint8_t { kFaults, kNoise, kPower, kManagement, kMismatches };
constexpr std::array<std::string_view, 5> kIngredients{"faults", "noise", "power", "management",
                                                       "mismatches"};

/// Keeps the first error.
class Reader {
 public:
  std::uint64_t number(std::string_view option, const std::string& text, std::uint64_t fallback,
                       std::uint64_t least, std::uint64_t most) {
    if (text.empty()) return fallback;
    const double value = formats::parse_number(text).value_or(-1);
    if (value >= static_cast<double>(least) && value <= static_cast<double>(most) &&
        std::trunc(value) == value)
      return static_cast<std::uint64_t>(value);
    refuse(option, text, fmt::format("expected a whole number from {} to {}", least, formats::grouped(most)));
    return fallback;
  }

  /// For each of the `known` words, whether it was given.
  std::vector<bool> words(std::string_view option, std::span<const std::string> given,
                          std::span<const std::string_view> known) {
    const std::vector<std::string> names{known.begin(), known.end()};
    std::vector<bool> found(known.size());
    for (const std::string& text : given) {
      const auto word = std::ranges::find(names, formats::lower_case(text));
      if (word == names.end()) {
        refuse(option, text, formats::suggestion(text, names));
      } else {
        found[static_cast<std::size_t>(word - names.begin())] = true;
      }
    }
    return found;
  }

  /// `all` has one entry for each of the `known` words.
  template <typename T>
  void narrow(std::vector<T>& all, std::string_view option, std::span<const std::string> given,
              std::span<const std::string_view> known) {
    if (given.empty()) return;
    const std::vector<bool> found = words(option, given, known);
    std::vector<T> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (found[i]) kept.push_back(all[i]);
    }
    all = kept;
  }

  void refuse(std::string_view option, std::string_view text, std::string_view cause) {
    if (!error_) error_ = Error{fmt::format("{} {}", option, text), std::string{cause}};
  }
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::optional<Error> error_;
};

Constraints constraints_of(const Options& options, Reader& read) {
  Constraints constraints;
  read.narrow(constraints.shapes, "--topology", options.topologies, kShapeNames);
  read.narrow(constraints.formats, "--flit", options.flits, kFormatNames);
  read.narrow(constraints.protocols, "--protocol", options.protocols, kProtocolNames);
  read.narrow(constraints.faults, "--fault", options.faults, fault::kKindNames);
  const std::vector<bool> without = read.words("--without", options.without, kIngredients);
  constraints.noise = !without[kNoise];
  constraints.power = !without[kPower];
  constraints.management = !without[kManagement];
  constraints.mismatches = !without[kMismatches];
  const std::size_t dropped = std::erase_if(constraints.faults, [&](fault::Kind kind) {
    return without[kind == fault::Kind::kRequest ? kPower : kFaults];
  });
  if (dropped > 0 && !options.faults.empty())
    read.refuse("--without", without[kFaults] ? "faults" : "power", "this rules out what --fault asks for");
  const auto only_68b = [&](std::string_view format) { return format == kFormatNames.front(); };
  const bool any_68b = std::ranges::any_of(constraints.formats, only_68b);
  const bool any_256b = !std::ranges::all_of(constraints.formats, only_68b);
  for (const fault::Kind kind : constraints.faults) {
    if (!options.faults.empty() && !(any_68b && suits_flits(kind, false)) &&
        !(any_256b && suits_flits(kind, true)))
      read.refuse("--fault", fault::kKindNames[raw(kind)], "it cannot strike the flits that --flit allows");
  }
  return constraints;
}

}  // namespace

Expected<Campaign> campaign_of(const Options& options) {
  Reader read;
  const unsigned cores = std::clamp(std::thread::hardware_concurrency(), 1U, kMostJobs);
  Campaign campaign{.first_seed = read.number("--seed", options.seed, 1, 0, kMostSeed),
                    .runs = read.number("--runs", options.runs, Campaign::kDefaultRuns, 0, kMostRuns),
                    .jobs = static_cast<unsigned>(read.number("--jobs", options.jobs, cores, 1, kMostJobs)),
                    .most_failures = options.fail_fast ? 1 : Campaign::kMostFailures,
                    .shrink = !options.no_shrink,
                    .constraints = constraints_of(options, read)};
  if (const std::optional<Error>& error = read.error()) return tl::unexpected{*error};
  return campaign;
}

}  // namespace flitlab::stimulus
