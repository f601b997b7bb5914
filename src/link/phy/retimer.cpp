#include "link/phy/retimer.h"

#include <algorithm>

namespace flitlab::phy {

void forward(const RetimerConfig& retimer, unsigned position, Direction way, Rate rate,
             wire::TrainingSet& set) {
  set.top_rate = std::min(set.top_rate, retimer.rate);
  set.flit_mode = set.flit_mode && retimer.flit_mode;
  if (set.ts2() && rate == Rate::k2_5) {
    set.two_retimers = set.retimer;
    set.retimer = true;
  }
  // It has its say in the Upstream Port's answer, which is what the Downstream Port decides by.
  if (retimer.cxl_aware && way == Direction::kUp && set.ts1() && set.modified && set.modified->flex_bus() &&
      set.modified->status == wire::ModifiedFields::Status::kSupported) {
    set.modified->flex |= position == 0 ? wire::flex::kRetimer1Aware : wire::flex::kRetimer2Aware;
    if (!retimer.sync_header_bypass) set.modified->flex &= ~wire::flex::kSyncBypass;
  }
}

}  // namespace flitlab::phy
