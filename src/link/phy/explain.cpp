#include "link/phy/explain.h"

#include "link/phy/witness.h"

namespace flitlab::phy {

std::vector<std::string> explain(const Channel& channel, std::string_view dsp_name,
                                 std::string_view usp_name) {
  const Medium& medium = channel.medium();
  const Witness link{medium, {{{dsp_name, medium.dsp()}, {usp_name, medium.usp()}}}};
  Sentences why;
  if (const auto outcome = medium.dsp().outcome()) explain_shortfalls(link, *outcome, why);
  explain_failures(link, why);
  for (const fault::Schedule::Entry& entry : medium.schedule().entries()) {
    if (entry.fired == kNever) why.push_back("a fault never fired: " + describe(entry.fault));
  }
  return why;
}

}  // namespace flitlab::phy
