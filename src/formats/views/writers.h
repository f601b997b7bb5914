#pragma once

#include <memory>

#include "formats/capture/output.h"

// What `--out` writes for people to look at (docs/views.md).

namespace flitlab::formats::views {

/// waveform.vcd, for GTKWave.
std::unique_ptr<Writer> make_waveform(fabric::System& system, Output& output);
/// timeline.json, for Perfetto.
std::unique_ptr<Writer> make_timeline(fabric::System& system, Output& output);
/// report.html, for a browser.
std::unique_ptr<Writer> make_report(fabric::System& system, Output& output);

}  // namespace flitlab::formats::views
