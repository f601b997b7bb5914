#include <memory>

#include "cli/capture/recording.h"
#include "cli/scenario_options.h"
#include "formats/quantity.h"
#include "formats/results.h"
#include "serve/server.h"

namespace flitlab::cli {
namespace {

struct ServeOptions {
  ScenarioOptions scenario;
  Recording::Options recording;
  std::vector<std::string> addresses;
  std::string background_time = "0s";
};

Expected<serve::Options> server_options(const ServeOptions& given) {
  serve::Options options;
  for (const std::string& text : given.addresses) {
    const Expected<serve::Address> address = serve::parse_address(text);
    if (!address) return fail("--mctp " + address.error().where, "{}", address.error().cause);
    options.addresses.push_back(*address);
  }
  const std::chrono::duration<double, std::femto> time{
      formats::parse_femtoseconds(given.background_time).value_or(-1)};
  const bool in_range = time.count() >= 0 && time <= std::chrono::hours{1};
  if (!in_range)
    return fail("--background-time " + given.background_time, "expected a time up to 3600s, such as 500ms");
  options.background_time = std::chrono::ceil<std::chrono::nanoseconds>(time);
  return options;
}

Expected<Exit> run_serve(const ServeOptions& given) {
  const Expected<serve::Options> options = server_options(given);
  if (!options) return tl::unexpected{options.error()};
  Expected<fabric::Description> description = given.scenario.load();
  if (!description) return tl::unexpected{description.error()};

  fabric::Simulation simulation{std::move(*description)};
  const auto recording = Recording::start(given.recording, simulation, given.scenario.path);
  if (!recording) return tl::unexpected{recording.error()};
  const Expected<serve::Ending> ending = serve::run_server(simulation, *options);
  if (!ending) return tl::unexpected{ending.error()};

  formats::Traces traces;
  const fabric::Results results = (*recording)->finish(traces);
  Expected<> printed =
      print(given.scenario.json ? formats::to_json(results, traces) : formats::to_text(traces.checks));
  const bool clean = !given.recording.check || results.violations.empty();
  return (*recording)->written().and_then([&] { return printed; }).map([&] {
    return *ending == serve::Ending::kSignal && clean ? Exit::kOk : Exit::kFailure;
  });
}

}  // namespace

Command serve_command() {
  const auto options = std::make_shared<ServeOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back({"--mctp", "ADDRESS",
                       "Listen on unix:PATH, tcp:PORT (loopback), tcp:HOST:PORT, pty or pty:LINK, with no "
                       "authentication; may be repeated",
                       &options->addresses, /*required=*/true});
  arguments.push_back({"--background-time", "DURATION",
                       "Keep each background command running for this long by the wall clock",
                       &options->background_time});
  std::ranges::move(options->recording.arguments(), std::back_inserter(arguments));
  return {"serve", "Run a scenario, and keep its fabric alive for outside managers", arguments,
          [options] { return run_serve(*options); }};
}

}  // namespace flitlab::cli
