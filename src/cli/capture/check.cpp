#include <memory>

#include "cli/command.h"
#include "cli/intake/input_options.h"
#include "formats/capture/format.h"
#include "formats/table.h"
#include "formats/text.h"
#include "formats/verdict/verdict.h"

namespace flitlab::cli {
namespace {

namespace verdict = formats::verdict;

struct CheckOptions {
  std::string path;
  std::string up_path;
  InputOptions input;
  std::string mode;
  bool from_reset = false;
  bool ladder = false;
  bool json = false;
};

Expected<verdict::Request> request_of(const CheckOptions& options) {
  const Expected<formats::intake::Options> input = options.input.options(formats::intake::Content::kLink);
  if (!input) return tl::unexpected{input.error()};
  if (input->way && !options.up_path.empty())
    return fail("--direction", "of two files, the first goes down and the second up");
  verdict::Request request{.input = *input, .from_reset = options.from_reset, .ladder = options.ladder};
  if (options.mode.empty()) return request;
  const Expected<check::Mode> mode = formats::capture::parse_mode(options.mode);
  if (!mode) return fail("--mode " + options.mode, "{}", mode.error().cause);
  request.mode = *mode;
  return request;
}

void tell_bad_lines(const verdict::Sample<Error>& bad_lines) {
  constexpr std::size_t kMostShown = 20;
  const std::size_t shown = std::min(kMostShown, bad_lines.items.size());
  for (const auto& [where, cause] : std::span{bad_lines.items}.first(shown))
    fmt::print(stderr, "{}: {}\n", formats::printable(where), cause);
  if (bad_lines.count > shown)
    fmt::print(stderr, "{} more bad lines\n", formats::grouped(bad_lines.count - shown));
}

Expected<Exit> run_check(const CheckOptions& options) {
  const Expected<verdict::Request> request = request_of(options);
  if (!request) return tl::unexpected{request.error()};
  std::vector<formats::intake::Lines> files;
  for (const std::string& path : {options.path, options.up_path}) {
    if (path.empty() && !files.empty()) break;
    Expected<formats::intake::Lines> file = formats::intake::Lines::open(path);
    if (!file) return tl::unexpected{file.error()};
    files.push_back(std::move(*file));
  }
  return verdict::judge(std::move(files), *request).and_then([&](const verdict::Verdict& found) {
    tell_bad_lines(found.bad_lines);
    return print(options.json ? to_json(found) : to_text(found)).map([&] {
      return found.violations.count > 0 ? Exit::kFailure : found.ok() ? Exit::kOk : Exit::kBadInput;
    });
  });
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  std::vector<Argument> arguments{
      {"capture", "FILE", "One that `run --out` wrote, or any that `decode` reads; - for standard input",
       &options->path, /*required=*/true},
      {"up", "FILE", "With a file for each direction: the one going up, after the one going down",
       &options->up_path},
      {"--ladder", "", "Show both ends side by side in time", &options->ladder},
      {"--json", "", "Print one JSON document", &options->json},
      {"--mode", "MODE", "What training chose, if the capture lacks it: pcie, or as in cxl,68b,cache,mem,mld",
       &options->mode},
      {"--from-reset", "", "The capture lacks the training, but begins with the link's first flit",
       &options->from_reset}};
  std::ranges::move(options->input.arguments(), std::back_inserter(arguments));
  return {"check", "Hold a capture to the protocol's rules, and tell how its link trained", arguments,
          [options] { return run_check(*options); }};
}

}  // namespace flitlab::cli
