#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "c/handle.h"
#include "fabric/gather.h"

namespace flitlab::capi {
namespace {

class EventQueue final : public Part {
 public:
  struct Event {
    Instant at;
    const char* kind = "";
    std::string where;
    std::string name;
    std::string detail;
  };

  static std::vector<std::string> kinds() { return {"ltssm", "vlsm", "fault", "violation", "refusal"}; }

  void handle_built(fabric::Simulation& simulation) override {
    system_ = &simulation.system();
    for (const std::string& kind : watched_) subscribe(kind);
  }

  void watch(const std::string& kind) {
    if (watched_.insert(kind).second && system_ != nullptr) subscribe(kind);
  }

  /// Null if there is none. It is valid until the next call.
  const Event* poll() {
    if (queue_.empty()) return nullptr;
    polled_ = std::move(queue_.front());
    queue_.pop_front();
    return &polled_;
  }

 private:
  static constexpr std::size_t kMostWaiting = 100'000;

  void subscribe(std::string_view kind) {
    events::Stream& stream = system_->events;
    if (kind == "ltssm") {
      stream.phy.transitions.subscribe([this](const events::LtssmTransition& event) {
        keep({event.at, "ltssm", port_name(event.port), std::string{name(event.to)}, event.cause});
      });
    } else if (kind == "vlsm") {
      stream.arbmux.steps.subscribe([this](const events::VlsmStepped& event) {
        if (event.step.kind == events::VlsmStep::Kind::kSnapshot) return;
        const char* layer = event.step.vlsm == wire::VlsmId::kIo ? "io" : "cachemem";
        keep({event.at, "vlsm", fmt::format("{}.{}", port_name(event.port), layer),
              std::string{name(event.step.to)}, std::string{event.step.cause}});
      });
    } else if (kind == "fault") {
      stream.phy.faults.subscribe([this](const events::FaultInjected& event) {
        keep({event.at, "fault", link_name(event.port), "", event.what});
      });
    } else if (kind == "violation") {
      stream.violations.subscribe([this](const events::Violation& event) {
        const fabric::Results::Violation described = describe(*system_, event);
        keep({event.at, "violation", described.where, described.rule, described.message});
      });
    } else {
      stream.refusals.subscribe([this](const events::Refusal& event) {
        keep({event.at, "refusal", event.component, std::string{name(event.code)}, event.reason});
      });
    }
  }

  void keep(Event event) {
    if (queue_.size() < kMostWaiting) {
      queue_.push_back(std::move(event));
    } else if (std::string_view{queue_.back().kind} != "lost") {
      queue_.push_back({event.at, "lost", "", "", fmt::format("{} events were waiting", kMostWaiting)});
    }
  }

  [[nodiscard]] const std::string& link_name(PortId port) const {
    return system_->description.links[raw(port) / 2].name;
  }
  [[nodiscard]] std::string port_name(PortId port) const {
    return link_name(port) + (raw(port) % 2 == 0 ? ".dsp" : ".usp");
  }

  fabric::System* system_ = nullptr;
  std::set<std::string> watched_;
  std::deque<Event> queue_;
  Event polled_;
};

}  // namespace
}  // namespace flitlab::capi

using namespace flitlab;

flitlab_status flitlab_watch(flitlab_fabric* fabric, const char* kind) {
  return capi::when_loaded(fabric, [&](flitlab_fabric& self) {
    if (kind == nullptr) return self.refuse_null("kind");
    const std::vector<std::string> kinds = capi::EventQueue::kinds();
    if (std::ranges::count(kinds, kind) == 0)
      return self.refuse(FLITLAB_BAD_INPUT, "no kind of event is called '{}'; {}", kind,
                         formats::suggestion(kind, kinds));
    self.part<capi::EventQueue>().watch(kind);
    return FLITLAB_OK;
  });
}

flitlab_status flitlab_poll_event(flitlab_fabric* fabric, flitlab_event* event) {
  return capi::when_loaded(fabric, [&](flitlab_fabric& self) {
    if (event == nullptr) return self.refuse_null("event");
    const capi::EventQueue::Event* oldest = self.part<capi::EventQueue>().poll();
    if (oldest == nullptr) return FLITLAB_EMPTY;
    *event = {oldest->at.time_since_epoch().count(), oldest->kind, oldest->where.c_str(),
              oldest->name.c_str(), oldest->detail.c_str()};
    return FLITLAB_OK;
  });
}
