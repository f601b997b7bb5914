#pragma once

#include <string_view>

#include "base/error.h"
#include "formats/decode/report.h"
#include "formats/intake/lines.h"

namespace flitlab::formats::decode {

/// Whether a file that begins so is from the kernel's log or trace, or holds lspci's header logs.
bool is_kernel_log(std::string_view head);

/// Each logged header becomes a record, and each AER report a message. Other lines are counted and skipped.
Expected<> decode_kernel_log(intake::Lines& lines, bool flit_mode, Report& report);

}  // namespace flitlab::formats::decode
