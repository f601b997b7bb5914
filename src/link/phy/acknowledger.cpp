#include "link/phy/acknowledger.h"

#include <utility>

namespace flitlab::phy {

void Acknowledger::handle_invalid_flit() {
  if (!synchronized_) return;
  implicit_ = sequence::next(implicit_);
  if (nak_) return;
  // The next flit will tell whether this one was a NOP, unless it is lost too.
  nak_ = may_withdraw_;
  may_withdraw_ = !may_withdraw_;
}

void Acknowledger::track_number(const wire::Header256& header) {
  if (header.command == wire::ReplayCommand::kExplicit) {
    implicit_ = header.sequence;
    return;
  }
  if (may_withdraw_ && !header.prior_was_payload) implicit_ = sequence::previous(implicit_);
  if (header.is_payload()) implicit_ = sequence::next(implicit_);
}

Acknowledger::Verdict Acknowledger::judge(const wire::Header256& header) {
  const bool is_explicit = header.command == wire::ReplayCommand::kExplicit;
  synchronized_ |= is_explicit && header.sequence != 0;
  if (!synchronized_) return Verdict::kDiscard;
  if (is_explicit && header.sequence == 0) {
    may_withdraw_ = false;
    return Verdict::kZeroNumber;
  }
  track_number(header);
  if (std::exchange(may_withdraw_, false) && header.prior_was_payload) {
    nak_ = true;
    // A flit that names itself as the one expected ends that Nak at once, below. A NOP flit does not.
    if (!header.is_payload()) return Verdict::kDllpOnly;
  }

  // A NOP flit bears the number of the payload flit before it.
  const bool in_turn = implicit_ == (header.is_payload() ? expected_ : last_accepted());
  if (nak_ && !(in_turn && is_explicit)) return Verdict::kDllpOnly;
  const bool duplicate = sequence::distance(implicit_, last_accepted()) < sequence::kLast / 2;
  nak_ = !in_turn && !duplicate;
  return in_turn && header.is_payload() ? accept() : Verdict::kDllpOnly;
}

}  // namespace flitlab::phy
