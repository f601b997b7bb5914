#pragma once

#include <string>

#include "base/error.h"
#include "formats/intake/lines.h"

namespace flitlab::formats::workload {

/// The bytes of a regular file that is plain, or packed by gzip, xz, bzip2 or zstd. A call fills all the room
/// that it is given, but at the end.
Expected<intake::Lines::Read> unpack(const std::string& path);

}  // namespace flitlab::formats::workload
