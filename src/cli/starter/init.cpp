#include <cerrno>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <system_error>

#include "base/embedded.h"
#include "cli/command.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

struct InitOptions {
  std::string path = "scenario.toml";
  bool json = false;
};

Expected<> write_new_file(const std::string& path, std::string_view text) {
  // NOLINTNEXTLINE(*-owning-memory): it is closed below, where the result matters.
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr && errno == EEXIST)
    return fail(path, "exists already, and is left as it is; name another file");
  if (file == nullptr) return fail(path, "cannot be written: {}", std::generic_category().message(errno));
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && written) return {};  // NOLINT(*-owning-memory)
  const std::string cause = std::generic_category().message(errno);
  std::remove(path.c_str());
  return fail(path, "cannot be written: {}", cause);
}

std::string tell_of_starter(const InitOptions& options) {
  using Json = nlohmann::ordered_json;
  if (!options.json)
    return fmt::format("Wrote {0}. Run it with: flitlab run {0}\n", formats::printable(options.path));
  return Json{{"format", 1}, {"file", options.path}}.dump(2, ' ', true, Json::error_handler_t::replace) +
         '\n';
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  return {"init",
          "Write a commented scenario to start from",
          {{"file", "FILE", "One that does not exist yet (default scenario.toml)", &options->path},
           {"--json", "", "Print one JSON document", &options->json}},
          [options] {
            return write_new_file(options->path, embedded_file("cli/starter/embedded/starter.toml"))
                .and_then([&] { return print(tell_of_starter(*options)); })
                .map([] { return Exit::kOk; });
          }};
}

}  // namespace flitlab::cli
