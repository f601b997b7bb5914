#include "cli/symbol_options.h"

#include <cmath>

#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

constexpr double kDefaultBlocks = 16;
constexpr double kMaxBlocks = 20'000;

Expected<PortId> find_port(const fabric::Description& description, const std::string& name) {
  std::vector<std::string> names;
  for (const fabric::Description::Link& link : description.links) {
    for (const char* const end : {".dsp", ".usp"}) {
      if (link.name + end == name) return static_cast<PortId>(names.size());
      names.push_back(link.name + end);
    }
  }
  return fail("--symbols " + name, "there is no such port; {}", formats::suggestion(name, names));
}

}  // namespace

std::vector<Argument> SymbolOptions::arguments() {
  return {
      {"--symbols", "LINK.dsp|LINK.usp", "Print what that port sends on each lane, striped and scrambled",
       &port},
      {"--from", "TIME", "Where the symbols begin, as in 12070.5us; by default the first that are sent",
       &from},
      {"--blocks", "N", "How many blocks or ordered sets to print; 16 by default", &blocks},
  };
}

Expected<std::optional<SymbolOptions::Window>> SymbolOptions::window(
    const fabric::Description& description) const {
  if (port.empty()) {
    if (from.empty() && blocks.empty()) return std::nullopt;
    return fail(from.empty() ? "--blocks" : "--from", "it goes with --symbols, which is missing");
  }
  const double start = from.empty() || from == "0" ? 0 : formats::parse_femtoseconds(from).value_or(-1);
  if (start < 0 || start > static_cast<double>(kEndOfTime.time_since_epoch().count())) {
    return fail("--from " + from, "expected a time with its unit, as in 12.07ms, of at most an hour");
  }
  const double count = blocks.empty() ? kDefaultBlocks : formats::parse_number(blocks).value_or(0);
  if (count < 1 || count > kMaxBlocks || std::trunc(count) != count) {
    return fail("--blocks " + blocks, "expected a whole number from 1 to {}", kMaxBlocks);
  }
  return find_port(description, port).map([&](PortId id) {
    return std::optional{Window{id, Instant{Duration{std::llround(start)}}, static_cast<std::size_t>(count)}};
  });
}

}  // namespace flitlab::cli
