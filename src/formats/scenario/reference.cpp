#include <fmt/format.h>

#include "formats/quantity.h"
#include "formats/scenario.h"
#include "formats/scenario/draft.h"
#include "formats/scenario/faults.h"
#include "formats/scenario/limits.h"
#include "formats/scenario/profiles.h"

namespace flitlab::formats {
namespace {

using scenario::KeyDoc;

constexpr std::string_view kIntroduction = R"(# Scenario reference

<!-- Written by `./dev docs` from the keys in src/formats/scenario/. Edit those. -->

A scenario is a TOML file in UTF-8, in which every part is a named table. It says what each part offers, and the run
finds out what comes of that. [examples/pooling.toml](../examples/pooling.toml) is a whole one, and
[`--set`](commands.md#--set) changes any key from the command line.

Hosts, switches and devices share one set of names. A name is any text without `.`, `:`, `=` or control characters.
Results list the parts in the order of the file. A device has one link, and a switch one towards each host that it serves.

## Units

Quantities are text. A space before the unit is fine, and so is either case.

| Quantity | Examples | Note |
|---|---|---|
| Size | `"16GiB"`, `"16G"`, `"16GB"`, `4096` | `GiB` and `G` are binary, `GB` is decimal, and a bare number is bytes. K to P. `Gb` could be bits, and is refused |
| Bandwidth | `"38.4GB/s"`, `"32 GiB/s"` | A size, per second |
| Time | `"80ns"`, `"1.5us"`, `"1.5 µs"` | From `fs` to `s` |
| Rate, width | `32`, `"32GT/s"`, `16`, `"x16"` | |
| Whole number | `1_000_000`, `1e6` | |
)";

/// One table of the plain keys, and then a section for each key that holds tables.
std::string sections(const std::string& path, std::span<const KeyDoc> keys) {
  std::string rows;
  std::string below;
  for (const KeyDoc& key : keys) {
    if (!key.named) {
      rows += fmt::format("| `{}` | {} | {} | {} |\n", key.name, key.values,
                          key.fallback.empty() ? "required" : key.fallback, key.about);
    }
    if (key.named || !key.fields.empty()) {
      const std::string inner = fmt::format("{}{}{}", path, key.name, key.named ? ".NAME" : "");
      below += fmt::format("\n## `{}`\n\n{}\n{}", inner, key.about, sections(inner + ".", key.fields));
    }
  }
  if (rows.empty()) return below;
  return fmt::format("\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n{}{}", rows, below);
}

std::string limits() {
  using namespace scenario;
  return fmt::format(R"(
## Limits

A scenario past one of these is refused before anything is built.

| What | Limit |
|---|---|
| File | {} |
| Line | {} |
| Nesting of brackets, and parts of a dotted key | {} |
| Values in the file | {} |
| Name | {} bytes |
| Hosts, switches, devices, links, regions, traffic sources and faults | {} of each |
| Managers | The 247 EIDs, less those of switches and devices |
)",
                     format_bytes(kMaxFileBytes), format_bytes(kMaxLineBytes), kMaxNesting, kMaxValues,
                     kMaxNameBytes, kMaxParts);
}

}  // namespace

std::string scenario_reference() {
  return fmt::format("{}\n## Top level\n{}{}{}{}", kIntroduction,
                     sections("", scenario::scenario_keys().docs()), scenario::fault_kinds_reference(),
                     scenario::profiles_reference(), limits());
}

}  // namespace flitlab::formats
