#pragma once

#include "base/error.h"
#include "formats/decode/report.h"
#include "formats/intake/lines.h"

namespace flitlab::formats::decode {

/// One record for each function in the output of lspci: its bytes, its text, or both.
Expected<> decode_config(intake::Lines& lines, Report& report);
/// One function's configuration space, from its start.
Expected<> decode_config(ByteView space, Report& report);

}  // namespace flitlab::formats::decode
