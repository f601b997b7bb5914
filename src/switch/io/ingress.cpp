#include "switch/io/ingress.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "wire/tlp_head.h"

namespace flitlab::sw {

IoIngress::IoIngress(const IoConfig& config, link::Port& port, std::size_t index, IoEgress& egress)
    : port_{port},
      index_{index},
      egress_{egress},
      latency_{std::max(config.latency - port.delay(), Duration{})},
      cut_after_{config.cut_through ? config.cut_through_bytes : std::numeric_limits<std::size_t>::max()} {}

void IoIngress::push(Stage stage) {
  stage.due = port_.now() + latency_;
  if (stages_.empty()) port_.set_alarm(stage.due);
  stages_.push() = std::move(stage);
}

void IoIngress::handle_tlp(Entrance entrance, wire::Tlp tlp) {
  if (!completes_cut(tlp)) abandon_cut();
  push({.entrance = entrance,
        .cut = std::exchange(cut_, nullptr),
        .tlp = std::move(tlp),
        .hold = egress_.keep(index_)});
}

/// False for a TLP that follows a bad one, and for one that a Flit_Marker has poisoned since its header.
bool IoIngress::completes_cut(const wire::Tlp& tlp) const {
  return cut_ != nullptr && tlp.prefixes.empty() && tlp.header == cut_->head.header &&
         std::ranges::equal(std::span{tlp.data}.first(cut_->received),
                            std::span{cut_->flow->tlp.data}.first(cut_->received));
}

void IoIngress::abandon_cut() {
  if (cut_) push({.kind = Stage::Kind::kBad, .cut = std::exchange(cut_, nullptr)});
}

void IoIngress::handle_arriving(Entrance entrance, const io::Arriving& arriving) {
  if (std::exchange(serial_, arriving.serial) != arriving.serial || arriving.bytes.empty()) abandon_cut();
  if (!cut_ && arriving.bytes.size() >= cut_after_) begin_cut(entrance, arriving);
  if (!cut_) return;

  std::vector<std::uint8_t>& data = cut_->flow->tlp.data;
  const std::size_t received = std::min(arriving.bytes.size() - cut_->data_offset, data.size());
  if (received == cut_->received) return;
  std::ranges::copy(arriving.bytes.subspan(cut_->data_offset).first(received).subspan(cut_->received),
                    std::span{data}.subspan(cut_->received).begin());
  cut_->received = received;
  push({.kind = Stage::Kind::kBytes, .cut = cut_, .received = received});
}

void IoIngress::begin_cut(Entrance entrance, const io::Arriving& arriving) {
  std::optional<wire::TlpHead> head = wire::decode_head(arriving.bytes, port_.in_flit_mode());
  if (!head || (head->tlp.kind() != wire::TlpKind::kMWr && head->tlp.kind() != wire::TlpKind::kCplD)) return;
  cut_ = std::make_shared<Cut>(
      Cut{.head = {.header = head->tlp.header}, .data_offset = head->data_offset, .entrance = entrance});
  cut_->flow = std::make_shared<io::Flow>(io::Flow{std::move(head->tlp)});
}

void IoIngress::handle_alarm() {
  while (!stages_.empty() && stages_.front().due <= port_.now()) {
    Stage stage = std::move(stages_.front());
    stages_.pop();
    emerge(std::move(stage));
  }
  if (!stages_.empty()) port_.set_alarm(stages_.front().due);
}

void IoIngress::emerge(Stage stage) {
  Cut* const cut = stage.cut.get();
  const bool leaving = cut != nullptr && cut->egress.has_value();
  const auto [pipeline, port] = cut ? cut->entrance : stage.entrance;
  if (stage.kind == Stage::Kind::kBytes) {
    cut->flow->ready = stage.received;
    if (leaving) {
      pipeline->feed(*cut->egress);
    } else {
      cut->egress = pipeline->cut_through(port, cut->flow);
    }
  } else if (stage.kind == Stage::Kind::kBad) {
    if (leaving) pipeline->nullify(*cut->egress, *cut->flow);
  } else if (leaving) {
    cut->flow->tlp.data = stage.tlp.data;
    pipeline->finish(port, *cut->egress, *cut->flow, stage.tlp);
    egress_.let_go(std::move(stage.hold));
  } else {
    pipeline->handle_tlp(port, stage.tlp, std::move(stage.hold));
  }
}

void IoIngress::handle_link_down() {
  abandon_cut();
  for (; !stages_.empty(); stages_.pop()) {
    const Stage stage = std::move(stages_.front());
    if (stage.kind != Stage::Kind::kBytes && stage.cut) emerge({.kind = Stage::Kind::kBad, .cut = stage.cut});
  }
}

}  // namespace flitlab::sw
