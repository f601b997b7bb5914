// Follows each link's CXL.cachemem flits. The checker's parts tell a new flit from a replayed one.

#include "verify/coverage/flits.h"

#include <optional>

#include "check/flit_sequence.h"
#include "check/retry68.h"
#include "wire/header68.h"
#include "wire/unpack256.h"
#include "wire/unpack68.h"

namespace flitlab::coverage {
namespace {

struct Stream68 {
  explicit Stream68(check::Findings& findings) : bad_crcs{findings}, retry{findings, bad_crcs} {}

  check::BadCrcs bad_crcs;
  check::Retry68 retry;
  std::array<wire::Unpacker68, 2> unpackers{wire::Unpacker68{Direction::kDown},
                                            wire::Unpacker68{Direction::kUp}};
};

struct Stream256 {
  Stream256(check::Findings& findings, wire::Layout256 layout)
      : sequence{findings, layout, [](std::uint32_t) {}},
        unpackers{{{Direction::kDown, layout}, {Direction::kUp, layout}}} {}

  check::FlitSequence sequence;
  std::array<wire::Unpacker256, 2> unpackers;
};

class FlitWatcher final : public Watcher {
 public:
  FlitWatcher(fabric::System& system, Hits& hits)
      : Watcher{system, hits}, all_hits_{&hits}, links_(system.links.size()) {
    events::PhyTopics& phy = system.events.phy;
    phy.flits.subscribe([this](const events::FlitSent& sent) { handle(sent); });
    phy.flits256.subscribe([this](const events::Flit256Sent& sent) { handle(sent); });
    phy.transitions.subscribe([this](const events::LtssmTransition& arc) {
      if (arc.to == events::LtssmState::kL0) handle_data_stream(arc.port);
      if (arc.to == events::LtssmState::kPollingConfiguration) handle_polling(arc.port);
    });
    // A port on the wire shows no LTSSM.
    phy.signals.subscribe([this](const events::SignalSent& sent) {
      if (port_of(sent.port).external() != link::Port::External::kAll) return;
      if (sent.signal.kind == wire::Signal::Kind::kDataStream) handle_data_stream(sent.port);
      if (!port_of(sent.port).trained()) handle_polling(sent.port);
    });
  }

  void finish() override {
    for (std::size_t i = 0; i < links_.size(); ++i) {
      const fabric::System::Link& link = system().links[i];
      retry_.handle(*link.dsp);
      retry_.handle(*link.usp);
      links_[i].coherence.report(flits_of(link.dsp->id()), *all_hits_);
    }
    slots_.report(*all_hits_);
    retry_.report(*all_hits_);
  }

 private:
  struct Link {
    std::unique_ptr<Stream68> stream68;
    std::unique_ptr<Stream256> stream256;
    CoherenceSeen coherence;
  };

  void handle_data_stream(PortId port) {
    if (const auto& stream = links_[link_of(port)].stream68) stream->retry.handle_data_stream(way_from(port));
  }

  void handle_polling(PortId port) {
    Link& link = links_[link_of(port)];
    link.stream68.reset();
    link.stream256.reset();
    link.coherence.handle_link_down();
  }

  void handle(const events::FlitSent& sent) {
    if (wire::judge(sent.id, true).protocol != wire::Protocol::kCacheMem) return;
    Link& link = links_[link_of(sent.port)];
    if (!link.stream68) link.stream68 = std::make_unique<Stream68>(ignored_);
    const Direction way = way_from(sent.port);
    const wire::Payload& payload = sent.flit.payload;
    wire::Unpacker68& unpacker = link.stream68->unpackers[raw(way)];
    const bool all_data = unpacker.expects_all_data();
    const bool is_new = link.stream68->retry.handle_flit(way, sent.flit, all_data);
    if (!(is_new && all_data) && wire::header68::kType.get(wire::header68::of(payload)) != 0) {
      const wire::Control68 control = wire::decode_control68(payload);
      if (encode(control) != payload) return;  // Replayed data.
      retry_.handle(control);
      if (is_new && control.kind == wire::Control68::Kind::kInitParam) {
        link.stream68->retry.handle_wrap_value(
            way, static_cast<unsigned>(wire::init_param::kLlrWrapValue.get(control.payload)));
      }
    } else if (is_new) {
      all_data ? slots_.handle_all_data(way) : slots_.handle(way, payload, unpacker.rollover());
      unpacker.unpack(payload, unpacked_);
      for (; !unpacked_.empty(); unpacked_.pop()) link.coherence.handle(unpacked_.front());
    }
  }

  void handle(const events::Flit256Sent& sent) {
    const wire::Header256 header = read_header(sent.flit, sent.layout);
    retry_.handle(header);
    if (sent.layout == wire::Layout256::kPcie) return;
    Link& link = links_[link_of(sent.port)];
    if (!link.stream256) link.stream256 = std::make_unique<Stream256>(ignored_, sent.layout);
    const Direction way = way_from(sent.port);
    if (link.stream256->sequence.handle_flit(way, sent.flit) != check::FlitSequence::Novelty::kNew ||
        header.type != wire::Protocol::kCacheMem)
      return;
    wire::Unpacker256& unpacker = link.stream256->unpackers[raw(way)];
    slots_.handle(way, sent.layout, sent.flit, unpacker.rollover());
    unpacker.unpack(sent.flit, wire::Part256::kWhole);
    for (Ring<wire::Message>& messages = unpacker.messages(); !messages.empty(); messages.pop())
      link.coherence.handle(messages.front());
  }

  Hits* all_hits_;
  check::Findings ignored_{[](const check::Violation&) {}};  // Judging is the checker's job.
  std::vector<Link> links_;
  Ring<wire::Message> unpacked_;
  SlotsSeen slots_;
  RetrySeen retry_;
};

}  // namespace

std::unique_ptr<Watcher> watch_flits(fabric::System& system, Hits& hits) {
  return std::make_unique<FlitWatcher>(system, hits);
}

}  // namespace flitlab::coverage
