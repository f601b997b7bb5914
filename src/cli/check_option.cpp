#include "cli/check_option.h"

#include "cli/drive.h"
#include "fabric/checkers.h"

namespace flitlab::cli {

Argument CheckOption::argument() {
  return {"--check", "", "Hold the bytes of every link to the rules, with an independent checker", &wanted};
}

fabric::Results CheckOption::drive(fabric::Simulation& simulation, formats::Traces& traces) const {
  if (!wanted) return cli::drive(simulation);
  fabric::Checkers checkers{simulation.system()};
  cli::drive(simulation);
  checkers.finish();
  fabric::Results results = simulation.results();
  for (std::size_t link = 0; link < results.links.size(); ++link)
    traces.checks.push_back(formats::Traces::Check::of(results.links[link].name, checkers.tally(link)));
  return results;
}

}  // namespace flitlab::cli
