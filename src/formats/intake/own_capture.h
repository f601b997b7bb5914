#pragma once

#include "base/error.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"
#include "formats/intake/reader.h"
#include "formats/intake/unit.h"

namespace flitlab::formats::intake {

/// What the transmitters sent, from a capture of `flitlab run --out`. A run of equal ordered sets is one unit
/// for each lane.
Expected<Summary> read_own_capture(Lines& lines, const Options& options, Sink& sink);

}  // namespace flitlab::formats::intake
