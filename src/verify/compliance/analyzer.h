#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "events/stream.h"
#include "wire/control68.h"
#include "wire/dllp.h"
#include "wire/message.h"
#include "wire/tlp.h"

namespace flitlab::compliance {

inline constexpr std::array kWays{Direction::kDown, Direction::kUp};
constexpr std::string_view sender(Direction way) {
  return way == Direction::kDown ? "the Downstream Port" : "the Upstream Port";
}

/// None unless the flit is bit for bit a 68B CXL.cachemem control flit.
std::optional<wire::Control68> control_in(const wire::ProtocolId& id, const wire::Flit68& flit);

/// A protocol analyzer on one link. It records what each port sends, and a question is about the time from
/// mark() on. Where it gives an Instant, that is of the first such thing, or kNever.
class Analyzer {
 public:
  struct Flit {
    Instant at;
    Direction way{};
    wire::Protocol protocol{};
    std::optional<std::uint32_t> almp;
    unsigned lanes = 0;  ///< 256B only. The rest is 68B only.
    wire::ProtocolId id{};
    wire::Flit68 body;
    bool damaged = false;  ///< On its way, after this was recorded.
  };
  using SetFilter = std::function<bool(const wire::TrainingSet&, wire::Rate)>;

  /// Before the system's first step.
  Analyzer(events::Stream& events, std::size_t link);
  Analyzer(const Analyzer&) = delete;
  Analyzer(Analyzer&&) = delete;
  Analyzer& operator=(const Analyzer&) = delete;
  Analyzer& operator=(Analyzer&&) = delete;
  ~Analyzer() = default;

  void mark(Instant now) { since_ = now; }

  // Ordered sets.
  [[nodiscard]] std::vector<events::SignalSent> signals(Direction way) const;
  [[nodiscard]] Instant training_set(Direction way, const SetFilter& wanted) const;
  /// When each data stream began.
  [[nodiscard]] std::vector<Instant> streams(Direction way) const;
  /// The runs of training sets that followed a data stream at once.
  [[nodiscard]] std::size_t retrains() const;
  [[nodiscard]] Instant hot_reset() const;
  /// Polling, to which only Detect leads.
  [[nodiscard]] Instant polling() const;
  [[nodiscard]] bool stayed_in_l0() const;

  // Flits.
  [[nodiscard]] std::vector<Flit> flits(Direction way) const;
  [[nodiscard]] Instant flit(Direction way, wire::Protocol protocol, Instant from = {}) const;
  [[nodiscard]] Instant almp(Direction way, std::uint32_t word) const;
  [[nodiscard]] std::size_t damaged_flits(Direction way) const;

  // What 68B flits carry.
  [[nodiscard]] std::vector<wire::Control68> controls(Direction way, wire::Control68::Kind kind) const;
  [[nodiscard]] std::vector<wire::Tlp> tlps(Direction way) const;
  [[nodiscard]] std::vector<wire::Dllp> dllps(Direction way) const;
  /// Only where there has been no retry.
  [[nodiscard]] std::vector<wire::Message> messages(wire::Channel channel) const;

  // States that leave no mark on the wire, from the trace of the port that sends that `way`.
  [[nodiscard]] Instant entered(Direction way, wire::VlsmId vlsm, wire::VlsmState state) const;
  [[nodiscard]] Instant entered(Direction way, events::LtssmState state) const;

 private:
  [[nodiscard]] bool is_ours(PortId port) const { return raw(port) / 2 == link_; }
  void add(const events::SignalSent& run);

  std::size_t link_;
  Instant since_;
  std::array<std::vector<events::SignalSent>, 2> signals_;  // By Direction.
  std::vector<Flit> flits_;
  std::vector<events::VlsmStepped> vlsm_steps_;
  std::vector<events::LtssmTransition> transitions_;
};

}  // namespace flitlab::compliance
