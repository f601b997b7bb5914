#include "cli/program.h"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/assert.h"

namespace flitlab::testing {
namespace {

/// False at the end.
bool read_more(int descriptor, std::string& text) {
  std::array<char, 4096> block{};
  const ssize_t length = read(descriptor, block.data(), block.size());
  if (length > 0) text.append(block.data(), static_cast<std::size_t>(length));
  return length > 0;
}

std::string read_rest(int descriptor) {
  std::string text;
  while (read_more(descriptor, text)) {
  }
  close(descriptor);
  return text;
}

}  // namespace

Program::Program(std::vector<std::string> arguments, Stderr kind) {
  arguments.insert(arguments.begin(), FLITLAB_PROGRAM);
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> out{};
  std::array<int, 2> err{};
  ensure(pipe(out.data()) == 0, "a pipe opens");
  ensure((kind == Stderr::kPipe ? pipe(err.data())
                                : openpty(&err.front(), &err.back(), nullptr, nullptr, nullptr)) == 0,
         "a pipe or a terminal opens");
  const pid_t child = fork();
  ensure(child >= 0, "a process starts");
  if (child == 0) {
    dup2(out.back(), STDOUT_FILENO);
    dup2(err.back(), STDERR_FILENO);
    if (chdir(FLITLAB_SOURCE_DIR) == 0) execv(argv.front(), argv.data());
    _exit(127);
  }
  close(out.back());
  close(err.back());
  pid_ = child;
  out_ = out.front();
  err_ = err.front();
}

bool Program::await_error(const std::string& text) {
  while (finished_.err.find(text) == std::string::npos) {
    if (!read_more(err_, finished_.err)) return false;
  }
  return true;
}

void Program::interrupt() const { kill(pid_, SIGINT); }

Finished Program::finish() {
  finished_.out = read_rest(out_);
  finished_.err += read_rest(err_);
  int status = 0;
  if (waitpid(pid_, &status, 0) == pid_ && WIFEXITED(status)) finished_.status = WEXITSTATUS(status);
  return finished_;
}

Finished run_program(std::vector<std::string> arguments) { return Program{std::move(arguments)}.finish(); }

}  // namespace flitlab::testing
