#include <gmock/gmock.h>

#include <csignal>

#include "cli/serve/served.h"

namespace flitlab::testing {
namespace {

class Preload : public ::testing::TestWithParam<const char*> {};

TEST_P(Preload, AnAfMctpProgramReachesTheServer) {
  const Finished finished =
      Served{}.run_preloaded(fmt::format("'" FLITLAB_AF_MCTP_CLIENT "' {}", GetParam()));
  EXPECT_EQ(finished.out, "done\n");
  EXPECT_EQ(finished.status, 0);
}

INSTANTIATE_TEST_SUITE_P(Uses, Preload, ::testing::Values("packets", "tags", "threads", "fork", "bind"),
                         [](const auto& named) { return named.param; });

TEST(PreloadWithoutAServer, TheSocketFailsAndSaysWhy) {
  Served served;
  served.stop(SIGINT);
  const Finished finished = served.run_preloaded("'" FLITLAB_AF_MCTP_CLIENT "' packets");
  EXPECT_THAT(finished.out, ::testing::HasSubstr("cannot connect"));
  EXPECT_EQ(finished.status, 1);
}

}  // namespace
}  // namespace flitlab::testing
