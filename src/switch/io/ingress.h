#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/ring.h"
#include "link/port.h"
#include "switch/io/config.h"
#include "switch/io/egress.h"
#include "switch/io/pipeline.h"

namespace flitlab::sw {

/// Takes what one physical port receives through the latency of the CXL.io pipeline, in order.
///
/// With cut-through, a write or a completion goes in flit by flit from its first 16 bytes on, and the verdict
/// of its LCRC follows last. It is an ordinary TLP after all if that verdict comes out before it has begun
/// to leave.
class IoIngress {
 public:
  /// A port of a virtual switch.
  struct Entrance {
    IoPipeline* pipeline = nullptr;
    std::size_t port = 0;
  };

  IoIngress(const IoConfig& config, link::Port& port, std::size_t index, IoEgress& egress);

  /// From inside PortOwner::on_tlp.
  void handle_tlp(Entrance entrance, wire::Tlp tlp);
  void handle_arriving(Entrance entrance, const io::Arriving& arriving);
  void handle_alarm();
  /// What is still in the pipeline is lost.
  void handle_link_down();

 private:
  /// A TLP that has gone in before its end.
  struct Cut {
    wire::Tlp head;  // Without its data.
    std::size_t data_offset = 0;
    std::size_t received = 0;  // Bytes of its data.
    std::shared_ptr<io::Flow> flow;
    Entrance entrance;
    std::optional<std::size_t> egress;  // Once it has begun to leave.
  };
  struct Stage {
    enum class Kind : std::uint8_t { kBytes, kGood, kBad };
    Instant due;
    Kind kind = Kind::kGood;
    Entrance entrance;
    std::shared_ptr<Cut> cut;
    std::size_t received = 0;
    wire::Tlp tlp;
    IoEgress::Hold hold;
  };

  void push(Stage stage);
  void begin_cut(Entrance entrance, const io::Arriving& arriving);
  void abandon_cut();
  [[nodiscard]] bool completes_cut(const wire::Tlp& tlp) const;
  void emerge(Stage stage);

  link::Port& port_;
  std::size_t index_;
  IoEgress& egress_;
  Duration latency_;
  std::size_t cut_after_;  // Bytes.
  Ring<Stage> stages_;
  std::shared_ptr<Cut> cut_;  // Of the TLP that is arriving.
  std::uint64_t serial_ = 0;
};

}  // namespace flitlab::sw
