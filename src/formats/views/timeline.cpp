// The Trace Event Format, which Perfetto imports. A link or a source is a process, and a track is a thread.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <vector>

#include "fabric/load/journeys.h"
#include "fabric/system.h"
#include "formats/views/states.h"
#include "formats/views/writers.h"

namespace flitlab::formats::views {
namespace {

using fabric::load::Journey;

std::string as_json(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

/// Perfetto keeps whole nanoseconds. Rounding both ends of a slice here keeps neighbours from overlapping.
std::int64_t whole_ns(Instant at) {
  return std::chrono::round<std::chrono::nanoseconds>(at.time_since_epoch()).count();
}
std::string microseconds(std::int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

class Timeline final : public Writer {
 public:
  Timeline(fabric::System& system, Output& output)
      : system_{system},
        selection_{output.selection()},
        file_{output.create("timeline.json")},
        sources_(system.stats.size()),
        stays_{system.events, selection_, [this](const Stay& stay) { write_stay(stay); }},
        journeys_{system, [this](const Journey& journey) { sample(journey); }} {
    file_.write(
        fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"format":1,"scenario":{}}},"traceEvents":[)",
                    as_json(output.scenario())));
    for (std::size_t link = 0; link < system.links.size(); ++link) {
      if (selection_.links[link]) name_link(link);
    }
    system.events.phy.faults.subscribe([this](const events::FaultInjected& event) {
      write_mark(event.port, event.at, "fault", event.what);
    });
    system.events.violations.subscribe([this](const events::Violation& event) {
      write_mark(event.port, event.at, event.rule->id, event.detail);
    });
  }

  void finish(const fabric::Results& /*results*/, const Traces& /*traces*/) override {
    stays_.finish(system_.scheduler.now());
    file_.write("\n]}\n");
  }

 private:
  static constexpr std::uint64_t kSamplesPerStride = 128;
  static constexpr std::size_t kThreadsPerProcess = 1000;

  struct Track {
    std::size_t process = 0;
    std::size_t thread = 0;
  };
  struct Source {
    std::uint64_t to_skip = 0;
    std::uint64_t stride = 1;
    std::uint64_t sampled = 0;
    std::vector<Instant> free_from;  // By thread: requests that overlap lie on different ones.
  };

  static Track track_of(PortId port, std::size_t track) {
    return {raw(port) / 2 + 1, raw(port) % 2 * kTracks.size() + track};
  }
  static Track marks_of(std::size_t link) { return {link + 1, 2 * kTracks.size()}; }

  /// A thread's ID is unique in the whole trace, and is no process's.
  void write(Track track, std::string_view name, std::string_view rest) {
    const std::size_t processes = system_.links.size() + sources_.size();
    file_.write(fmt::format(
        "{}\n{{\"pid\":{},\"tid\":{},\"name\":{},{}}}", std::exchange(begun_, true) ? "," : "", track.process,
        processes + track.process * kThreadsPerProcess + track.thread, as_json(name), rest));
  }
  void write_name(Track track, std::string_view kind, std::string_view name) {
    write(track, kind, fmt::format(R"("ph":"M","args":{{"name":{}}})", as_json(name)));
  }
  void write_slice(Track track, std::string_view name, Instant from, Instant until, std::string_view args) {
    write(track, name,
          fmt::format(R"("ph":"X","ts":{},"dur":{},"args":{{"ns":{:.3f}{}}})", microseconds(whole_ns(from)),
                      microseconds(whole_ns(until) - whole_ns(from)), nanoseconds(until - from), args));
  }

  void name_link(std::size_t index) {
    const fabric::Description::Link& link = system_.description.links[index];
    write_name(marks_of(index), "process_name", "link " + link.name);
    write_name(marks_of(index), "thread_name", "Faults and violations");
    for (const std::size_t port : {2 * index, 2 * index + 1}) {
      const std::string& part = name_of(system_.description, port % 2 == 0 ? link.dsp : link.usp);
      for (std::size_t track = 0; track < kTracks.size(); ++track)
        write_name(track_of(static_cast<PortId>(port), track), "thread_name",
                   fmt::format("{}: {}", part, kTracks[track]));
    }
  }

  void write_stay(const Stay& stay) {
    write_slice(track_of(stay.port, stay.track), stay.state, stay.from, stay.until,
                stay.cause.empty() ? "" : R"(,"cause":)" + as_json(stay.cause));
  }

  void write_mark(PortId port, Instant at, std::string_view name, std::string_view detail) {
    if (!selection_.links[raw(port) / 2] || !selection_.covers(at)) return;
    write(marks_of(raw(port) / 2), name,
          fmt::format(R"("ph":"i","s":"t","ts":{},"args":{{"detail":{}}})", microseconds(whole_ns(at)),
                      as_json(detail)));
  }

  /// All of the first, and then ever fewer, so that any window has some and no run has too many.
  void sample(const Journey& journey) {
    if (!selection_.covers(journey.made) || !selection_.covers(journey.legs.back().end)) return;
    if (std::ranges::none_of(journey.legs,
                             [&](const auto& leg) { return selection_.links[raw(leg.port) / 2]; }))
      return;
    Source& source = sources_[journey.source];
    if (source.to_skip-- > 0) return;
    if (++source.sampled % kSamplesPerStride == 0) source.stride *= 2;
    source.to_skip = source.stride - 1;
    write_journey(journey, source.free_from);
  }

  void write_journey(const Journey& journey, std::vector<Instant>& free_from) {
    const auto idle = std::ranges::find_if(free_from, [&](Instant from) { return from <= journey.made; });
    const Track track{system_.links.size() + journey.source + 1,
                      static_cast<std::size_t>(idle - free_from.begin())};
    if (track.thread == kThreadsPerProcess) return;
    if (free_from.empty())
      write_name(track, "process_name", "traffic " + system_.description.traffic[journey.source].name);
    if (idle == free_from.end()) {
      write_name(track, "thread_name", "Requests");
      free_from.emplace_back();
    }
    free_from[track.thread] = journey.legs.back().end;
    write_slice(track, journey.write ? "write" : "read", journey.made, journey.legs.back().end,
                fmt::format(R"(,"address":"{:#x}")", raw(journey.address)));
    Instant start = journey.made;
    for (const Journey::Leg& leg : journey.legs) {
      const Instant from = std::exchange(start, leg.end);
      if (whole_ns(from) == whole_ns(leg.end)) continue;
      write_slice(track,
                  fmt::format("{}: {}", place_of(system_.description, leg.stage, leg.port), name(leg.stage)),
                  from, leg.end, "");
    }
  }

  const fabric::System& system_;
  const Selection& selection_;
  OutputFile& file_;
  bool begun_ = false;
  std::vector<Source> sources_;
  StayRecorder stays_;
  fabric::load::JourneyTracker journeys_;
};

}  // namespace

std::unique_ptr<Writer> make_timeline(fabric::System& system, Output& output) {
  return std::make_unique<Timeline>(system, output);
}

}  // namespace flitlab::formats::views
