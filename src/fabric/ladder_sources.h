#pragma once

#include "events/stream.h"
#include "fabric/ladder.h"

// Each of these turns one layer's events into steps. The recorder must outlive the run.

namespace flitlab::fabric {

/// What a port sends, without a time or a side.
Ladder::Step sent_step(const wire::Signal& signal);

/// LTSSM states, what each port sends, and what a retimer or a fault makes of it.
void record_training(events::Stream& events, LadderRecorder& recorder);
/// Only the LTSSM states that an ARB/MUX can tell apart: L0, and the first of each stay outside it.
void record_link_states(events::Stream& events, LadderRecorder& recorder);
/// ALMPs, vLSM states, snapshots, and the table row behind each step.
void record_arbmux(events::Stream& events, LadderRecorder& recorder);
void record_faults_and_violations(events::Stream& events, LadderRecorder& recorder);

}  // namespace flitlab::fabric
