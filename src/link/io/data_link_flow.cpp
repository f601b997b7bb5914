// Cut-through in Non-Flit Mode (PCIe 6.2 §3.6.2.1). The TLP is framed from its header, and its bytes are put
// in just ahead of each payload. It takes its sequence number and its place in the retry buffer only if it
// ends well.

#include <utility>

#include "link/io/data_link.h"
#include "wire/tlp_head.h"

namespace flitlab::io {

Arriving DataLink::arriving() const {
  if (!active() || lost_framing_ || retraining_since_) return {tlps_ended_};
  return {tlps_ended_, deframer_.partial(next_rcv_seq_)};
}

void DataLink::send(std::shared_ptr<Flow> flow) {
  ensure(flow->ready >= wire::kPayloadBytes, "a TLP starts with a payload's worth in hand");
  wire::Tlp so_far = flow->tlp;
  if (state_ != State::kInactive) queue_.push(std::move(so_far), std::move(flow));
}

void DataLink::begin_flow(std::shared_ptr<Flow> flow) {
  flow_ = std::move(flow);
  const std::vector<std::uint8_t> bytes = encode(flow_->tlp);
  flow_on_wire_ = true;
  flow_offset_ = data_offset(flow_->tlp, bytes.size());
  flow_fed_ = flow_->ready;
  frame(retry_.next_sequence(), bytes);
}

bool DataLink::flow_is_short() const {
  return flow_on_wire_ && framer_.reach() > flow_offset_ + flow_->ready;
}

/// A link that cannot wait for bytes nullifies the TLP, and sends it whole when it has ended.
void DataLink::feed_flow() {
  if (flow_is_short()) {
    framer_.seal(/*nullified=*/true);
    flow_on_wire_ = false;
    return;
  }
  framer_.amend(flow_offset_ + flow_fed_, flow_->ready_from(flow_fed_));
  flow_fed_ = flow_->ready;
}

void DataLink::handle_flow(Instant now) {
  if (!flow_ || flow_->end == Flow::End::kOpen) return;
  const std::shared_ptr<Flow> flow = std::exchange(flow_, nullptr);
  const bool on_wire = std::exchange(flow_on_wire_, false);
  if (flow->end == Flow::End::kBad) {
    queue_.credits(flow->tlp.fc_type()).refund(flow->tlp);
    if (on_wire) framer_.seal(/*nullified=*/true);
    return;
  }
  std::vector<std::uint8_t> bytes = encode(flow->tlp);
  if (on_wire) {
    framer_.amend(0, bytes);
    framer_.seal(/*nullified=*/false);
  }
  const bool replay_due = retry_.has_unsent();
  retry_.push(std::move(bytes));
  if (!on_wire || replay_due) return;
  retry_.pop_unsent();
  start_replay_timer(now);
}

}  // namespace flitlab::io
