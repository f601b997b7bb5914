#include "device/cache/tag_receiver.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"

namespace flitlab::device {

using wire::CoherencyTag;
using wire::TagVerdict;

TagReceiver::TagReceiver(sim::Scheduler& scheduler, Duration window, Duration skew, link::Port& port,
                         const regs::Function& function, coherence::Processor& processor)
    : scheduler_{scheduler},
      window_{window},
      port_{port},
      function_{function},
      processor_{processor},
      bus_{scheduler, skew,
           [this](const coherence::TagBus::TagBytes& tag) { on_tag({load<std::uint64_t>(tag)}); }} {}

bool TagReceiver::handle_tlp(const wire::Tlp& tlp) {
  const std::optional<wire::Push> push = read_push(tlp);
  if (!push) return false;
  const std::uint64_t bar = tlp.address() - wire::kPushWindow;
  if (!function_.in_bar(bar) || function_.in_bar(bar - 1)) return false;
  payloads_.push({tlp, *push, scheduler_.now()});
  bus_.handle_payload();
  return true;
}

void TagReceiver::on_tag(CoherencyTag tag) {
  const Duration skew = scheduler_.now() - payloads_.front().arrived;
  worst_skew_ = std::max(worst_skew_, skew);
  if (skew < window_) {
    complete(payloads_.front(), tag);
  } else {
    ++unpaired_;
    echo(wire::make_push(0, {}), {tag, TagVerdict::kStray});
  }
  payloads_.pop();
}

void TagReceiver::complete(const Payload& payload, CoherencyTag tag) {
  ++paired_;
  const std::uint64_t sequence = CoherencyTag::kSequence.get(tag.bits);
  const bool follows =
      std::exchange(next_sequence_, (sequence + 1) & CoherencyTag::kSequence.max()) == sequence;
  const bool addressed = CoherencyTag::of(payload.push.line, function_.id(), sequence).bits == tag.bits;
  const TagVerdict verdict = !addressed ? TagVerdict::kWrongAddress
                             : follows  ? TagVerdict::kGood
                                        : TagVerdict::kSequenceGap;
  if (verdict == TagVerdict::kGood && processor_.offer(payload.push.line, payload.push.block)) ++cached_;
  echo(payload.write, {tag, verdict});
}

void TagReceiver::echo(const wire::Tlp& write, wire::TagPrefixes prefixes) {
  using enum wire::CompletionStatus;
  wire::Tlp answer =
      completion(write, function_.id(), prefixes.verdict == TagVerdict::kGood ? kSuccess : kCompleterAbort);
  add_tag(answer, prefixes);
  if (!port_.is_down()) port_.send(std::move(answer));
}

void TagReceiver::report(sim::Report& report) const {
  report.count("tagged_writeback.paired", paired_);
  report.count("tagged_writeback.cached", cached_);
  report.count("tagged_writeback.unpaired", unpaired_);
  if (unpaired_ == 0) return;
  report.problems.push_back(fmt::format(
      "dropped {} write-back{} without a completion: the Tag Bus has {} of skew against the link, and a "
      "tag can be paired with its payload only below {}",
      unpaired_, unpaired_ == 1 ? "" : "s", to_string(worst_skew_), to_string(window_)));
}

}  // namespace flitlab::device
