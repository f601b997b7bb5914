#include "cli/guest/transcript.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "formats/text.h"

namespace flitlab::cli {

using Stream = serve::Guest::Stream;

void Transcript::take(Stream stream, std::string_view text) {
  if (stream == Stream::kConsole && !options_.console) return;
  std::string& held = held_[raw(stream)];
  held += text;
  if (options_.keeps && stream != Stream::kConsole) return;
  if (!options_.labels) pass_on(stream, std::exchange(held, {}));
  for (std::size_t end = 0; (end = held.find('\n')) != std::string::npos; held.erase(0, end + 1))
    pass_on(stream, formats::printable(host_) + ": " + held.substr(0, end + 1));
}

void Transcript::pass_on(Stream stream, std::string_view text) {
  if (stream != Stream::kOutput) {
    std::fwrite(text.data(), 1, text.size(), stderr);
  } else if (written_) {
    written_ = print(text);
  }
}

Expected<> Transcript::finish(std::optional<int> status) {
  status_ = status;
  for (const Stream stream : {Stream::kOutput, Stream::kErrors}) {
    if (!options_.keeps && !held_[raw(stream)].empty()) take(stream, "\n");
  }
  return written_;
}

std::string Transcript::to_json(const std::string& results, std::span<const Transcript> transcripts) {
  using Json = nlohmann::ordered_json;
  Json document = Json::parse(results);
  for (const Transcript& transcript : transcripts) {
    if (transcript.status_ != 0) document["ok"] = false;
    document["guests"][transcript.host_] = {
        {"status", transcript.status_ ? Json(*transcript.status_) : Json()},
        {"stdout", transcript.held_[raw(Stream::kOutput)]},
        {"stderr", transcript.held_[raw(Stream::kErrors)]}};
  }
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace flitlab::cli
