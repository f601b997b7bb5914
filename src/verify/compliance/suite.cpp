#include "verify/compliance/suite.h"

#include <algorithm>
#include <iterator>

namespace flitlab::compliance {
namespace {

/// "14.5.10" comes after "14.5.9".
std::vector<unsigned> parts_of(const Test& test) {
  std::vector<unsigned> parts{0};
  for (const char digit : test.number) {
    if (digit == '.') {
      parts.push_back(0);
    } else {
      parts.back() = 10 * parts.back() + static_cast<unsigned>(digit - '0');
    }
  }
  return parts;
}

bool lies_in(const Test& test, const std::string& section) {
  return test.number == section || test.number.starts_with(section + '.');
}

}  // namespace

Expected<Tests> select(std::span<const std::string> numbers) {
  Tests tests;
  for (const auto group : {traffic_tests, link_layer_tests, arbmux_tests, l0p_tests, framing_tests,
                           training_tests, switch_reset_tests, switch_binding_tests, switch_error_tests,
                           config_register_tests, ras_tests, mapped_register_tests}) {
    std::ranges::copy(group(), std::back_inserter(tests));
  }
  std::ranges::sort(tests, {}, parts_of);
  for (const std::string& number : numbers) {
    if (std::ranges::none_of(tests, [&](const Test& test) { return lies_in(test, number); }))
      return fail(number,
                  "no test has this number or lies in this section; expected one such as 14.5.1 or 14.7");
  }
  std::erase_if(tests, [&](const Test& test) {
    return !numbers.empty() &&
           std::ranges::none_of(numbers, [&](const std::string& number) { return lies_in(test, number); });
  });
  return tests;
}

std::vector<Verdict> run(const Tests& tests, const Tamper& tamper) {
  std::vector<Verdict> verdicts;
  for (const Test& test : tests) {
    Trial trial{tamper};
    test.steps(trial);
    verdicts.push_back({test, trial.result(), trial.reason()});
  }
  return verdicts;
}

}  // namespace flitlab::compliance
