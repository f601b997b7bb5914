#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "fabric/system.h"
#include "formats/text.h"
#include "formats/views/waveform/vcd.h"
#include "formats/views/writers.h"

namespace flitlab::formats::views {
namespace {

using enum Vcd::Type;

/// "m2s_req".
std::string identifier(std::string_view name) {
  std::string text = lower_case(name);
  std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '-'; }, '_');
  return text;
}

/// The variables of one port, in the order in which they are declared.
struct PortVariables {
  struct Messages {
    Vcd::Variable credits{};
    Vcd::Variable queued{};
  };
  struct Tlps {
    Vcd::Variable header_credits{};
    Vcd::Variable data_credits{};
    Vcd::Variable queued{};
  };

  PortVariables(Vcd& vcd, Direction way)
      : ltssm{vcd.declare(kString, "ltssm")},
        rate{vcd.declare(kReal, "rate")},
        lanes{vcd.declare(kInteger, "lanes")},
        vlsms{vcd.declare(kString, "vlsm_io"), vcd.declare(kString, "vlsm_cachemem")},
        almp{vcd.declare(kString, "last_almp")},
        flits{vcd.declare(kInteger, "flits_sent")},
        violation{vcd.declare(kString, "last_violation")} {
    for (std::size_t type = 0; type < messages.size(); ++type) {
      const std::string channel = identifier(name(wire::channel_of(way, type)));
      messages[type] = {vcd.declare(kInteger, channel + "_credits"),
                        vcd.declare(kInteger, channel + "_queued")};
    }
    for (const wire::FcType type : wire::kFcTypes) {
      const std::string kind = identifier(name(type));
      tlps[raw(type)] = {vcd.declare(kInteger, kind + "_header_credits"),
                         vcd.declare(kInteger, kind + "_data_credits"),
                         vcd.declare(kInteger, kind + "_queued")};
    }
  }

  void show(Vcd& vcd, const events::PortLevels& levels) const {
    vcd.set_integer(lanes, levels.lanes);
    for (std::size_t type = 0; type < messages.size(); ++type) {
      vcd.set_integer(messages[type].credits, levels.messages[type].credits);
      vcd.set_integer(messages[type].queued, levels.messages[type].queued);
    }
    for (std::size_t type = 0; type < tlps.size(); ++type) {
      vcd.set_integer(tlps[type].header_credits, levels.tlps[type].header_credits);
      vcd.set_integer(tlps[type].data_credits, levels.tlps[type].data_credits);
      vcd.set_integer(tlps[type].queued, levels.tlps[type].queued);
    }
  }

  Vcd::Variable ltssm;
  Vcd::Variable rate;
  Vcd::Variable lanes;
  std::array<Vcd::Variable, 2> vlsms;
  Vcd::Variable almp;
  Vcd::Variable flits;
  Vcd::Variable violation;
  std::array<Messages, wire::kCreditClasses> messages;
  std::array<Tlps, 3> tlps;
  std::optional<Vcd::Variable> fault;  // Its link's.
  std::uint64_t flits_sent = 0;
};

class Waveform final : public Writer {
 public:
  Waveform(fabric::System& system, Output& output)
      : scheduler_{system.scheduler},
        vcd_{output.create("waveform.vcd"), "flitlab waveform format 1", output.selection().from,
             output.selection().until},
        ports_(2 * system.links.size()) {
    for (std::size_t link = 0; link < system.links.size(); ++link) {
      if (!output.selection().links[link]) continue;
      vcd_.begin_scope(file_stem(system.description.links[link].name, link));
      const Vcd::Variable fault = vcd_.declare(kString, "last_fault");
      declare("dsp", *system.links[link].dsp, Direction::kDown).fault = fault;
      declare("usp", *system.links[link].usp, Direction::kUp).fault = fault;
      vcd_.end_scope();
    }
    subscribe(system.events);
  }

  void finish(const fabric::Results& /*results*/, const Traces& /*traces*/) override {
    vcd_.finish(scheduler_.now());
  }

 private:
  PortVariables& declare(std::string_view scope, const link::Port& port, Direction way) {
    vcd_.begin_scope(scope);
    PortVariables& variables = ports_[raw(port.id())].emplace(vcd_, way);
    vcd_.end_scope();
    vcd_.set_string(variables.ltssm, name(events::LtssmState::kDetectQuiet));
    vcd_.set_real(variables.rate, gigatransfers(wire::Rate::k2_5));
    for (const Vcd::Variable vlsm : variables.vlsms) vcd_.set_string(vlsm, name(wire::VlsmState::kReset));
    vcd_.set_integer(variables.flits, 0);
    variables.show(vcd_, port.levels());
    return variables;
  }

  template <typename Event, typename Show>
  void on(events::Topic<Event>& topic, Show show) {
    topic.subscribe([this, show](const Event& event) {
      std::optional<PortVariables>& port = ports_[raw(event.port)];
      if (!port) return;
      vcd_.advance(scheduler_.now());
      show(event, *port);
    });
  }

  void subscribe(events::Stream& events) {
    on(events.phy.transitions, [this](const events::LtssmTransition& event, const PortVariables& port) {
      vcd_.set_string(port.ltssm, name(event.to));
      vcd_.set_real(port.rate, gigatransfers(event.rate));
    });
    on(events.arbmux.steps, [this](const events::VlsmStepped& event, const PortVariables& port) {
      if (event.step.kind == events::VlsmStep::Kind::kTransition)
        vcd_.set_string(port.vlsms[raw(event.step.vlsm) - 1U], name(event.step.to));
    });
    on(events.arbmux.almps, [this](const events::AlmpSent& event, const PortVariables& port) {
      vcd_.set_string(port.almp, wire::describe_almp(event.word));
    });
    on(events.ports.levels,
       [this](const events::PortLevels& event, const PortVariables& port) { port.show(vcd_, event); });
    const auto count = [this](const auto& /*flit*/, PortVariables& port) {
      vcd_.set_integer(port.flits, ++port.flits_sent);
    };
    on(events.phy.flits, count);
    on(events.phy.flits256, count);
    on(events.phy.faults, [this](const events::FaultInjected& event, const PortVariables& port) {
      vcd_.set_string(*port.fault, event.what);
    });
    on(events.violations, [this](const events::Violation& event, const PortVariables& port) {
      vcd_.set_string(port.violation, event.rule->id);
    });
  }

  const sim::Scheduler& scheduler_;
  Vcd vcd_;
  std::vector<std::optional<PortVariables>> ports_;  // None on a link that was not chosen.
};

}  // namespace

std::unique_ptr<Writer> make_waveform(fabric::System& system, Output& output) {
  return std::make_unique<Waveform>(system, output);
}

}  // namespace flitlab::formats::views
