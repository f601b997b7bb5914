#include "link/io/flow_control.h"

#include <algorithm>
#include <utility>

#include "base/ids.h"

namespace flitlab::io {
namespace {

constexpr std::size_t kCreditBytes = 16;

unsigned data_credits(const wire::Tlp& tlp) {
  return static_cast<unsigned>((tlp.data.size() + kCreditBytes - 1) / kCreditBytes);
}

}  // namespace

Charge charge_of(const wire::Tlp& tlp) { return {tlp.fc_type(), data_credits(tlp)}; }

bool CreditPool::covers(const wire::Tlp& tlp) const {
  return headers_.covers(1) && data_.covers(data_credits(tlp));
}

void CreditPool::use(const wire::Tlp& tlp) {
  headers_.use(1);
  data_.use(data_credits(tlp));
}

void CreditPool::refund(const wire::Tlp& tlp) {
  headers_.use(-1U);
  data_.use(-data_credits(tlp));
}

void CreditPool::release(Charge charge) {
  headers_.set_limit(headers_.limit() + 1);
  data_.set_limit(data_.limit() + charge.data);
}

bool CreditPool::update(Credits limit) {
  if (!headers_.may_become(limit.headers) || !data_.may_become(limit.data)) return false;
  headers_.set_limit(limit.headers);
  data_.set_limit(limit.data);
  return true;
}

void TransmitQueue::push(wire::Tlp tlp, std::shared_ptr<Flow> flow) {
  Entry& entry = lanes_[raw(tlp.fc_type())].waiting.push();
  entry = {.order = pushed_++, .tlp = std::move(tlp), .flow = std::move(flow)};
}

bool TransmitQueue::empty() const {
  return std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.waiting.empty(); });
}

TransmitQueue::Entry TransmitQueue::pop() {
  const auto index = next();
  ensure(index.has_value(), "a TLP leaves only when it has credit");
  Lane& lane = lanes_[*index];
  Entry entry = std::move(lane.waiting.front());
  lane.waiting.pop();
  lane.credits.use(entry.tlp);
  return entry;
}

CreditPool& TransmitQueue::credits(wire::FcType type) { return lanes_[raw(type)].credits; }

const wire::Tlp* TransmitQueue::starved() const {
  const Entry* oldest = nullptr;
  for (const Lane& lane : lanes_) {
    if (lane.waiting.empty() || lane.credits.covers(lane.waiting.front().tlp)) continue;
    if (!oldest || lane.waiting.front().order < oldest->order) oldest = &lane.waiting.front();
  }
  return oldest ? &oldest->tlp : nullptr;
}

std::optional<std::size_t> TransmitQueue::next() const {
  const Ring<Entry>& posted = lanes_[raw(wire::FcType::kPosted)].waiting;
  std::uint64_t latest = posted.empty() ? pushed_ : posted.front().order;
  std::optional<std::size_t> chosen;
  for (std::size_t index = 0; index < lanes_.size(); ++index) {
    const Lane& lane = lanes_[index];
    if (lane.waiting.empty()) continue;
    const Entry& head = lane.waiting.front();
    if (head.order > latest || !lane.credits.covers(head.tlp)) continue;
    latest = head.order;
    chosen = index;
  }
  return chosen;
}

}  // namespace flitlab::io
