#include <gmock/gmock.h>

#include "fabric/builder.h"
#include "fabric/simulation.h"

namespace flitlab::fabric {
namespace {

// The host can tell a PCIe device from an empty slot only by completions to its configuration reads.
TEST(PcieLink, CarriesEnumerationsTlpsAtEveryRate) {
  for (const phy::Rate rate : {phy::Rate::k2_5, phy::Rate::k8, phy::Rate::k32}) {
    Description system = testing::direct({.requests = 1});
    system.links[0].usp.offer = {.rate = rate, .cxl = false};
    Simulation simulation{system, Simulation::Phase::kEnumeration};
    unsigned answers = 0;
    simulation.events().phy.flits.subscribe([&](const events::FlitSent& sent) {
      if (sent.port == PortId{1} && simulation.progress().phase == Simulation::Phase::kEnumeration) ++answers;
    });
    const Results results = simulation.run();
    EXPECT_GT(answers, 10);
    EXPECT_THAT(results.problems, ::testing::ElementsAre(::testing::HasSubstr("trained as PCIe")));
    EXPECT_THAT(results.violations, ::testing::IsEmpty());
  }
}

}  // namespace
}  // namespace flitlab::fabric
