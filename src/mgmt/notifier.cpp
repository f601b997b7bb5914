#include "mgmt/notifier.h"

#include <utility>

namespace flitlab::mgmt {

Notifier::Notifier(Cci& cci) : scheduler_{cci.context().scheduler} {
  cci.serve(cci::kGetMctpPolicy, [this](auto, const Origin&) { return wire::pack(policy_); });
  cci.serve<std::uint16_t>(cci::kSetMctpPolicy, std::bind_front(&Notifier::set_policy, this));
  cci.on_response([this](const cci::Message& response) { handle_response(response); });
  cci.on_background_end([this] { raise(cci::kBackgroundCompleted); });
}

/// The output is the policy in effect: no notification can go back through a tunnel, and there is no log for
/// dynamic capacity.
Outcome Notifier::set_policy(std::uint16_t policy, const Origin& origin) {
  constexpr std::uint16_t kOffered = 0b1111U | cci::kBackgroundCompleted;
  if (!origin.notify) return wire::pack(std::uint16_t{0});
  reset();
  policy_ = policy & kOffered;
  notify_ = origin.notify;
  return wire::pack(policy_);
}

void Notifier::reset() {
  policy_ = unanswered_ = waiting_ = 0;
  if (timer_) timer_->cancel();
}

void Notifier::raise(std::uint16_t events) {
  waiting_ |= events & policy_;
  send_next();
}

void Notifier::send_next() {
  if (unanswered_ != 0 || waiting_ == 0) return;
  unanswered_ = std::exchange(waiting_, 0);
  ++tag_;
  repeats_left_ = kRepeats;
  send();
}

void Notifier::repeat() {
  if (!will_repeat()) return;
  --repeats_left_;
  send();
}

void Notifier::send() {
  ++sent_;
  if (!holding_ && will_repeat()) {
    if (!timer_) timer_.emplace(scheduler_, this, sim::calls<&Notifier::repeat>);
    timer_->set(scheduler_.now() + kRepeatAfter);
  }
  notify_({.tag = tag_, .opcode = cci::kEventNotification.opcode, .payload = wire::pack(unanswered_)});
}

void Notifier::handle_response(const cci::Message& response) {
  if (response.opcode != cci::kEventNotification.opcode || response.tag != tag_) return;
  if (response.code != Code::kSuccess && will_repeat()) return;
  unanswered_ = 0;
  if (timer_) timer_->cancel();
  send_next();
}

}  // namespace flitlab::mgmt
