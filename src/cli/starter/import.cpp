#include <memory>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "formats/importer/importer.h"

namespace flitlab::cli {
namespace {

struct ImportOptions {
  std::string path;
  bool json = false;
};

Expected<> print_imported(const ImportOptions& options, const formats::importer::Imported& imported) {
  if (options.json) {
    const nlohmann::ordered_json document{
        {"format", 1}, {"from", imported.from}, {"scenario", imported.scenario}, {"notes", imported.notes}};
    return print(document.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + '\n');
  }
  for (const std::string& note : imported.notes) fmt::print(stderr, "{}\n", note);
  return print(imported.scenario);
}

}  // namespace

Command import_command() {
  const auto options = std::make_shared<ImportOptions>();
  return {"import",
          "Print a scenario for a QEMU command line or an OpenCIS file",
          {{"file", "FILE", "The command line as text, or the YAML (default standard input)", &options->path},
           {"--json", "", "Print one JSON document", &options->json}},
          [options] {
            return formats::importer::import_file(options->path)
                .and_then([&](const auto& imported) { return print_imported(*options, imported); })
                .map([] { return Exit::kOk; });
          }};
}

}  // namespace flitlab::cli
