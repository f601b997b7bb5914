#include "formats/rules.h"

#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "base/rules/catalogue.h"

namespace flitlab::formats {
namespace {

TEST(Rules, NoTwoShareAnId) {
  std::set<std::string_view> ids;
  for (const rules::Chapter& chapter : rules::kCatalogue) {
    for (const Rule* rule : chapter.rules) EXPECT_TRUE(ids.insert(rule->id).second) << rule->id;
  }
}

TEST(Rules, TheCommittedReferenceIsUpToDate) {
  std::ostringstream committed;
  committed << std::ifstream{FLITLAB_SOURCE_DIR "/docs/rules.md"}.rdbuf();
  EXPECT_EQ(committed.str(), rule_reference()) << "run ./dev docs";
}

}  // namespace
}  // namespace flitlab::formats
