#include "switch/io/egress.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace flitlab::sw {

using wire::FcType;

IoEgress::Hold IoEgress::keep(std::size_t ingress) {
  const std::optional<io::Charge> charge = ports_[ingress].keep_tlp();
  if (!charge) return nullptr;
  ++sides_[ingress].kept;
  return std::make_shared<const Buffer>(Buffer{ingress, *charge, sides_[ingress].link_ups});
}

void IoEgress::let_go(Hold hold) {
  const Hold last = std::move(hold);
  if (last.use_count() != 1 || last->link_ups != sides_[last->port].link_ups) return;
  --sides_[last->port].kept;
  ports_[last->port].release(last->charge);
}

bool IoEgress::empty() const {
  return std::ranges::all_of(sides_, [](const Side& side) { return side.kept == 0 && side.inputs.empty(); });
}

void IoEgress::push(std::size_t ingress, std::size_t egress, wire::Tlp tlp, Hold hold) {
  const FcType type = tlp.fc_type();
  if (is_clear(egress, type)) {
    leave(egress, std::move(tlp), std::move(hold));
    return;
  }
  sides_[egress].inputs[ingress][raw(type)].push() = {pushed_++, std::move(tlp), std::move(hold)};
  handle_room(egress);
}

void IoEgress::leave(std::size_t egress, wire::Tlp tlp, Hold hold) {
  if (!ports_[egress].is_down()) ports_[egress].send(std::move(tlp));
  let_go(std::move(hold));
}

void IoEgress::handle_room(std::size_t egress) {
  while (send_one(egress, FcType::kCompletion) || send_one(egress, FcType::kNonPosted) ||
         send_one(egress, FcType::kPosted)) {
  }
  if (!sides_[egress].inputs.empty()) ports_[egress].await_tlp_room();
}

/// Each class has its own round of the inputs, in which a turn is as many TLPs as the input's weight.
bool IoEgress::send_one(std::size_t egress, FcType type) {
  if (!ports_[egress].has_room(type)) return false;
  const auto may_send = [&](const auto& input) {
    const Ring<Entry>& lane = input.second[raw(type)];
    const Ring<Entry>& posted = input.second[raw(FcType::kPosted)];
    return !lane.empty() && (posted.empty() || lane.front().order <= posted.front().order);
  };
  auto& inputs = sides_[egress].inputs;
  Turn& turn = sides_[egress].turns[raw(type)];
  auto input = std::find_if(inputs.lower_bound(turn.ingress), inputs.end(), may_send);
  if (input == inputs.end()) input = std::ranges::find_if(inputs, may_send);
  if (input == inputs.end()) return false;

  const std::size_t ingress = input->first;
  if (ingress != turn.ingress) turn = {ingress};
  if (++turn.sent >= sides_[ingress].weight) turn = {ingress + 1};
  Ring<Entry>& lane = input->second[raw(type)];
  Entry entry = std::move(lane.front());
  lane.pop();
  if (std::ranges::all_of(input->second, &Ring<Entry>::empty)) inputs.erase(input);
  leave(egress, std::move(entry.tlp), std::move(entry.hold));
  return true;
}

void IoEgress::handle_link_down(std::size_t port) {
  ++sides_[port].link_ups;
  sides_[port].kept = 0;
  handle_room(port);
}

std::vector<std::string> IoEgress::waiting_for() const {
  std::vector<std::string> waits;
  for (std::size_t egress = 0; egress < sides_.size(); ++egress) {
    for (const auto& [ingress, input] : sides_[egress].inputs) {
      for (const FcType type : wire::kFcTypes) {
        if (input[raw(type)].empty()) continue;
        waits.push_back(fmt::format("its CXL.io {} queue from port {} ({} TLPs) waits for room at port {}",
                                    name(type), ports_[ingress].number(), input[raw(type)].size(),
                                    ports_[egress].number()));
      }
    }
  }
  return waits;
}

}  // namespace flitlab::sw
