#include "serve/log.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <climits>

#include "formats/text.h"

namespace flitlab::serve {

void Log::say(std::string_view line) {
  std::string text = left_out_ == 0 ? "" : fmt::format("{} lines were left out of this log.\n", left_out_);
  text += formats::printable(line) + '\n';
  // A pipe that is ready has room for PIPE_BUF bytes.
  for (std::string_view left = text; !left.empty();) {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    const bool ready = poll(&output, 1, 0) == 1 && output.revents == POLLOUT;
    const std::string_view part = left.substr(0, PIPE_BUF);
    const ssize_t written = ready ? write(STDERR_FILENO, part.data(), part.size()) : 0;
    if (written <= 0) {
      ++left_out_;
      return;
    }
    left.remove_prefix(static_cast<std::size_t>(written));
  }
  left_out_ = 0;
}

}  // namespace flitlab::serve
