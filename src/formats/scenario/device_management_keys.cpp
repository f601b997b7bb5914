#include "formats/scenario/management_keys.h"

namespace flitlab::formats::scenario {

Keys<device::MgmtConfig> device_management_keys() {
  using C = device::MgmtConfig;
  return Keys<C>{}
      .add("eid", &C::eid, optional(integer<std::uint8_t>(8, 254), "none"),
           "Puts it on the out-of-band bus with this MCTP endpoint ID. Counted devices take the next ones.")
      .include(cci_keys(), &C::cci);
}

}  // namespace flitlab::formats::scenario
