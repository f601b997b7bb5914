#include "verify/compliance/report.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/ids.h"
#include "formats/text.h"

namespace flitlab::compliance {
namespace {

using enum Trial::Result;
using formats::xml_text;

constexpr auto kResultNames = std::to_array<std::string_view>({"passed", "skipped", "failed"});

std::string test_case(const Verdict& verdict) {
  const Test& test = verdict.test;
  const std::string_view section = test.number.substr(0, test.number.find('.', test.number.find('.') + 1));
  std::string xml = fmt::format("    <testcase classname=\"{}\" name=\"{} {}\">\n", section, test.number,
                                xml_text(test.title));
  if (verdict.result != kPassed) {
    xml += fmt::format("      <{} message=\"{}\"/>\n", verdict.result == kFailed ? "failure" : "skipped",
                       xml_text(verdict.reason));
  }
  if (!test.note.empty()) xml += fmt::format("      <system-out>{}</system-out>\n", xml_text(test.note));
  return xml + "    </testcase>\n";
}

}  // namespace

std::size_t count(std::span<const Verdict> verdicts, Trial::Result result) {
  return static_cast<std::size_t>(std::ranges::count(verdicts, result, &Verdict::result));
}

std::string to_text(std::span<const Verdict> verdicts, std::string_view notice) {
  constexpr std::string_view kLine = "{:<13}{:<9}{}\n";
  std::string text;
  for (const auto& [test, result, reason] : verdicts) {
    text +=
        fmt::format(kLine, test.number, result == kFailed ? "FAILED" : kResultNames[raw(result)], test.title);
    if (!reason.empty()) text += fmt::format(kLine, "", "", "  Why: " + reason);
    if (!test.note.empty()) text += fmt::format(kLine, "", "", fmt::format("  Here: {}", test.note));
  }
  return text + fmt::format("\n{} passed, {} failed, {} skipped.\n{}\n", count(verdicts, kPassed),
                            count(verdicts, kFailed), count(verdicts, kSkipped), notice);
}

std::string to_json(std::span<const Verdict> verdicts) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::string_view text) { return text.empty() ? Json(nullptr) : Json(text); };
  Json tests = Json::array();
  for (const auto& [test, result, reason] : verdicts) {
    tests.push_back({{"number", test.number},
                     {"title", test.title},
                     {"result", kResultNames[raw(result)]},
                     {"reason", or_null(reason)},
                     {"note", or_null(test.note)}});
  }
  const Json document{{"format", 1},
                      {"ok", count(verdicts, kFailed) == 0},
                      {"passed", count(verdicts, kPassed)},
                      {"failed", count(verdicts, kFailed)},
                      {"skipped", count(verdicts, kSkipped)},
                      {"notice", kNotice},
                      {"tests", tests}};
  return document.dump(2) + '\n';
}

std::string to_junit(std::span<const Verdict> verdicts, std::string_view notice) {
  std::string xml =
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="flitlab verify compliance" tests="{}" failures="{}" errors="0" skipped="{}">
    <properties>
      <property name="notice" value="{}"/>
    </properties>
)",
                  verdicts.size(), count(verdicts, kFailed), count(verdicts, kSkipped), xml_text(notice));
  for (const Verdict& verdict : verdicts) xml += test_case(verdict);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace flitlab::compliance
