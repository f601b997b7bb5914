#include "mgmt/firmware.h"

#include <zlib.h>

#include <algorithm>
#include <functional>
#include <span>

namespace flitlab::mgmt {

Firmware::Firmware(Cci& cci) : scheduler_{cci.context().scheduler} {
  cci.serve(cci::kGetFwInfo, [this](auto, const Origin&) { return info(); });
  cci.serve<cci::TransferFw>(cci::kTransferFw, std::bind_front(&Firmware::transfer, this));
  cci.serve<cci::ActivateFw>(cci::kActivateFw, std::bind_front(&Firmware::activate, this));
}

void Firmware::reset() {
  transfer_.reset();
  if (staged_ != 0) active_ = std::exchange(staged_, 0);
}

Bytes Firmware::info() const {
  cci::FwInfo output{.slots = static_cast<std::uint8_t>(revisions_.size()),
                     .slot_info = static_cast<std::uint8_t>(active_ | staged_ << 3U),
                     .capabilities = 1};
  for (std::size_t i = 0; i < revisions_.size(); ++i)
    std::ranges::copy(revisions_[i], output.revisions[i].begin());
  return wire::pack(output);
}

Firmware::Package Firmware::Package::with(const Bytes& part) const {
  if (part.empty()) return *this;
  Package longer{bytes + part.size(), static_cast<std::uint32_t>(crc32_z(crc, part.data(), part.size())),
                 title};
  if (bytes == 0) {
    const auto head = std::span{part}.first(sizeof(cci::FwInfo::Revision));
    longer.title.assign(
        head.begin(), std::ranges::find_if(head, [](std::uint8_t byte) { return byte < ' ' || byte > '~'; }));
  }
  return longer;
}

Outcome Firmware::transfer(const cci::TransferFw& input, const Origin& origin) {
  if (transfer_ && scheduler_.now() - transfer_->heard > kPartTimeout) transfer_.reset();
  if (const Verdict in_turn = check_stage(input.action, origin); !in_turn) return outcome_of(in_turn);
  if (input.action != cci::TransferAction::kAbort) return outcome_of(take_part(input, origin));
  transfer_.reset();
  return Bytes{};
}

Verdict Firmware::check_stage(cci::TransferAction action, const Origin& origin) const {
  using enum cci::TransferAction;
  if (action > kAbort) return refuse(Code::kInvalidInput, "action {} is reserved", raw(action));
  if (transfer_ && (action == kFull || action == kInitiate || origin.interface != transfer_->interface))
    return refuse(Code::kFwTransferInProgress, "an earlier transfer must first be ended or aborted");
  if (!transfer_ && (action == kContinue || action == kEnd))
    return refuse(Code::kFwTransferOutOfOrder, "no transfer has been initiated");
  return {};
}

Verdict Firmware::take_part(const cci::TransferFw& input, const Origin& origin) {
  using enum cci::TransferAction;
  constexpr std::uint64_t kUnit = cci::TransferFw::kUnit;
  const bool last = input.action == kFull || input.action == kEnd;
  if (input.data.size() % kUnit != 0)
    return refuse(Code::kInvalidInput, "a part is a multiple of {} bytes, not {}", kUnit, input.data.size());
  if (Verdict usable = last ? check_slot(input.slot) : Verdict{}; !usable) return usable;

  Transfer next = transfer_.value_or(Transfer{.interface = origin.interface});
  const std::uint64_t offset = input.action == kFull ? 0 : input.offset * kUnit;
  const bool again = offset == next.before.bytes && offset + input.data.size() == next.after.bytes;
  if (!again && offset != next.after.bytes)
    return refuse(Code::kFwTransferOutOfOrder, "the next offset is {}, not {}", next.after.bytes / kUnit,
                  input.offset);
  if (!again) next.before = next.after;
  next.after = next.before.with(input.data);
  next.heard = scheduler_.now();
  if (!last) {
    transfer_ = std::move(next);
    return {};
  }

  transfer_.reset();
  const Package& package = next.after;
  if (package.bytes == 0) return refuse(Code::kFwVerificationFailed, "the package is empty");
  revisions_[input.slot - 1U] =
      package.title.empty() ? fmt::format("crc {:08x}", package.crc) : package.title;
  return {};
}

Outcome Firmware::activate(cci::ActivateFw input, const Origin& /*origin*/) {
  using enum cci::ActivateFw::Action;
  if (input.action > kOnReset) return refuse(Code::kInvalidInput, "action {} is reserved", raw(input.action));
  if (const Verdict usable = check_slot(input.slot); !usable) return outcome_of(usable);
  if (revisions_[input.slot - 1U].empty()) return refuse(Code::kInvalidSlot, "slot {} is empty", input.slot);
  staged_ = input.slot;
  if (input.action == kOnline) active_ = std::exchange(staged_, 0);
  return Bytes{};
}

Verdict Firmware::check_slot(unsigned slot) const {
  if (slot == 0 || slot > revisions_.size())
    return refuse(Code::kInvalidSlot, "the slots are 1 to {}, not {}", revisions_.size(), slot);
  if (slot == active_) return refuse(Code::kInvalidSlot, "slot {} is the active one", slot);
  return {};
}

}  // namespace flitlab::mgmt
