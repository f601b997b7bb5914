#include <unistd.h>

#include <csignal>
#include <memory>

#include "cli/sweep/view.h"
#include "cli/verify.h"
#include "formats/quantity.h"
#include "formats/table.h"
#include "formats/text.h"
#include "sweep/slurm.h"

namespace flitlab::cli {
namespace {

// A signal handler can reach nothing but a global.
volatile std::sig_atomic_t sweep_interrupted = 0;  // NOLINT(*-avoid-non-const-global-variables)

Expected<unsigned> jobs_of(const std::string& text) {
  return stimulus::campaign_of({.jobs = text}).map([](const auto& campaign) { return campaign.jobs; });
}

/// On a terminal, one line that changes. Elsewhere, a line for each tenth.
class SweepProgress {
 public:
  explicit SweepProgress(std::size_t points) : points_{points} {}

  /// False once Ctrl-C has come.
  bool tell(std::size_t pending) {
    const std::size_t ended = points_ - pending;
    const std::size_t mark = terminal_ ? ended : 10 * ended / points_;
    if (std::exchange(mark_, mark) != mark) {
      fmt::print(stderr, "{}{} of {} points{}", terminal_ ? kEraseLine : "", formats::grouped(ended),
                 formats::grouped(points_), terminal_ ? "" : "\n");
    }
    return sweep_interrupted == 0;
  }
  void end() const { fmt::print(stderr, "{}", terminal_ ? kEraseLine : ""); }

 private:
  static constexpr std::string_view kEraseLine = "\r\x1b[K";

  std::size_t points_;
  std::optional<std::size_t> mark_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
};

struct SweepOptions {
  std::string file = "sweep.sqlite";
  std::string scenario;
  std::vector<std::string> settings;
  std::vector<std::string> varied;
  std::string seeds;
  bool check = false;
  stimulus::Options constraints;

  std::string jobs;
  bool slurm = false;
  std::string tasks;
  std::vector<std::string> sbatch;
  SweepView view;

  /// After those of `own`.
  std::vector<Argument> arguments(std::vector<Argument> own) {
    own.insert(own.end(),
               {{"--jobs", "N", "Points at once on this machine; one for each core by default", &jobs},
                {"--slurm", "", "Run the points as a Slurm job array, and wait for it", &slurm},
                {"--tasks", "N", "Of that array; at most 100 by default", &tasks},
                {"--sbatch", "OPTION", "For sbatch, as in --sbatch=--time=30; may be repeated", &sbatch}});
    std::ranges::move(view.arguments(), std::back_inserter(own));
    return own;
  }

  [[nodiscard]] Expected<> check_usage() const {
    if (!tasks.empty() && formats::parse_whole(tasks).value_or(0) == 0)
      return fail("--tasks " + tasks, "expected a whole number, 1 or more");
    if (!slurm && !(tasks.empty() && sbatch.empty())) return fail("--tasks, --sbatch", "these need --slurm");
    if (slurm && !jobs.empty())
      return fail("--jobs", "with --slurm, give --tasks and --sbatch=--cpus-per-task=N");
    return jobs_of(jobs).and_then([&](unsigned) { return view.check_usage(); });
  }
};

Expected<> run_here(sweep::Store& store, unsigned jobs, SweepProgress& progress) {
  return merge_parts(store).and_then([&] { return store.pending(); }).and_then([&](const auto& points) {
    std::size_t pending = points.size();
    progress.tell(pending);
    const auto take = [&](const sweep::Record& record) {
      --pending;
      return store.add({&record, 1});
    };
    return run_points(store.plan(), points, jobs, take, [&] { return progress.tell(pending); });
  });
}

Expected<Exit> run_sweep(const SweepOptions& options, sweep::Store store) {
  constexpr std::uint64_t kDefaultTasks = 100;
  if (const std::string& release = store.plan().release; release != FLITLAB_VERSION) {
    return fail(store.path(), "flitlab {} began it, and its numbers may differ; only `sweep show` can use it",
                release);
  }
  const sweep::Array array{formats::parse_whole(options.tasks).value_or(kDefaultTasks), options.sbatch};
  SweepProgress progress{store.plan().points()};
  const auto previous = std::signal(SIGINT, [](int) { sweep_interrupted = 1; });
  const Expected<> ran =
      options.slurm ? run_on_slurm(store, array, [&](std::size_t pending) { return progress.tell(pending); })
                    : run_here(store, jobs_of(options.jobs).value(), progress);
  std::signal(SIGINT, previous);
  progress.end();
  return ran.and_then([&] { return store.pending(); }).and_then([&](const auto& pending) {
    if (!pending.empty()) {
      const std::string cause = sweep_interrupted == 0 && options.slurm
                                    ? "The array ended early; its logs are in " + parts_folder(store)
                                : sweep_interrupted == 0
                                    ? "Some points were killed, perhaps for lack of memory"
                                : options.slurm ? "The array goes on"
                                                : "Stopped";
      fmt::print(stderr, "{}. The same command takes the sweep up again.\n", formats::printable(cause));
    }
    const Expected<Exit> exit = options.view.show(store);
    return sweep_interrupted != 0 ? Exit::kInterrupted : exit;
  });
}

Expected<Exit> start_sweep(const SweepOptions& options, const Expected<sweep::Plan>& planned) {
  return options.check_usage()
      .and_then([&] { return planned; })
      .and_then([&](sweep::Plan plan) {
        plan.release = FLITLAB_VERSION;
        return sweep::Store::open_for(plan, options.file);
      })
      .and_then([&](const sweep::Store& store) { return run_sweep(options, store); });
}

Argument out_argument(SweepOptions& options) {
  return {"--out", "FILE", "The results, sweep.sqlite by default. A sweep that is there is taken up again",
          &options.file};
}

Command sweep_run_command() {
  const auto options = std::make_shared<SweepOptions>();
  return {"run", "Run a scenario with each combination of values",
          options->arguments({
              {"scenario", "FILE", "A scenario in TOML", &options->scenario, /*required=*/true},
              {"--vary", "PATH=VALUES",
               "As in link.up.width=4,8,16 or traffic.load.offered=5..50:5GB/s; may be repeated",
               &options->varied},
              {"--seeds", "FIRST..LAST", "Run each combination with each of these", &options->seeds},
              {"--set", "PATH=VALUE", "Change any key, for all points", &options->settings},
              {"--check", "", "Hold every link to the rules", &options->check},
              out_argument(*options),
          }),
          [options] {
            return start_sweep(*options, sweep::plan_runs(options->scenario, options->settings,
                                                          options->varied, options->seeds, options->check));
          }};
}

Command sweep_random_command() {
  const auto options = std::make_shared<SweepOptions>();
  std::vector<Argument> own{
      {"--seeds", "FIRST..LAST", "A point for each", &options->seeds, /*required=*/true},
      out_argument(*options)};
  std::ranges::move(constraint_arguments(options->constraints), std::back_inserter(own));
  return {"random", "Run `flitlab verify random` on a range of seeds", options->arguments(own), [options] {
            return start_sweep(*options, sweep::plan_random(options->constraints, options->seeds));
          }};
}

Command sweep_resume_command() {
  const auto options = std::make_shared<SweepOptions>();
  return {"resume", "Run the points that a sweep lacks, with the scenario that it has kept",
          options->arguments({{"file", "FILE", "A sweep's results", &options->file, /*required=*/true}}),
          [options] {
            return options->check_usage()
                .and_then([&] { return sweep::Store::open(options->file); })
                .and_then([&](const sweep::Store& store) { return run_sweep(*options, store); });
          }};
}

Command sweep_show_command() {
  const auto options = std::make_shared<SweepOptions>();
  std::vector<Argument> arguments = options->view.arguments();
  arguments.push_back({"file", "FILE", "A sweep's results", &options->file, /*required=*/true});
  return {"show", "Print, export or plot the points that have ended", arguments, [options] {
            return options->view.check_usage()
                .and_then([&] { return sweep::Store::open(options->file); })
                .and_then([&](sweep::Store store) {
                  return merge_parts(store).and_then([&] { return options->view.show(store); });
                });
          }};
}

Command sweep_task_command() {
  const auto options = std::make_shared<SweepOptions>();
  return {"task",
          "Be one task of a job array. --slurm runs this",
          {{"index", "N", "In the array", &options->tasks, /*required=*/true},
           {"--jobs", "N", "Points at once", &options->jobs}},
          [options]() -> Expected<Exit> {
            const std::optional<std::uint64_t> task = formats::parse_whole(options->tasks);
            if (!task) return fail(options->tasks, "expected a whole number");
            return jobs_of(options->jobs)
                .and_then([&](unsigned jobs) { return sweep::run_task(*task, jobs); })
                .map([] { return Exit::kOk; });
          }};
}

}  // namespace

Command sweep_command() {
  return {.name = "sweep",
          .help = "Many runs, here or on Slurm, into one SQLite file",
          .subcommands = {sweep_run_command(), sweep_random_command(), sweep_resume_command(),
                          sweep_show_command(), sweep_task_command()}};
}

}  // namespace flitlab::cli
