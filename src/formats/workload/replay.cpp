#include "formats/workload/replay.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "base/field.h"
#include "formats/workload/cache_filter.h"
#include "formats/workload/records.h"
#include "formats/workload/unpack.h"

namespace flitlab::formats::workload {
namespace {

using Request = traffic::Trace::Request;

bool is_champsim(std::optional<Format> format) {
  return format == Format::kChampSim || format == Format::kCloudSuite;
}

Expected<Records> open_records(const Options& options) {
  const std::string& path = *options.file;
  return unpack(path).and_then([&](intake::Lines::Read read) -> Expected<Records> {
    if (is_champsim(options.format)) return champsim_records(std::move(read), path, *options.format);
    return text_records(intake::Lines{std::move(read), path}, options.format);
  });
}

/// Turns records into requests: splits them into lines, passes those through the cache, and times the rest.
class Replay {
 public:
  static Expected<Replay> open(const Options& options) {
    return open_records(options).and_then([&](Records records) -> Expected<Replay> {
      if (!options.cache && (records.format == Format::kLackey || is_champsim(records.format))) {
        return fail(
            *options.file,
            "these accesses were taken before any cache, and would overstate the traffic greatly; set "
            R"(trace_cache to the size of one, as in "32MiB", or to 0 to replay them all)");
      }
      return Replay{options, std::move(records)};
    });
  }

  /// None at the end.
  Expected<std::optional<Request>> next() {
    while (given_ == ready_.size()) {
      ready_.clear();
      given_ = 0;
      record_ = {.touches = std::move(record_.touches)};
      record_.touches.clear();
      const Expected<bool> found = records_.next(record_);
      if (!found) return tl::unexpected{found.error()};
      if (!*found) return std::optional<Request>{};
      if (const Expected<> taken = take_record(); !taken) return tl::unexpected{taken.error()};
    }
    return std::optional{ready_[given_++]};
  }

  void report(sim::Report& report) const {
    report.count("trace.records", records_read_);
    report.count("trace.skipped_lines", skipped_);
    report.count("trace.taken_as_reads", taken_as_reads_);
    report.count("trace.instructions", instructions_);
    if (!cache_) return;
    report.count("trace.cache.hits", hits_, /*notable=*/true);
    report.count("trace.cache.misses", misses_);
    report.count("trace.cache.left_dirty", cache_->dirty_lines());
  }

 private:
  Replay(const Options& options, Records records)
      : name_{*options.file}, tick_{options.tick}, records_{std::move(records)} {
    if (options.cache > 0U) cache_.emplace(*options.cache, options.cache_ways);
  }

  Expected<> take_record() {
    ++(record_.oddity == Record::Oddity::kNoRecord ? skipped_ : records_read_);
    if (record_.oddity == Record::Oddity::kTakenAsRead) ++taken_as_reads_;
    instructions_ += std::min(record_.instructions, ~instructions_);
    now_ = std::max({now_, record_.cycle, instructions_});
    for (const auto& [address, write, size] : record_.touches) {
      for (std::uint64_t line = address / kLineBytes; line <= (address + (size - 1)) / kLineBytes; ++line)
        touch(line, write);
    }
    return ready_.empty() ? Expected<>{} : set_times();
  }

  void touch(std::uint64_t line, bool write) {
    if (!cache_) {
      ready_.push_back({line, write});
      return;
    }
    const CacheFilter::Outcome outcome = cache_->touch(line, write);
    ++(outcome.miss ? misses_ : hits_);
    if (outcome.miss) ready_.push_back({line, false});
    if (outcome.written_back) ready_.push_back({*outcome.written_back, true});
  }

  Expected<> set_times() {
    if (!start_) start_ = now_;
    if (!tick_ && record_.cycle > *start_) {
      return fail(name_,
                  R"(it gives cycles, but not their length; set trace_tick to that, as in "0.625ns", or )"
                  "to 0 to replay it as fast as can be");
    }
    const Uint128 time =
        Uint128{now_ - *start_} * static_cast<std::uint64_t>(tick_.value_or(Duration{}).count());
    if (time >= static_cast<std::uint64_t>(kEndOfTime.time_since_epoch().count())) {
      return fail(name_, "with this trace_tick, record {} lies past the limit of an hour of simulated time",
                  records_read_);
    }
    for (Request& request : ready_) request.time = Duration{static_cast<std::int64_t>(time)};
    return {};
  }

  std::string name_;
  std::optional<Duration> tick_;
  Records records_;
  std::optional<CacheFilter> cache_;
  Record record_;
  std::vector<Request> ready_;  // Those of `record_`.
  std::size_t given_ = 0;
  std::uint64_t now_ = 0;               // In ticks.
  std::optional<std::uint64_t> start_;  // Of the first request.

  std::uint64_t records_read_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t taken_as_reads_ = 0;
  std::uint64_t instructions_ = 0;
  std::uint64_t hits_ = 0;
  std::uint64_t misses_ = 0;
};

traffic::Trace::Reader reader_of(const Options& options) {
  return [replay = Replay::open(options), name = *options.file]() mutable -> Expected<Request> {
    const auto request = replay.and_then([](Replay& opened) { return opened.next(); });
    if (!request) return tl::unexpected{request.error()};
    if (!*request) return fail(name, "the file has become shorter since the scenario was read");
    return **request;
  };
}

}  // namespace

Expected<Survey> survey(const Options& options, std::uint64_t most, std::uint64_t lines) {
  Expected<Replay> replay = Replay::open(options);
  if (!replay) return tl::unexpected{replay.error()};
  // A caller of the library may be in another folder by the time of the run.
  std::error_code error;
  Options fixed = options;
  fixed.file = std::filesystem::absolute(*options.file, error).string();
  if (error) return fail(*options.file, "cannot be read: {}", error.message());
  Survey found{.trace = {.open = [fixed] { return reader_of(fixed); }}};
  std::uint64_t wrapped = 0;
  while (found.reads + found.writes < most) {
    const auto next = replay->next();
    if (!next) return tl::unexpected{next.error()};
    if (!*next) break;
    const Request& request = **next;
    ++(request.write ? found.writes : found.reads);
    if (request.line >= lines) ++wrapped;
    if (request.time > Duration{}) found.trace.length = request.time;
  }
  if (found.reads + found.writes == 0)
    return fail(*options.file, "the file has no load or store in this format");
  sim::Report report;
  replay->report(report);
  report.count("trace.wrapped", wrapped);
  found.trace.figures = std::move(report.figures);
  return found;
}

}  // namespace flitlab::formats::workload
