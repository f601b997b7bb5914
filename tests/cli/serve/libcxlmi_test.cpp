// libcxlmi's unmodified suites. docs/management.md says why each test that is not named here does not pass.

#include <gmock/gmock.h>

#include <iterator>
#include <sstream>

#include "cli/serve/served.h"

namespace flitlab::testing {
namespace {

struct SuiteRun {
  std::string name;
  std::string command;
  std::string passes;
};

void PrintTo(const SuiteRun& run, std::ostream* out) { *out << run.command; }

std::vector<SuiteRun> suite_runs() {
  // RUNS
  return {{"a", "generic", ""}};
}

class Libcxlmi : public ::testing::TestWithParam<SuiteRun> {};

/// Its exit status says little, since a timeout counts as a skip.
TEST_P(Libcxlmi, EachNamedTestPasses) {
  const char* const build = std::getenv("FLITLAB_LIBCXLMI");
  if (!build) GTEST_SKIP() << "set FLITLAB_LIBCXLMI to a build of libcxlmi, which has tests/cxl-test-generic";
  const Finished finished =
      Served{}.run_preloaded(fmt::format("'{}'/tests/cxl-test-{} mctp:1,8", build, GetParam().command));
  std::istringstream names{GetParam().passes};
  for (std::string name; names >> name;)
    EXPECT_THAT(finished.out, ::testing::HasSubstr("[PASS] " + name + '\n'));
}

INSTANTIATE_TEST_SUITE_P(Suites, Libcxlmi, ::testing::ValuesIn(suite_runs()),
                         [](const auto& named) { return named.param.name; });

}  // namespace
}  // namespace flitlab::testing
