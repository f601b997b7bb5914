#include <memory>
#include <utility>

#include "cli/command.h"
#include "cli/intake/input_options.h"
#include "formats/decode/run.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

namespace decode = formats::decode;

struct DecodeOptions {
  std::string kind;
  std::string file;
  decode::Report::Style style;
  decode::Settings settings;
  InputOptions input;
};

Expected<Exit> run_decode(DecodeOptions& given) {
  const auto content = decode::content_of(given.kind);
  if (!content) return tl::unexpected{content.error()};
  auto options = given.input.options(*content);
  if (!options) return tl::unexpected{options.error()};
  auto lines = formats::intake::Lines::open(given.file);
  if (!lines) return tl::unexpected{lines.error()};

  given.settings.direction = given.input.direction;
  if (auto sound = check_options(given.kind, given.settings, *options, lines->head()); !sound)
    return tl::unexpected{sound.error()};
  decode::Report report{given.style, print};
  const Expected<> done = decode_file(given.kind, given.settings, std::move(*options), *lines, report);
  if (!done) return tl::unexpected{done.error()};

  if (const auto& [count, first, cause] = report.unreadable(); count > 0) {
    const std::string complaint =
        count == 1 ? cause : fmt::format("{} ({} lines cannot be read)", cause, count);
    if (count == report.tally().records()) return fail(lines->where(first), "{}", complaint);
    fmt::print(stderr, "{}: {}\n", formats::printable(lines->where(first)), formats::printable(complaint));
  }
  return report.tally().bad() == 0 ? Exit::kOk : Exit::kFailure;
}

}  // namespace

Command decode_command() {
  const auto given = std::make_shared<DecodeOptions>();
  std::vector<Argument> arguments{
      {"kind", "KIND", "ts, almp, flit68, flit256, tlp, dllp, mctp, cci or config", &given->kind, true},
      {"file", "FILE", "Hex, a capture, a kernel log or the output of lspci; standard input if there is none",
       &given->file},
      {"--json", "", "Print one JSON document", &given->style.json},
      {"--summary", "", "Print only counts, and the first problem of each sort", &given->style.summary},
      {"--layout", "LAYOUT", "Of 256B flits: standard, lopt or pcie. The CRC tells the first two apart",
       &given->settings.layout},
      {"--flit-mode", "", "TLPs and DLLPs have the layout of Flit Mode", &given->settings.flit_mode},
      {"--io-only", "", "The link did not enable CXL.cache or CXL.mem", &given->settings.io_only}};
  for (Argument& argument : given->input.arguments()) arguments.push_back(std::move(argument));
  return {"decode", "Name and check the fields of captured bytes, a kernel log or a configuration space",
          std::move(arguments), [given] { return run_decode(*given); }};
}

}  // namespace flitlab::cli
