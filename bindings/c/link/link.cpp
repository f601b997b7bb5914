#include "flitlab/link.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <sstream>

#include "c/handle.h"
#include "c/link/items.h"
#include "verify/coverage/table.h"
#include "verify/testbench/session.h"

namespace flitlab::capi {
namespace {

using testbench::Session;

/// The ends that a handle has given away. They are taken over when its system is built.
struct ExternalEnds final : Part {
  void handle_built(fabric::Simulation& simulation) override {
    if (!attachments.empty()) session = testbench::open_scenario(simulation, checkers(*owner), attachments);
  }

  flitlab_fabric* owner = nullptr;
  std::vector<testbench::Attachment> attachments;
  std::unique_ptr<Session> session;
};

template <typename Body>
flitlab_status in_session(flitlab_fabric* handle, const Body& body) noexcept {
  return guarded(handle, [&](flitlab_fabric& self) -> flitlab_status {
    auto& ends = self.part<ExternalEnds>();
    if (!ends.attachments.empty()) self.built();
    if (!ends.session) return self.refuse(FLITLAB_OUT_OF_ORDER, "no end of a link has been attached");
    return body(self, *ends.session);
  });
}

template <typename Body>
flitlab_status at_end(flitlab_fabric* handle, int end, const Body& body) noexcept {
  return in_session(handle, [&](flitlab_fabric& self, Session& session) -> flitlab_status {
    if (end < 0 || std::cmp_greater_equal(end, session.ends()))
      return self.refuse(FLITLAB_BAD_INPUT, "there is no end {}: the last is {}", end, session.ends() - 1);
    return body(self, session, static_cast<std::size_t>(end));
  });
}

Expected<Direction> way_of_side(int side) {
  if (side != FLITLAB_DSP && side != FLITLAB_USP)
    return fail({}, "`side` is {}, which is no flitlab_side", side);
  return side == FLITLAB_DSP ? Direction::kDown : Direction::kUp;
}

Expected<testbench::Attachment> attachment_of(const fabric::Description& description, const char* name,
                                              int side, int level, int64_t latency) {
  using enum link::Port::External;
  const Expected<std::size_t> link = index_of(description.links, name, "link");
  if (!link) return tl::unexpected{link.error()};
  if (level < FLITLAB_WIRE || level > FLITLAB_ARBMUX)
    return fail({}, "`level` is {}, which is no flitlab_level", level);
  return way_of_side(side).map([&](Direction way) {
    return testbench::Attachment{*link, way,
                                 level == FLITLAB_WIRE     ? kAll
                                 : level == FLITLAB_ARBMUX ? kArbMux
                                                           : kAbovePhy,
                                 Duration{latency}};
  });
}

std::vector<std::string> words_of(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words{text};
  return {std::istream_iterator<std::string>{words}, {}};
}

std::string coverage_text(const coverage::Ledger& ledger) {
  const coverage::Ledger::Score all = ledger.score();
  return fmt::format("{}Coverage: {} of {} bins, {}\n", groups_text(ledger), all.hit, all.total,
                     percent_of(all));
}

}  // namespace
}  // namespace flitlab::capi

flitlab_status flitlab_link_attach(flitlab_fabric* fabric, const char* link, int side, int level,
                                   int64_t latency, int* end) {
  using namespace flitlab::capi;
  return when_loaded(fabric, [&](flitlab_fabric& self) {
    if (link == nullptr || end == nullptr) return self.refuse_null(link == nullptr ? "link" : "end");
    auto& ends = self.part<ExternalEnds>();
    if (self.simulation || ends.session)
      return self.refuse(FLITLAB_OUT_OF_ORDER, "ends are attached before any call that needs the fabric");
    const auto attachment = attachment_of(*self.description, link, side, level, latency);
    if (!attachment) return self.refuse(FLITLAB_BAD_INPUT, attachment.error());
    if (const auto admitted = admit(*self.description, *attachment, ends.attachments); !admitted)
      return self.refuse(FLITLAB_BAD_INPUT, admitted.error());
    ends.owner = &self;
    ends.attachments.push_back(*attachment);
    self.has_external_end = true;
    *end = static_cast<int>(ends.attachments.size() - 1);
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_link_compliance(flitlab_fabric* fabric, const char* tests, int side, int64_t latency) {
  using namespace flitlab::capi;
  return guarded(fabric, [&](flitlab_fabric& self) {
    if (tests == nullptr) return self.refuse_null("tests");
    auto& ends = self.part<ExternalEnds>();
    if (self.description || !self.settings.empty() || ends.session)
      return self.refuse(FLITLAB_OUT_OF_ORDER,
                         "compliance tests bring their own scenarios, and need a new handle");
    auto session = way_of_side(side).and_then([&](flitlab::Direction way) {
      return flitlab::testbench::open_compliance(words_of(tests), way, flitlab::Duration{latency});
    });
    if (!session) return self.refuse(FLITLAB_BAD_INPUT, session.error());
    ends.session = std::move(*session);
    self.has_external_end = true;
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_link_wait(flitlab_fabric* fabric, int64_t limit, int64_t* now) {
  using namespace flitlab;
  return capi::in_session(fabric, [&](flitlab_fabric& self, testbench::Session& session) {
    if (now == nullptr) return self.refuse_null("now");
    const Instant until{Duration{limit}};
    *now = session.now().time_since_epoch().count();
    if (limit < *now)
      return self.refuse(FLITLAB_OUT_OF_ORDER, "{} fs is past: the time is {} fs", limit, *now);
    if (until >= kEndOfTime && until != kNever)
      return self.refuse(FLITLAB_BAD_INPUT, "simulated time ends after an hour");
    self.has_run = true;
    const bool arrived = session.wait(until);
    *now = session.now().time_since_epoch().count();
    return arrived ? FLITLAB_OK : FLITLAB_EMPTY;
  });
}

flitlab_status flitlab_link_receive(flitlab_fabric* fabric, int end, flitlab_item* item, void* bytes,
                                    uint32_t capacity) {
  using namespace flitlab;
  return capi::at_end(fabric, end, [&](flitlab_fabric& self, testbench::Session& session, std::size_t index) {
    if (item == nullptr) return self.refuse_null("item");
    if (bytes == nullptr && capacity > 0) return self.refuse_null("bytes");
    std::deque<external::Item>& arrivals = session.arrivals(index);
    if (arrivals.empty()) return FLITLAB_EMPTY;
    const capi::PlainItem plain = capi::to_plain(arrivals.front());
    *item = plain.fields;
    if (item->size > capacity)
      return self.refuse(FLITLAB_SHORT_BUFFER, "the item has {} bytes, and the buffer holds {}", item->size,
                         capacity);
    if (item->size > 0) std::memcpy(bytes, plain.bytes.data(), item->size);
    arrivals.pop_front();
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_link_send(flitlab_fabric* fabric, int end, const flitlab_item* item,
                                 const void* bytes) {
  using namespace flitlab;
  return capi::at_end(fabric, end, [&](flitlab_fabric& self, testbench::Session& session, std::size_t index) {
    if (item == nullptr) return self.refuse_null("item");
    if (bytes == nullptr && item->size > 0) return self.refuse_null("bytes");
    capi::PlainItem plain{*item};
    if (item->size > plain.bytes.size())
      return self.refuse(FLITLAB_BAD_INPUT, "`size` is {}, and no item has more than {} bytes", item->size,
                         plain.bytes.size());
    if (item->size > 0) std::memcpy(plain.bytes.data(), bytes, item->size);
    const Expected<external::Item> parsed = capi::from_plain(plain);
    if (!parsed) return self.refuse(FLITLAB_BAD_INPUT, parsed.error());
    const std::optional<external::Refusal> refusal = session.send(index, *parsed);
    if (!refusal) return FLITLAB_OK;
    constexpr std::array kStatuses{FLITLAB_BAD_INPUT, FLITLAB_OUT_OF_ORDER, FLITLAB_FAILED};  // By its kind.
    return self.refuse(kStatuses[raw(refusal->kind)], "{}", refusal->why);
  });
}

flitlab_status flitlab_link_verdict(flitlab_fabric* fabric, int* verdict) {
  using namespace flitlab;
  static_assert(FLITLAB_VERDICT_FAILED == raw(testbench::Session::Verdict::kFailed));
  return capi::in_session(fabric, [&](flitlab_fabric& self, testbench::Session& session) {
    if (verdict == nullptr) return self.refuse_null("verdict");
    *verdict = raw(session.verdict());
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_link_report(flitlab_fabric* fabric, int which, const char** text) {
  using namespace flitlab;
  capi::clear_text(text);
  return capi::in_session(fabric, [&](flitlab_fabric& self, testbench::Session& session) {
    if (text == nullptr) return self.refuse_null("text");
    switch (which) {
      case FLITLAB_REPORT_VERDICT: return self.give(session.verdict_text(), text);
      case FLITLAB_REPORT_LADDER: return self.give(session.ladder_text(), text);
      case FLITLAB_REPORT_COVERAGE: return self.give(capi::coverage_text(session.coverage()), text);
      case FLITLAB_REPORT_COVERAGE_FILE: return self.give(session.coverage().to_file(), text);
      case FLITLAB_REPORT_JUNIT: break;
      default: return self.refuse(FLITLAB_BAD_INPUT, "`which` is {}, which is no flitlab_report", which);
    }
    const std::optional<std::string> junit = session.junit();
    return junit ? self.give(*junit, text)
                 : self.refuse(FLITLAB_OUT_OF_ORDER, "the handle runs no compliance tests");
  });
}
