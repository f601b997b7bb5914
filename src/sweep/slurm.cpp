// SQLite's locks cannot be trusted across machines, so each task appends its points to a file of its own, a
// line for each, and only the submitter opens the database.

#include "sweep/slurm.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>
#include <thread>

#include "formats/file.h"
#include "serve/process.h"
#include "sweep/json.h"

namespace flitlab::sweep {
namespace {

namespace fs = std::filesystem;

/// In the parts' folder: the plan on one line, and then a line for each task with its points.
constexpr const char* kOrders = "orders";
constexpr const char* kJobId = "job";
constexpr const char* kPartEnding = ".points";

constexpr std::string_view kScript = R"(#!/bin/sh
exec "$1" sweep task "$SLURM_ARRAY_TASK_ID" --jobs "${SLURM_CPUS_PER_TASK:-1}"
)";

std::string line_of(const fs::path& path, std::size_t index = 0) {
  std::ifstream file{path};
  std::string line;
  for (std::size_t at = 0; at <= index; ++at) {
    if (!std::getline(file, line)) return {};
  }
  return line;
}

/// From `offset` on, which it advances. A line without its end is still being written, or was cut by a kill.
std::vector<Record> read_part(const fs::path& path, std::streamoff& offset, std::size_t most) {
  std::vector<Record> records;
  std::ifstream file{path};
  file.seekg(offset);
  for (std::string line; records.size() < most && std::getline(file, line) && !file.eof();) {
    offset = file.tellg();
    if (std::optional<Record> record = record_from_line(line)) records.push_back(std::move(*record));
  }
  return records;
}

class Parts {
 public:
  explicit Parts(Store& store) : store_{store}, folder_{fs::absolute(parts_folder(store))} {}

  /// A folder that another sweep has left would pass its points for ours.
  [[nodiscard]] Expected<> check_owner() const {
    if (!fs::exists(folder_) || fs::is_empty(folder_)) return {};
    const Expected<Plan> plan = plan_from_json(line_of(folder_ / kOrders), {});
    if (plan && plan->difference_from(store_.plan()).empty()) return {};
    return fail(parts_folder(store_), "it is not of this sweep; remove it, or give another --out");
  }

  Expected<> merge() {
    constexpr std::size_t kBatch = 1000;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder_, absent}) {
      const fs::path& part = entry.path();
      while (part.extension() == kPartEnding) {
        const std::vector<Record> records = read_part(part, offsets_[part], kBatch);
        if (records.empty()) break;
        if (Expected<> added = store_.add(records); !added) return added;
      }
    }
    return {};
  }

  [[nodiscard]] Expected<bool> is_queued() const {
    const std::string id = line_of(folder_ / kJobId);
    if (id.empty()) return false;
    return serve::Process::output_of({"squeue", "--me", "--noheader", "--format=%F"})
        .map(
            [&](const std::string& ids) { return ('\n' + ids).find('\n' + id + '\n') != std::string::npos; });
  }

  Expected<> submit(const std::vector<std::size_t>& points, const Array& array) {
    std::vector<Json> shares(std::min(array.tasks, points.size()));
    for (std::size_t index = 0; index < points.size(); ++index)
      shares[index % shares.size()].push_back(points[index]);
    std::string orders = to_json(store_.plan()) + '\n';
    for (const Json& share : shares) orders += compact(share) + '\n';

    std::vector<std::string> words{"sbatch", "--job-name=flitlab-sweep", "--output=%a.log"};
    words.insert(words.end(), array.options.begin(), array.options.end());
    words.insert(words.end(),
                 {"--parsable", fmt::format("--array=0-{}", shares.size() - 1), "--chdir=" + folder_.string(),
                  folder_ / "task.sh", fs::read_symlink("/proc/self/exe")});
    remove();
    std::error_code error;  // Writing tells of it.
    fs::create_directory(folder_, error);
    return formats::write_file(folder_ / kOrders, orders)
        .and_then([&] { return formats::write_file(folder_ / "task.sh", kScript); })
        .and_then([&] { return serve::Process::output_of(words); })
        .and_then([&](const std::string& id) {
          return formats::write_file(folder_ / kJobId, id.substr(0, id.find(';')));
        });
  }

  void remove() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    offsets_.clear();
  }

 private:
  Store& store_;
  fs::path folder_;
  std::map<fs::path, std::streamoff> offsets_;
};

/// Until no point is pending, or the array has left the queue. False if `go_on` has stopped it.
Expected<bool> follow(Parts& parts, const Store& store, const std::function<bool(std::size_t)>& go_on) {
  using std::chrono::milliseconds;
  // The controller is asked ever more seldom.
  for (milliseconds pause{200};; pause = std::min(pause * 5 / 4, milliseconds{10'000})) {
    const Expected<bool> queued = parts.is_queued();
    const auto pending = parts.merge().and_then([&] { return store.pending(); });
    if (!pending) return tl::unexpected{pending.error()};
    for (milliseconds waited{}; waited < pause; waited += milliseconds{100}) {
      if (!go_on(pending->size())) return false;
      if (pending->empty()) return true;
      if (!queued || !*queued) return queued.map([](bool) { return true; });
      std::this_thread::sleep_for(milliseconds{100});
    }
  }
}

}  // namespace

std::string parts_folder(const Store& store) { return store.path() + ".parts"; }

Expected<> merge_parts(Store& store) {
  Parts parts{store};
  return parts.check_owner().and_then([&] { return parts.merge(); });
}

Expected<> run_on_slurm(Store& store, const Array& array, const std::function<bool(std::size_t)>& go_on) {
  std::vector<Input> inputs = store.plan().inputs;
  if (Expected<> same = check_inputs(inputs); !same) return same;
  Parts parts{store};
  for (bool submitted = false;; submitted = true) {
    const Expected<bool> ended = parts.check_owner().and_then([&] { return follow(parts, store, go_on); });
    if (!ended || !*ended) return ended.map([](bool) {});
    const Expected<std::vector<std::size_t>> pending = store.pending();
    if (pending && pending->empty()) parts.remove();
    if (!pending || pending->empty() || submitted) return pending.map([](const auto&) {});
    if (Expected<> sent = parts.submit(*pending, array); !sent) return sent;
  }
}

Expected<> run_task(std::size_t task, unsigned jobs) {
  const Json share = Json::parse(line_of(kOrders, task + 1), nullptr, /*allow_exceptions=*/false);
  if (!share.is_array()) return fail(kOrders, "there are none for task {} here; `--slurm` runs this", task);
  const fs::path part = std::to_string(task) + kPartEnding;
  auto points = share.get<std::set<std::size_t>>();
  std::streamoff offset = 0;
  for (std::vector<Record> one; !(one = read_part(part, offset, 1)).empty();) points.erase(one[0].point);

  const auto append = [&](const Record& record) {
    return formats::write_file(part, to_line(record) + '\n', std::ios::app);
  };
  return formats::write_file(part, "\n", std::ios::app)
      .and_then([] { return plan_from_json(line_of(kOrders), kOrders); })
      .and_then([&](const Plan& plan) {
        return run_points(plan, std::vector(points.begin(), points.end()), jobs, append, [] { return true; });
      });
}

}  // namespace flitlab::sweep
