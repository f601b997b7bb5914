#include "link/io/data_link256.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/rules/io.h"
#include "link/io/timers.h"
#include "wire/flit_tlp.h"
#include "wire/tlp_head.h"

namespace flitlab::io {
namespace {

using wire::Dllp;
using wire::FlitStatus;

/// Three for dedicated credits, then three for shared ones (§3.4.1).
constexpr std::size_t kInitFcDllps = 2 * wire::kFcTypes.size();

}  // namespace

DataLink256::DataLink256(const Config& config, wire::Layout256 layout)
    : config_{config}, layout_{layout}, reader_{layout}, buffers_{config} {}

// Link state.

void DataLink256::handle_link_up(Instant now) {
  handle_link_down();
  enter(State::kFeature);
  last_credit_activity_ = now;
}

void DataLink256::handle_link_down() {
  DataLink256 fresh{config_, layout_};
  fresh.violations_ = std::move(violations_);
  *this = std::move(fresh);
}

void DataLink256::handle_retrain(Instant /*now*/) {
  retraining_ = state_ != State::kInactive;
  retrain_request_.reset();
}

void DataLink256::handle_resume(Instant now) {
  if (!std::exchange(retraining_, false)) return;
  if (init_deadline_ != kNever) init_deadline_ = now;
  last_credit_activity_ = now;
  last_refresh_ = now;
  if (active()) buffers_.schedule_updates();
}

/// Also to begin the state's DLLPs again.
void DataLink256::enter(State state) {
  state_ = state;
  init_dllps_due_ = state == State::kFeature ? 1 : state == State::kActive ? 0 : kInitFcDllps;
  init_deadline_ = kNever;
}

void DataLink256::advance_init() {
  if (state_ == State::kFcInit1 && limits_.complete()) {
    limits_.start(queue_);
    enter(State::kFcInit2);
  } else if (state_ == State::kFcInit2 && partner_initialised_ && sent_init2_) {
    enter(State::kActive);
  }
}

// Reception.

void DataLink256::handle_flit(Instant now, const wire::Flit256& flit, wire::Part256 part) {
  if (state_ == State::kInactive) return;
  for (const wire::TlpReader::Found& found : reader_.read(flit, part)) on_tlp(now, found);
  if (const Rule* broken = reader_.broken()) violate(*broken, {});
  if (part != wire::Part256::kEvenHalf) handle_dllp(now, flit);
}

void DataLink256::handle_dllp(Instant now, const wire::Flit256& flit) {
  if (state_ == State::kInactive) return;
  const wire::FlitDllp dllp = decode_flit_dllp(dllp_payload(flit, layout_));
  if (const auto* features = std::get_if<wire::FeatureDllp>(&dllp)) {
    on_dllp(*features);
  } else if (const auto* credits = std::get_if<wire::FlowControlDllp>(&dllp); credits && credits->vc == 0) {
    last_credit_activity_ = now;
    on_dllp(*credits);
  } else if (const auto* update = std::get_if<wire::OptimizedUpdateFc>(&dllp); update && update->vc == 0) {
    last_credit_activity_ = now;
    on_dllp(*update);
  }
  advance_init();
}

void DataLink256::on_dllp(const wire::FeatureDllp& dllp) {
  if (state_ != State::kFeature) return;
  const bool first = !std::exchange(heard_features_, true);
  if (dllp.ack || first) enter(dllp.ack ? State::kFcInit1 : State::kFeature);
}

void DataLink256::on_dllp(const wire::FlowControlDllp& dllp) {
  if (state_ == State::kFeature && dllp.type == Dllp::Type::kInitFc1) enter(State::kFcInit1);
  if (state_ < State::kFcInit2) {
    if (state_ == State::kFcInit1 && dllp.type != Dllp::Type::kUpdateFc) limits_.record(dllp);
    return;
  }
  if (dllp.type == Dllp::Type::kInitFc1) return;
  partner_initialised_ = true;
  if (dllp.dedicated) return;
  if (dllp.type == Dllp::Type::kInitFc2) {
    if (active()) buffers_.schedule_update(dllp.fc_type);  // The partner may have missed all our InitFC2s.
  } else if (!limits_.update(queue_, dllp.fc_type, {dllp.headers.value, dllp.data.value})) {
    violate(rules::kIoCreditGrant,
            fmt::format("an UpdateFC sets the {} limits to {} headers and {} data credits",
                        name(dllp.fc_type), dllp.headers.value, dllp.data.value));
  }
}

void DataLink256::on_dllp(const wire::OptimizedUpdateFc& update) {
  if (state_ < State::kFcInit2) return;
  partner_initialised_ = true;
  if (!limits_.update(queue_, update)) {
    violate(
        rules::kIoCreditGrant,
        fmt::format("an Optimized_Update_FC sets the limits to {} non-posted headers, {} posted headers and "
                    "{} posted data credits",
                    update.non_posted_headers, update.posted_headers, update.posted_data));
  }
}

void DataLink256::on_tlp(Instant now, const wire::TlpReader::Found& found) {
  ++tlps_ended_;
  if (state_ < State::kFcInit2) {
    violate(rules::kIoReceiverOverflow, "a TLP came before flow control was initialised");
    return;
  }
  partner_initialised_ = true;
  if (found.status == FlitStatus::kNullified) {
    discard(found.bytes);
    return;
  }
  Expected<wire::Tlp> tlp = wire::decode_flit_tlp(found.bytes);
  if (!tlp) {
    if (discard(found.bytes)) violate(rules::kIoTranslation, tlp.error().cause);
  } else if (!buffers_.use(tlp->fc_type(), *tlp)) {
    violate(rules::kIoReceiverOverflow,
            fmt::format("{} came without {} credit", describe(*tlp), name(tlp->fc_type())));
  } else {
    if (found.status == FlitStatus::kPoisoned) tlp->set(wire::tlp::kPoisoned, 1);
    if (held_++ == 0) last_refresh_ = now;
    received_.push() = std::move(*tlp);
  }
}

/// Returns the credits of a TLP that goes no further. False for a local one, which takes none (Table 2-5).
bool DataLink256::discard(std::span<const std::uint8_t> bytes) {
  while (wire::flit_tlp_extent(bytes).prefix) bytes = bytes.subspan(4);
  const wire::TlpExtent extent = wire::flit_tlp_extent(bytes);
  if (!extent.fc_type) return false;
  const wire::Tlp same_size{.data = std::vector<std::uint8_t>(extent.data_bytes)};
  if (buffers_.use(*extent.fc_type, same_size)) {
    buffers_.release({*extent.fc_type, charge_of(same_size).data});
  } else {
    violate(rules::kIoReceiverOverflow, fmt::format("a TLP came without {} credit", name(*extent.fc_type)));
  }
  return true;
}

std::optional<wire::Tlp> DataLink256::receive() {
  std::optional<wire::Tlp> tlp = take();
  if (tlp) release(charge_of(*tlp));
  return tlp;
}

std::optional<wire::Tlp> DataLink256::take() {
  if (received_.empty()) return std::nullopt;
  wire::Tlp tlp = std::move(received_.front());
  received_.pop();
  return tlp;
}

void DataLink256::release(Charge charge) {
  ensure(held_-- > 0, "a buffer is freed once");
  buffers_.release(charge);
}

Arriving DataLink256::arriving() const {
  return active() && !retraining_ ? Arriving{tlps_ended_, reader_.partial()} : Arriving{tlps_ended_};
}

// Transmission.

void DataLink256::send(wire::Tlp tlp) {
  if (state_ == State::kInactive) return;
  if (const Expected<> fits = check_translatable(tlp)) {
    queue_.push(std::move(tlp));
  } else {
    violate(rules::kIoTranslation, fmt::format("{} is blocked: {}", describe(tlp), fits.error().cause));
  }
}

void DataLink256::send(std::shared_ptr<Flow> flow) {
  ensure(flow->ready >= tlp_bytes_per_flit(layout_), "a TLP starts with a flit's worth in hand");
  wire::Tlp so_far = flow->tlp;
  if (state_ != State::kInactive) queue_.push(std::move(so_far), std::move(flow));
}

/// One that ends badly is sent to its full length under a Flit_Marker, and takes its credits (§4.2.3.4.2).
void DataLink256::handle_flow(Instant /*now*/) {
  if (!flow_) return;
  if (flow_->end == Flow::End::kOpen) {
    const std::size_t offset = data_offset(flow_->tlp, tlp_.size());
    const std::size_t sent = std::max(tlp_.size() - unsent_, offset);
    std::ranges::copy(flow_->ready_from(sent - offset), std::span{tlp_}.subspan(sent).begin());
    return;
  }
  if (flow_->end == Flow::End::kGood) {
    encode_flit_tlp(flow_->tlp, tlp_);
  } else {
    mark(FlitStatus::kNullified);
  }
  flow_.reset();
}

bool DataLink256::has_dllp() const { return !retraining_ && (init_dllps_due_ > 0 || buffers_.update_due()); }

/// A TLP that is cut through waits between two flits until it can fill the next.
bool DataLink256::has_tlp() const {
  if (retraining_ || !active()) return false;
  if (!flow_) return unsent_ > 0 || queue_.ready();
  return tlp_.size() - unsent_ + tlp_bytes_per_flit(layout_) <=
         data_offset(flow_->tlp, tlp_.size()) + flow_->ready;
}

DataLink256::Sent DataLink256::poll_flit(Instant now, wire::Flit256& flit, bool payload_allowed) {
  wire::TlpWriter writer{flit, layout_};
  const bool payload = payload_allowed && has_tlp();
  const FlitStatus status = payload ? write_tlps(now, writer) : FlitStatus::kGood;
  const wire::DllpPayload dllp =
      encode_flit_dllp(status == FlitStatus::kGood ? next_dllp(now) : wire::FlitMarker{status});
  set_dllp_payload(flit, layout_, dllp.bits);
  return {.nop = !payload, .dllp_type = dllp.type};
}

void DataLink256::begin_tlp(Instant now) {
  TransmitQueue::Entry next = queue_.pop();
  encode_flit_tlp(next.tlp, tlp_);
  unsent_ = tlp_.size();
  last_credit_activity_ = now;
  flow_ = std::move(next.flow);
  handle_flow(now);
}

/// A marked TLP has only NOPs after it, in each flit that it reaches (§4.2.3.4.1).
FlitStatus DataLink256::write_tlps(Instant now, wire::TlpWriter& writer) {
  while (has_tlp() && writer.has_room()) {
    if (unsent_ == 0) begin_tlp(now);
    unsent_ = writer.write(std::span{tlp_}.last(unsent_)).size();
    if (mark_ != FlitStatus::kGood) return unsent_ > 0 ? mark_ : std::exchange(mark_, FlitStatus::kGood);
  }
  return FlitStatus::kGood;
}

wire::FlitDllp DataLink256::next_dllp(Instant now) {
  if (init_dllps_due_ == 0)
    return active() || buffers_.update_due() ? buffers_.next_update() : wire::NopDllp{};
  const State state = state_;
  const std::size_t index = kInitFcDllps - init_dllps_due_--;
  if (init_dllps_due_ == 0) {
    init_deadline_ = now + kInitFcInterval + config_.round_trip;
    sent_init2_ = state == State::kFcInit2;
    advance_init();
  }
  if (state == State::kFeature) return wire::FeatureDllp{.ack = heard_features_};
  return buffers_.init_fc(state == State::kFcInit1 ? Dllp::Type::kInitFc1 : Dllp::Type::kInitFc2,
                          wire::kFcTypes[index % wire::kFcTypes.size()], index < wire::kFcTypes.size());
}

// Timers and reports.

Instant DataLink256::refresh_deadline() const {
  return held_ == 0 ? kNever : last_refresh_ + kUpdateFcInterval;
}

Instant DataLink256::starvation_deadline() const {
  return active() && queue_.starved() ? last_credit_activity_ + kUpdateFcTimeout + config_.round_trip
                                      : kNever;
}

std::optional<Instant> DataLink256::poll_timeout() const {
  const Instant first = std::min({init_deadline_, refresh_deadline(), starvation_deadline()});
  return retraining_ || first == kNever ? std::nullopt : std::optional{first};
}

void DataLink256::handle_timeout(Instant now) {
  if (retraining_) return;
  if (now >= init_deadline_) enter(state_);
  if (now >= refresh_deadline()) {
    last_refresh_ = now;
    buffers_.schedule_updates();
  }
  if (now >= starvation_deadline()) {
    last_credit_activity_ = now;
    retrain_request_ = kStarved;
  }
}

std::optional<std::string_view> DataLink256::poll_retrain_request() {
  return std::exchange(retrain_request_, std::nullopt);
}

void DataLink256::violate(const Rule& rule, std::string detail) {
  violations_.push() = {.rule = &rule, .detail = std::move(detail)};
}

std::optional<DataLink256::Violation> DataLink256::poll_violation() {
  if (violations_.empty()) return std::nullopt;
  Violation violation = std::move(violations_.front());
  violations_.pop();
  return violation;
}

std::string DataLink256::waiting_for() const {
  if (state_ == State::kFeature) return "the partner's Data Link Feature DLLP";
  if (state_ == State::kFcInit1) return "the partner's InitFC1 DLLPs";
  if (state_ == State::kFcInit2) return "the partner's InitFC2 DLLPs";
  if (const wire::Tlp* tlp = queue_.starved()) {
    return fmt::format("{} credit for {}", name(tlp->fc_type()), describe(*tlp));
  }
  if (flow_) return fmt::format("the rest of {}, which is cut through", describe(flow_->tlp));
  if (unsent_ > 0 || !queue_.empty()) return "its turn to transmit";
  if (!received_.empty()) return fmt::format("the transaction layer to take {}", describe(received_.front()));
  return {};
}

}  // namespace flitlab::io
