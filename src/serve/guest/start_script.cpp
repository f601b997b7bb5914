#include "serve/guest/start_script.h"

#include <fmt/format.h>

#include <map>

#include "base/embedded.h"

namespace flitlab::serve {
namespace {

std::string create_region_script(const host::AddressMap& map) {
  std::map<std::string, std::string> calls;
  for (const host::AddressMap::Window& window : map.windows) {
    if (window.serials.empty()) continue;
    calls[window.region] +=
        fmt::format("  interleave_set {:#x} {:#x} {} {:#x}\n", raw(window.range.base), window.range.size,
                    window.granularity, fmt::join(window.serials, " "));
  }
  std::string cases;
  std::string names;
  for (const auto& [region, lines] : calls) {
    cases += fmt::format("{})\n{}  ;;\n", shell_word(region), lines);
    names += ' ' + region;
  }
  return fmt::format(
      "{}case ${{1-}} in\n{}*) fail {} ;;\nesac\n", embedded_file("serve/guest/embedded/create-region.sh"),
      cases, shell_word(calls.empty() ? "the scenario gives this host no region" : "name a region:" + names));
}

}  // namespace

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:";
  if (!text.empty() && text != "esac" && text.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string{text};
  std::string word = "'";
  for (const char character : text) word += character == '\'' ? R"('\'')" : std::string(1, character);
  return word + '\'';
}

std::string start_script(const std::string& host, const host::AddressMap& map,
                         const std::optional<std::string>& command) {
  return fmt::format("host={}\ncreate_region={}\n{}{}", shell_word(host),
                     shell_word(create_region_script(map)),
                     command ? "command=" + shell_word(*command) + '\n' : "",
                     embedded_file("serve/guest/embedded/start.sh"));
}

}  // namespace flitlab::serve
