#include <memory>

#include "cli/verify.h"
#include "formats/file.h"
#include "verify/compliance/report.h"

namespace flitlab::cli {
namespace {

struct ComplianceOptions {
  std::vector<std::string> numbers;
  std::string junit;
  bool json = false;
};

Expected<Exit> run_compliance(const ComplianceOptions& options) {
  return compliance::select(options.numbers).and_then([&](const compliance::Tests& tests) {
    const std::vector<compliance::Verdict> verdicts = run(tests);
    return (options.junit.empty() ? Expected<>{} : formats::write_file(options.junit, to_junit(verdicts)))
        .and_then([&] { return print(options.json ? to_json(verdicts) : to_text(verdicts)); })
        .map([&] {
          return count(verdicts, compliance::Trial::Result::kFailed) == 0 ? Exit::kOk : Exit::kFailure;
        });
  });
}

}  // namespace

Command verify_compliance_command() {
  const auto options = std::make_shared<ComplianceOptions>();
  return {"compliance",
          "Run the tests of the standard's chapter 14 on the model. This is not certification",
          {
              {"numbers", "NUMBER", "Only this test, as 14.5.1, or this section, as 14.7", &options->numbers},
              {"--junit", "FILE", "Also write the results there as JUnit XML", &options->junit},
              {"--json", "", "Print one JSON document", &options->json},
          },
          [options] { return run_compliance(*options); }};
}

}  // namespace flitlab::cli
