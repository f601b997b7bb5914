#include "serve/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace flitlab::serve {
namespace {

// NOLINTBEGIN(*-vararg): prctl(2), fcntl(2) and open(2) are declared so.
/// In the child. It returns only if the program cannot be run.
void become(std::span<char* const> argv, const Process::Options& options, pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  for (const Descriptor& descriptor : options.inherited) fcntl(descriptor.get(), F_SETFD, 0);
  if (options.output >= 0) {
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(options.output, STDOUT_FILENO);
  }
  execvp(argv.front(), argv.data());
}
// NOLINTEND(*-vararg)

}  // namespace

Expected<SocketPair> SocketPair::open() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail("flitlab", "cannot open a socket: {}", std::generic_category().message(errno));
  return SocketPair{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Expected<Process> Process::start(std::vector<std::string> words, const Options& options) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  Expected<SocketPair> excuse = SocketPair::open();  // It closes unused when the program starts.
  if (!excuse) return tl::unexpected{excuse.error()};

  const pid_t parent = getpid();
  const pid_t id = fork();
  int code = errno;
  if (id == 0) {
    become(argv, options, parent);
    code = errno;
    _exit(write(excuse->theirs.get(), &code, sizeof code) > 0 ? 127 : 126);
  }
  Process child{std::max(id, 0)};
  excuse->theirs = Descriptor{};
  if (id > 0 && read(excuse->ours.get(), &code, sizeof code) <= 0) return child;
  return fail(words.front(), "cannot be run: {}", std::generic_category().message(code));
}

Expected<std::string> Process::output_of(const std::vector<std::string>& words) {
  Expected<SocketPair> output = SocketPair::open();
  if (!output) return tl::unexpected{output.error()};
  Expected<Process> child = start(words, {.output = output->theirs.get()});
  if (!child) return tl::unexpected{child.error()};
  output->theirs = Descriptor{};
  std::string text;
  for (std::string more; !(more = read_some(output->ours)).empty();) text += more;
  if (const int status = child->wait(); status != 0)
    return fail(words.front(), "ended with status {}", status);
  return text;
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  wait();
}

int Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string read_some(const Descriptor& stream) {
  std::array<char, 4096> block{};
  const ssize_t length = read(stream.get(), block.data(), block.size());
  return {block.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

}  // namespace flitlab::serve
