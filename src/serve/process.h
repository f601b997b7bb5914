#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "serve/descriptor.h"

namespace flitlab::serve {

/// A connected pair of stream sockets: our end, and one for a child.
struct SocketPair {
  static Expected<SocketPair> open();

  Descriptor ours;
  Descriptor theirs;
};

/// A child that outlives neither this object nor the thread that started it, however that ends.
class Process {
 public:
  struct Options {
    std::span<const Descriptor> inherited;
    /// -1: it shares our terminal. Otherwise its standard output, and it has neither input nor the terminal's
    /// signals.
    int output = -1;
  };

  /// The first word is looked for on the PATH.
  static Expected<Process> start(std::vector<std::string> words, const Options& options);
  /// Runs a program to its end, and gives its standard output if it succeeds.
  static Expected<std::string> output_of(const std::vector<std::string>& words);

  Process(const Process&) = delete;
  Process(Process&& other) noexcept : id_{std::exchange(other.id_, 0)} {}
  Process& operator=(const Process&) = delete;
  Process& operator=(Process&&) = delete;
  ~Process();

  /// Its exit status, as a shell tells it. Once.
  int wait();

 private:
  explicit Process(pid_t id) : id_{id} {}

  pid_t id_;
};

/// What has come, without waiting if poll(2) found it readable. Empty at the end of the stream.
std::string read_some(const Descriptor& stream);

}  // namespace flitlab::serve
