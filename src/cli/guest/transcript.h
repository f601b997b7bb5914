#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "serve/guest/guest.h"

namespace flitlab::cli {

/// What a guest's command writes, on its way to our own standard output and error or into a JSON document.
class Transcript {
 public:
  struct Options {
    bool keeps = false;   ///< For JSON, and then only the console is passed on.
    bool labels = false;  ///< Each line starts with the host's name, since there are several.
    bool console = false;
  };

  Transcript(std::string host, Options options) : host_{std::move(host)}, options_{options} {}

  void take(serve::Guest::Stream stream, std::string_view text);
  /// Passes on the lines that have no end. An Error says that some output was lost.
  Expected<> finish(std::optional<int> status);

  /// `results`, a JSON document, with a member `guests`. It stays `ok` only if every status is 0.
  static std::string to_json(const std::string& results, std::span<const Transcript> transcripts);

 private:
  void pass_on(serve::Guest::Stream stream, std::string_view text);

  std::string host_;
  Options options_;
  std::array<std::string, 3> held_;  // By stream.
  std::optional<int> status_;
  Expected<> written_;
};

}  // namespace flitlab::cli
