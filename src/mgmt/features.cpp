#include "mgmt/features.h"

#include <algorithm>
#include <span>

namespace flitlab::mgmt {
namespace {

constexpr std::uint8_t kFeatureVersion = 1;
/// Stands for the feature whose data is on its way.
constexpr wire::Uuid kFeatureInTransfer = wire::uuid("ffffffff-ffff-ffff-ffff-ffffffffffff");

cci::SupportedFeature entry_of(const Feature& feature, std::size_t index) {
  using Entry = cci::SupportedFeature;
  Entry entry{.id = feature.id,
              .index = static_cast<std::uint16_t>(index),
              .get_size = static_cast<std::uint16_t>(feature.initial.size()),
              .attributes = Entry::kHasDefault | Entry::kSurvivesFwUpdate,
              .get_version = kFeatureVersion};
  if (feature.apply) {
    entry.set_size = entry.get_size;
    entry.attributes |= Entry::kChangeable;
    entry.set_version = kFeatureVersion;
    entry.effects = static_cast<std::uint16_t>(feature.effects);
  }
  return entry;
}

}  // namespace

Features::Features(Cci& cci) {
  cci.serve<cci::GetSupportedFeatures>(cci::kGetSupportedFeatures, std::bind_front(&Features::list, this));
  cci.serve<cci::GetFeature>(cci::kGetFeature, std::bind_front(&Features::get, this));
  cci.serve<cci::SetFeature>(cci::kSetFeature, std::bind_front(&Features::set, this));
}

void Features::add(Feature feature) {
  ensure((feature.effects & ~cci::kSetFeature.effects) == 0, "Set Feature's row has every feature's effects");
  Bytes current = feature.initial;
  settings_.push_back({std::move(feature), std::move(current)});
}

void Features::reset() {
  transfer_.reset();
  for (auto& [feature, current] : settings_) {
    if (current != feature.initial && feature.apply(feature.initial)) current = feature.initial;
  }
}

Features::Setting* Features::find(const wire::Uuid& id) {
  const auto found = std::ranges::find(settings_, id, [](const Setting& one) { return one.feature.id; });
  return found == settings_.end() ? nullptr : &*found;
}

Outcome Features::list(cci::GetSupportedFeatures input, const Origin& origin) const {
  constexpr std::size_t kHeader = cci::SupportedFeatures::kHeaderBytes;
  const std::size_t room = std::min<std::size_t>(input.bytes, origin.room);
  if (room < kHeader) return refuse(Code::kInvalidInput, "the output has at least {} bytes", kHeader);
  if (input.first > settings_.size())
    return refuse(Code::kInvalidInput, "index {} is beyond the {} features", input.first, settings_.size());
  const std::size_t end =
      std::min(settings_.size(), input.first + (room - kHeader) / cci::SupportedFeature::kBytes);
  cci::SupportedFeatures output{.total = static_cast<std::uint16_t>(settings_.size())};
  for (std::size_t i = input.first; i < end; ++i)
    output.features.push_back(entry_of(settings_[i].feature, i));
  return wire::pack(std::move(output));
}

Outcome Features::get(const cci::GetFeature& input, const Origin& /*origin*/) {
  using enum cci::GetFeature::Selection;
  const Setting* setting = find(input.id);
  if (!setting) return refuse(Code::kUnsupported, "no feature has that identifier");
  if (input.selection != kCurrent && input.selection != kDefault)
    return refuse(Code::kUnsupportedFeatureSelection, "a feature has only a current and a default value");
  const std::span value{input.selection == kCurrent ? setting->current : setting->feature.initial};
  if (input.offset >= value.size())
    return refuse(Code::kInvalidInput, "offset {} is beyond the feature's {} bytes", input.offset,
                  value.size());
  const auto part =
      value.subspan(input.offset, std::min<std::size_t>(input.bytes, value.size() - input.offset));
  return Bytes{part.begin(), part.end()};
}

Outcome Features::set(const cci::SetFeature& input, const Origin& /*origin*/) {
  using enum cci::TransferAction;
  const auto action = static_cast<cci::TransferAction>(input.flags & 0b111U);
  Setting* setting = find(transfer_ && input.id == kFeatureInTransfer ? transfer_->id : input.id);
  if (!setting) return refuse(Code::kUnsupported, "no feature has that identifier");
  if (const Verdict in_turn = check_stage(action, *setting); !in_turn) return outcome_of(in_turn);
  if (action == kAbort) {
    transfer_.reset();
    return Bytes{};
  }
  if (input.version != kFeatureVersion)
    return refuse(Code::kUnsupportedFeatureVersion, "the feature has version {}, not {}", kFeatureVersion,
                  input.version);
  if (!transfer_ && (input.flags & cci::SetFeature::kSave) != 0)
    return refuse(Code::kInvalidInput, "no feature can be saved across a reset");
  return outcome_of(take_part(action, input, *setting));
}

Verdict Features::check_stage(cci::TransferAction action, const Setting& setting) const {
  using enum cci::TransferAction;
  if (action > kAbort) return refuse(Code::kInvalidInput, "action {} is reserved", raw(action));
  if (!setting.feature.apply) return refuse(Code::kInvalidInput, "that feature cannot be changed");
  const bool begins = action == kFull || action == kInitiate;
  if (transfer_ && (begins || transfer_->id != setting.feature.id))
    return refuse(Code::kFeatureTransferInProgress, "an earlier transfer must first be finished or aborted");
  if (!transfer_ && !begins)
    return refuse(action == kAbort ? Code::kInvalidInput : Code::kFeatureTransferOutOfOrder,
                  "no transfer has been initiated");
  return {};
}

Verdict Features::take_part(cci::TransferAction action, const cci::SetFeature& input, Setting& setting) {
  using enum cci::TransferAction;
  const std::size_t size = setting.current.size();
  const std::size_t offset = action == kFull ? 0 : input.offset;
  const std::size_t end = offset + input.data.size();
  const bool last = action == kFull || action == kEnd;
  Transfer transfer = transfer_.value_or(Transfer{.id = setting.feature.id});
  if (end > size) return refuse(Code::kInvalidInput, "the feature has {} bytes, not {}", size, end);
  if (offset != transfer.data.size() && offset != transfer.last_part)
    return refuse(Code::kFeatureTransferOutOfOrder, "the next offset is {}, not {}", transfer.data.size(),
                  offset);
  if (last && end < size)
    return refuse(Code::kInvalidPayloadLength, "the feature has {} bytes, not {}", size, end);

  transfer.data.resize(end);
  std::ranges::copy(input.data, std::span{transfer.data}.subspan(offset).begin());
  transfer.last_part = offset;
  if (!last) {
    transfer_ = std::move(transfer);
    return {};
  }
  transfer_.reset();
  return setting.feature.apply(transfer.data).map([&] { setting.current = transfer.data; });
}

}  // namespace flitlab::mgmt
