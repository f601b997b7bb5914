#include "cli/scenario_options.h"

#include "formats/results.h"
#include "formats/scenario.h"
#include "formats/state_files.h"

namespace flitlab::cli {

std::vector<Argument> ScenarioOptions::arguments() {
  return {
      {"scenario", "FILE", "A scenario in TOML; `flitlab keys` lists its keys", &path, /*required=*/true},
      {"--set", "PATH=VALUE", "Change any key, as in link.up.width=8", &settings},
      {"--state", "DIR", "Keep each switch's saved state there, and start from what is there", &state},
      {"--json", "", "Print one JSON document", &json},
  };
}

Expected<fabric::Description> ScenarioOptions::load() const {
  Expected<fabric::Description> description = formats::load_scenario(path, settings);
  if (!description || state.empty()) return description;
  return formats::attach_state_files(state, *description).map([&] { return std::move(*description); });
}

Expected<Exit> ScenarioOptions::report(const fabric::Results& results, const formats::Traces& traces) const {
  return print(json ? formats::to_json(results, traces) : formats::to_text(results, traces)).map([&] {
    return !results.finished ? Exit::kInterrupted : results.ok ? Exit::kOk : Exit::kFailure;
  });
}

}  // namespace flitlab::cli
