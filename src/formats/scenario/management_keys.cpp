#include "formats/scenario/management_keys.h"

namespace flitlab::formats::scenario {

using namespace std::chrono_literals;

Keys<mgmt::Config> cci_keys() {
  using C = mgmt::Config;
  return Keys<C>{}
      .add("management_latency", &C::latency, duration({}, 1s), "What each command takes, one at a time.")
      .add("management_jitter", &C::jitter, duration({}, 1s), "By which that varies, either way.")
      .add("management_queue", &C::queue, integer(1, 4096),
           "Commands that wait or are under way. One more gets Retry Required.");
}

Keys<sw::MgmtConfig> switch_management_keys() {
  return Keys<sw::MgmtConfig>{}.include(cci_keys(), &sw::MgmtConfig::cci);
}

Expected<> check_management(const Draft&, fabric::Description&) { return {}; }

}  // namespace flitlab::formats::scenario
