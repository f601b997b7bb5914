#include <gmock/gmock.h>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab::testing {
namespace {

TEST(ImportCommand, PrintsAScenarioThatRunsAndKeepsItsNotesApart) {
  const Finished imported = run_program({"import", "examples/workloads/opencis.yaml"});
  EXPECT_EQ(imported.status, 0);
  EXPECT_EQ(imported.err, "Serial numbers are not carried over.\n");
  const Scratch folder;
  const Finished run = run_program({"run", folder.write("s.toml", imported.out), "--json", "--set",
                                    "traffic.host0.requests=30", "--set", "traffic.host1.requests=30"});
  EXPECT_EQ(run.json()["traffic"]["host1"]["reads"], 20);

  const nlohmann::json document = run_program({"import", "examples/workloads/opencis.yaml", "--json"}).json();
  EXPECT_EQ(document["from"], "opencis");
  EXPECT_EQ(document["scenario"], imported.out);
  EXPECT_EQ(document["notes"].size(), 1);
}

TEST(ImportCommand, BadInputPrintsNoScenario) {
  const Finished refused = run_program({"import", "examples/direct.toml"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, ::testing::HasSubstr("expected a QEMU command line"));
}

}  // namespace
}  // namespace flitlab::testing
