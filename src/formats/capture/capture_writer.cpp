#include <algorithm>
#include <array>
#include <optional>

#include "fabric/checkers.h"
#include "fabric/excuses.h"
#include "fabric/system.h"
#include "formats/capture/format.h"
#include "formats/capture/writers.h"

namespace flitlab::formats::capture {
namespace {

/// One link's file. The window is one unbroken stretch of its records, so that no effect lacks its cause.
class LinkCapture {
 public:
  LinkCapture(const fabric::System& system, std::size_t link, Output& output)
      : selection_{output.selection()},
        file_{output.create(file_stem(system.description.links[link].name, link) + ".capture")},
        follower_{fabric::checker_options(system, link), [](const check::Violation& /*violation*/) {}} {
    const fabric::Description::Link& described = system.description.links[link];
    const check::Options options = fabric::checker_options(system, link);
    write(Heading{});
    write(Name{Name::Of::kLink, described.name});
    write(Name{Name::Of::kDsp, name_of(system.description, described.dsp)});
    write(Name{Name::Of::kUsp, name_of(system.description, described.usp)});
    write(Reaction{options.reaction});
    if (options.tagged_writeback) write(TaggedWriteback{});
  }

  void handle(const check::Excuse& excuse) {
    if (stage_ != Stage::kAfter) write(excuse);
  }

  void handle(const check::Record& record) {
    const bool signal = std::holds_alternative<wire::Signal>(record.bytes);
    // What became of a flit stays with that flit.
    if (signal || record.probe == check::Record::Probe::kTransmitter) advance(record.at);
    if (stage_ == Stage::kAfter) return;
    if (stage_ == Stage::kBefore) {
      follower_.handle(record);
      if (signal) signals_[2U * raw(record.probe) + raw(record.way)] = record;
      return;
    }
    write(record);
    if (!signal) return;
    const bool was_up = follower_.mode().has_value();
    follower_.handle(record);
    if (const auto mode = follower_.mode(); mode && !was_up) write(*mode);
  }

  void finish(Instant now) {
    advance(now);
    write(End{std::min(now, selection_.until)});
  }

 private:
  enum class Stage : std::uint8_t { kBefore, kWithin, kAfter };

  void advance(Instant now) {
    if (stage_ == Stage::kBefore && now >= selection_.from) {
      stage_ = Stage::kWithin;
      if (selection_.from > Instant{}) write_state();
    }
    if (now >= selection_.until) stage_ = Stage::kAfter;
  }

  /// As it stands where the window begins.
  void write_state() {
    write(Gap{});
    for (std::optional<check::Record>& signal : signals_) {
      if (!signal) continue;
      signal->at = selection_.from;
      write(*signal);
    }
    if (const auto mode = follower_.mode()) write(*mode);
    if (follower_.astray()) write(check::Excuse{.cause = std::string{check::kUndetectedDamage}});
  }

  template <typename T>
  void write(const T& entry) {
    line_.clear();
    append(line_, entry);
    file_.write(line_);
  }

  const Selection& selection_;
  OutputFile& file_;
  check::LinkChecker follower_;  // For the mode.
  Stage stage_ = Stage::kBefore;
  std::array<std::optional<check::Record>, 4> signals_;  // The last of each probe and direction.
  std::string line_;
};

class CaptureWriter final : public Writer {
 public:
  CaptureWriter(fabric::System& system, Output& output)
      : system_{system},
        links_{open_links(system, output)},
        excuses_{system, [this](std::size_t link, const check::Excuse& excuse) { pass(link, excuse); }},
        tap_{system, [this](std::size_t link, const check::Record& record) { pass(link, record); }} {}

  void finish(const fabric::Results& /*results*/, const Traces& /*traces*/) override {
    tap_.flush();
    for (const auto& link : links_) {
      if (link) link->finish(system_.scheduler.now());
    }
  }

 private:
  using Links = std::vector<std::unique_ptr<LinkCapture>>;

  static Links open_links(const fabric::System& system, Output& output) {
    Links links(system.links.size());
    for (std::size_t link = 0; link < links.size(); ++link) {
      if (output.selection().links[link]) links[link] = std::make_unique<LinkCapture>(system, link, output);
    }
    return links;
  }

  template <typename T>
  void pass(std::size_t link, const T& entry) {
    if (links_[link]) links_[link]->handle(entry);
  }

  fabric::System& system_;
  Links links_;  // Null for one that was not chosen.
  fabric::Excuses excuses_;
  fabric::LinkTap tap_;
};

}  // namespace

std::unique_ptr<Writer> make_captures(fabric::System& system, Output& output) {
  return std::make_unique<CaptureWriter>(system, output);
}

}  // namespace flitlab::formats::capture
