#include "verify/explore/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "formats/quantity.h"
#include "formats/table.h"
#include "formats/text.h"
#include "verify/explore/report.h"

namespace flitlab::explore {
namespace {

/// Each takes a few seconds at most. Five requests put both vLSMs to sleep, and wake one.
constexpr auto kDefaults = std::to_array<Setup>({
    {.flit256 = false, .vlsms = 1, .bound = {.faults = 8, .in_flight = 7}},
    {.flit256 = false, .vlsms = 2, .bound = {.requests = 5, .faults = 1, .in_flight = 3}},
    {.flit256 = true, .vlsms = 1, .bound = {.requests = 5, .faults = 1, .in_flight = 3}},
    {.flit256 = true, .vlsms = 2, .bound = {.faults = 2, .in_flight = 3}},
});

/// Reads options, and keeps the first error.
class OptionReader {
 public:
  /// None if it is absent or wrong.
  std::optional<unsigned> number(std::string_view option, const std::string& text, unsigned least,
                                 std::size_t most, std::string_view alternative = {}) {
    if (text.empty()) return std::nullopt;
    const double value = formats::parse_number(text).value_or(-1);
    if (value >= least && value <= static_cast<double>(most) && std::trunc(value) == value)
      return static_cast<unsigned>(value);
    refuse(
        option, text,
        fmt::format("expected a whole number from {} to {}{}", least, formats::grouped(most), alternative));
    return std::nullopt;
  }

  /// Which of the two words are among those given.
  std::array<bool, 2> words(std::string_view option, std::span<const std::string> given,
                            const std::array<std::string, 2>& known) {
    std::array<bool, 2> found{};
    for (const std::string& text : given) {
      const std::string word = formats::lower_case(text);
      if (word == known[0] || word == known[1]) {
        found[word == known[0] ? 0 : 1] = true;
      } else {
        refuse(option, text, "expected " + formats::either(known));
      }
    }
    return found;
  }

  void refuse(std::string_view option, std::string_view text, std::string_view cause) {
    if (!error_) error_ = Error{fmt::format("{} {}", option, text), std::string{cause}};
  }
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  std::optional<Error> error_;
};

}  // namespace

Expected<std::vector<Setup>> setups(const Options& options) {
  OptionReader read;
  const bool any_requests = options.requests == "any";
  const auto requests =
      read.number("--requests", any_requests ? "" : options.requests, 0, Bound::kMaxRequests, ", or any");
  const auto faults = read.number("--faults", options.faults, 0, Bound::kMaxFaults);
  const auto in_flight = read.number("--in-flight", options.in_flight, 1, Bound::kMaxInFlight);
  const auto vlsms = read.number("--vlsms", options.vlsms, 1, 2);
  const auto max_states = read.number("--max-states", options.max_states, 1, Setup::kMaxStates);
  const auto [only68, only256] =
      read.words("--flit", {&options.flit, options.flit.empty() ? 0U : 1U}, {"68b", "256b"});
  const auto [drop, insert] = read.words("--allow", options.allow, {"drop", "insert"});
  const auto [no_watchdog, no_dwell] = read.words("--without", options.without, {"watchdog", "dwell"});
  if (faults == 0U && !options.allow.empty())
    read.refuse("--allow", options.allow.front(), "it has no effect with --faults 0");
  if (read.error()) return tl::unexpected{*read.error()};

  std::vector<Setup> chosen;
  for (Setup setup : kDefaults) {
    if ((setup.flit256 ? only68 : only256) || vlsms.value_or(setup.vlsms) != setup.vlsms) continue;
    setup.bound = {.requests = options.requests.empty() ? setup.bound.requests : requests,
                   .faults = faults.value_or(setup.bound.faults),
                   .in_flight = in_flight.value_or(setup.bound.in_flight)};
    setup.max_states = max_states.value_or(setup.max_states);
    setup.drop = drop;
    setup.insert = insert;
    setup.watchdog = !no_watchdog;
    setup.dwell = !no_dwell;
    chosen.push_back(setup);
  }
  return chosen;
}

Expected<std::vector<Outcome>> run(const Options& options) {
  const Expected<std::vector<Setup>> chosen = setups(options);
  if (!chosen) return tl::unexpected{chosen.error()};
  std::vector<Outcome> outcomes;
  bool found = false;
  for (const Setup& setup : *chosen) {
    const Outcome& outcome = outcomes.emplace_back(search(setup));
    found = found || !outcome.counterexamples.empty();
    if (outcome.complete) continue;
    if (found) break;
    return fail(fmt::format("--max-states {}", setup.max_states),
                "too few for the search of {}; raise it, or lower --requests, --faults or --in-flight",
                title(setup));
  }
  return outcomes;
}

}  // namespace flitlab::explore
