#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/drive.h"
#include "cli/scenario_options.h"
#include "fabric/system.h"
#include "formats/config_dump.h"
#include "formats/results.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

struct DumpOptions {
  ScenarioOptions scenario;
  std::string host;
};

Expected<std::size_t> pick_host(const std::string& wanted, const fabric::Description& description) {
  std::vector<std::string> names(description.hosts.size());
  std::ranges::transform(description.hosts, names.begin(), &fabric::Description::Host::name);
  if (wanted.empty() && names.size() == 1) return 0;
  if (wanted.empty())
    return fail("--host", "the scenario has several hosts, so pick one: {}", formats::either(names));
  const auto found = std::ranges::find(names, wanted);
  if (found == names.end())
    return fail("--host", "there is no host named '{}'; {}", wanted, formats::suggestion(wanted, names));
  return found - names.begin();
}

Expected<Exit> dump(const DumpOptions& options, const fabric::Description& description) {
  return pick_host(options.host, description).and_then([&](std::size_t host) -> Expected<Exit> {
    fabric::Simulation simulation{description, fabric::Simulation::Phase::kEnumeration};
    host::RootComplex& root_complex = simulation.system().hosts[host]->io().root_complex();
    root_complex.request_dump();
    const fabric::Results results = drive(simulation);
    if (!results.finished) return Exit::kInterrupted;
    // The dump shows what there is, and standard error why there is no more.
    if (!results.ok) fmt::print(stderr, "{}", formats::to_text(results));
    return print(options.scenario.json ? formats::to_json(root_complex.dump())
                                       : formats::to_text(root_complex.dump()))
        .map([&] { return results.ok ? Exit::kOk : Exit::kFailure; });
  });
}

}  // namespace

Command dump_config_command() {
  const auto options = std::make_shared<DumpOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back({"--host", "NAME", "The host whose view it is, if there are several", &options->host});
  return {"dump-config", "Print configuration space after enumeration, as `lspci -xxxx` does", arguments,
          [options] {
            return options->scenario.load().and_then(
                [&](const fabric::Description& description) { return dump(*options, description); });
          }};
}

}  // namespace flitlab::cli
