#include <memory>

#include "cli/verify.h"
#include "verify/explore/options.h"
#include "verify/explore/report.h"

namespace flitlab::cli {
namespace {

struct ExploreOptions {
  explore::Options search;
  bool json = false;
};

Expected<Exit> run_explore(const ExploreOptions& options) {
  return explore::run(options.search).and_then([&](const std::vector<explore::Outcome>& outcomes) {
    return print(options.json ? to_json(outcomes) : to_text(outcomes)).map([&] {
      return clean(outcomes) ? Exit::kOk : Exit::kFailure;
    });
  });
}

Command explore_command() {
  const auto options = std::make_shared<ExploreOptions>();
  explore::Options& search = options->search;
  return {
      "explore",
      "Search every state of two ARB/MUXes within a bound, and show the shortest ladder that goes wrong",
      {
          {"--flit", "68b|256b", "Only this flit mode", &search.flit},
          {"--vlsms", "1|2", "Only links with CXL.io alone, or only those with CXL.cachemem too",
           &search.vlsms},
          {"--requests", "N|any", "Link layer requests on one path, at most 100", &search.requests},
          {"--faults", "N", "Faults on one path, at most 8", &search.faults},
          {"--in-flight", "N", "ALMPs under way in each direction, at most 7", &search.in_flight},
          {"--allow", "drop|insert", "A fault may also do this to an ALMP; may be repeated", &search.allow},
          {"--without", "watchdog|dwell", "Leave out a safeguard that the standard lacks; may be repeated",
           &search.without},
          {"--max-states", "N", "Give up on a search that has more; 4000000 by default", &search.max_states},
          {"--json", "", "Print one JSON document", &options->json},
      },
      [options] { return run_explore(*options); }};
}

}  // namespace

Command verify_command() {
  return {.name = "verify",
          .help = "Check the model itself",
          .subcommands = {verify_random_command(), explore_command(), verify_compliance_command(),
                          verify_accuracy_command()}};
}

}  // namespace flitlab::cli
