#include <gmock/gmock.h>

#include "formats/scenarios.h"
#include "wire/ordered_set.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

/// The keys start on line 17.
Expected<fabric::Description> with_fault(const std::string& keys,
                                         const std::vector<std::string>& settings = {}) {
  return parse(std::string{kPool} + "[fault.f]\nlink = 'down2'\n" + keys, settings);
}

fault::Fault read(const std::string& keys, const std::vector<std::string>& settings = {}) {
  return with_fault(keys, settings).value().links.at(3).channel.faults.at(0);
}

TEST(ScenarioFault, GoesToTheNamedLinkAlone) {
  const fabric::Description description = with_fault("kind = 'remove'").value();
  for (const auto& link : description.links)
    EXPECT_EQ(link.channel.faults.size(), link.name == "down2" ? 1 : 0);
}

TEST(ScenarioFault, HasItsTriggerAndItsAction) {
  const fault::Fault drop =
      read("kind = 'drop_set'\nat = '13ms'\non = 'ts2'\nnth = 3\nway = 'down'\ncount = 5\nlane = 7");
  EXPECT_EQ(drop.trigger.at, 13ms);
  EXPECT_EQ(drop.trigger.subject, fault::Subject::kTs2);
  EXPECT_EQ(drop.trigger.nth, 3);
  EXPECT_EQ(describe(drop), "5 ordered sets dropped going downstream on lane 7");
  EXPECT_EQ(describe(read("kind = 'cap_rate'\nrate = 8\nlasts = '2ms'")),
            "nothing passes above 8 GT/s for 2 ms");
  EXPECT_EQ(read("kind = 'corrupt_protocol_id'\nmask = 0x0100").bits, 0x0100);
}

TEST(ScenarioFault, BitsGoByNameAloneOrInAList) {
  EXPECT_EQ(read("kind = 'wrong_echo'\nbits = ['mem', 'vh68']").bits, wire::flex::kMem | wire::flex::kVh);
  EXPECT_EQ(
      read("kind = 'retimer_sets_bit'\nbits = 'two_retimers_present'", {"link.down.retimers=[{}]"}).bits,
      fault::kTwoRetimersPresent);
}

TEST(ScenarioFault, OneThatCouldNotDoWhatItSaysIsRefusedAtItsLine) {
  const auto refused = [](const std::string& keys, const std::string& cause,
                          const std::vector<std::string>& set = {}) {
    EXPECT_THAT(refusal(with_fault(keys, set)), HasSubstr(cause));
  };
  refused("", "s.toml:15: fault.f: the key 'kind' is missing");
  refused("kind = 'remove'\nlane = 3", "s.toml:18: fault.f.lane: a \"remove\" fault takes no 'lane'");
  refused("kind = 'remove'\nway = 'up'", "takes no 'way'");
  refused("kind = 'cap_rate'", "needs the key 'rate'");
  refused("kind = 'silence'\nnth = 3", "s.toml:18: fault.f.nth: there is nothing to count");
  refused("kind = 'silence'\non = 'ts1'\nnth = 0", "a whole number from 1");
  refused("kind = 'hot_add'\nat = '1s'\non = 'ts1'", "an empty slot carries nothing");
  refused("kind = 'wrong_echo'\nbits = 'retimer_present'", "is not echoed");
  refused("kind = 'retimer_sets_bit'\nbits = 'mem'", "link 'down2' has no retimer");
  refused("kind = 'kill_lane'\nlane = 8", "is x8, so it has no lane 8", {"link.down.usp.width=8"});
  refused("kind = 'remove'", "no link is called \"down7\"", {"fault.f.link=down7"});
  EXPECT_THAT(refusal(parse(kPool, {"fault.f.kind=remove"})), HasSubstr("the key 'link' is missing"));
}

}  // namespace
}  // namespace flitlab::testing
