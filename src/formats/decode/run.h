#pragma once

#include <string_view>

#include "base/error.h"
#include "formats/decode/decode.h"
#include "formats/decode/report.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"

namespace flitlab::formats::decode {

/// Decodes a file to its end, and finishes the report. `options` need say nothing that the kind implies.
Expected<> decode_file(std::string_view kind, const Settings& settings, intake::Options options,
                       intake::Lines& lines, Report& report);

/// Refuses what the user gave that would have no effect. `head` is the start of the input, if that is text.
Expected<> check_options(std::string_view kind, const Settings& settings, const intake::Options& options,
                         std::string_view head);

/// Fails for a kind that there is not.
Expected<intake::Content> content_of(std::string_view kind);

}  // namespace flitlab::formats::decode
