#include "verify/random/workers.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <memory>
#include <system_error>

namespace flitlab::stimulus {
namespace {

/// Of processor time, so that a busy machine makes no difference. A job needs milliseconds.
constexpr rlim_t kMostSeconds = 60;
constexpr std::size_t kMostLastWords = 1000;
/// Jobs that have ended, and wait for an earlier one.
constexpr std::size_t kMostWaiting = 1024;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }  // NOLINT(*-owning-memory)
};
using File = std::unique_ptr<std::FILE, Closer>;

struct Worker {
  std::uint64_t job = 0;
  File notes{std::tmpfile()};
  File errors{std::tmpfile()};
};

std::string contents(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), '\0');
  text.resize(
      static_cast<std::size_t>(std::max(pread(fileno(file.get()), text.data(), text.size(), 0), ssize_t{0})));
  return text;
}

[[noreturn]] void live(const Jobs& jobs, const Worker& worker) noexcept {
  const rlimit no_core{};
  const rlimit seconds{kMostSeconds, kMostSeconds + 1};
  setrlimit(RLIMIT_CORE, &no_core);
  if (jobs.brief) setrlimit(RLIMIT_CPU, &seconds);
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // NOLINT(*-vararg)
  std::signal(SIGINT, SIG_DFL);
  dup2(fileno(worker.errors.get()), STDERR_FILENO);
  Notebook notebook{worker.notes.get()};
  jobs.work(worker.job, notebook);
  _exit(0);
}

Remains remains_of(const Worker& worker, int status) {
  Remains remains;
  const std::string notes = contents(worker.notes);
  for (std::size_t at = 0, end = 0; (end = notes.find('\0', at)) != std::string::npos; at = end + 1)
    remains.notes.push_back(notes.substr(at, end - at));
  if (status == 0) return remains;
  remains.killed = WIFSIGNALED(status) &&
                   std::ranges::count(std::array{SIGHUP, SIGINT, SIGKILL, SIGTERM}, WTERMSIG(status)) > 0;
  remains.crash = contents(worker.errors).substr(0, kMostLastWords);
  while (remains.crash.ends_with('\n')) remains.crash.pop_back();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) {
    remains.crash = fmt::format("{} after {} s of processor time", kEndless, kMostSeconds);
  } else if (remains.crash.empty()) {
    remains.crash = WIFSIGNALED(status) ? fmt::format("signal {} ended it", WTERMSIG(status))
                                        : fmt::format("it exited with status {}", WEXITSTATUS(status));
  }
  return remains;
}

class Crew {
 public:
  explicit Crew(const Jobs& jobs) : jobs_{jobs} {}
  Crew(const Crew&) = delete;
  Crew(Crew&&) = delete;
  Crew& operator=(const Crew&) = delete;
  Crew& operator=(Crew&&) = delete;
  ~Crew() {
    for (const auto& [pid, worker] : running_) {
      kill(pid, SIGKILL);
      waitpid(pid, nullptr, 0);
    }
  }

  Expected<> run() {
    for (std::uint64_t job = 0; job < jobs_.count; ++job) {
      while (jobs_.brief ? !ended_.contains(job) : ended_.empty()) {
        const bool room =
            started_ < jobs_.count && running_.size() < jobs_.at_once && ended_.size() < kMostWaiting;
        if (!(room ? start() : reap()))
          return fail({}, "cannot run a worker process: {}", std::generic_category().message(errno));
      }
      const auto first = ended_.extract(ended_.begin());
      if (!jobs_.take(first.key(), first.mapped())) break;
    }
    return {};
  }

 private:
  bool start() {
    Worker worker{.job = started_++};
    const pid_t pid = worker.notes && worker.errors ? fork() : -1;
    if (pid == 0) live(jobs_, worker);
    if (pid > 0) running_.emplace(pid, std::move(worker));
    return pid > 0;
  }

  bool reap() {
    int status = 0;
    const pid_t pid = wait(&status);
    if (const auto worker = running_.extract(pid))
      ended_[worker.mapped().job] = remains_of(worker.mapped(), status);
    return pid > 0 || errno == EINTR;
  }

  const Jobs& jobs_;
  std::uint64_t started_ = 0;
  std::map<pid_t, Worker> running_;
  std::map<std::uint64_t, Remains> ended_;
};

}  // namespace

void Notebook::write(std::string_view note) {
  fmt::print(file_, "{}{}", note, '\0');
  std::fflush(file_);
}

Expected<> run_jobs(const Jobs& jobs) { return Crew{jobs}.run(); }

}  // namespace flitlab::stimulus
