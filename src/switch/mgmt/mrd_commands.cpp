#include "switch/mgmt/mrd_commands.h"

#include <algorithm>
#include <utility>

namespace flitlab::sw {
namespace {

cci::MrdEntry entry_of(std::size_t vcs, const Mrd& mrd) {
  return {raw(mrd.base), mrd.target_base, mrd.exponent,
          mrd.target,    mrd.attributes,  static_cast<std::uint8_t>(vcs)};
}

}  // namespace

Mrd mrd_of(const cci::MrdEntry& entry) {
  return {Hpa{entry.base}, entry.exponent, entry.target, entry.target_base, entry.attributes};
}

MrdCommands::MrdCommands(const Plant& plant, Duration invalidation)
    : plant_{plant}, invalidation_{invalidation} {
  mgmt::Cci& served = plant.cci();
  served.serve_later<cci::MrdBatch>(
      cci::kSetMrd, [this](const auto& batch, const Origin&, const Answer& answer) { set(batch, answer); });
  served.serve<cci::GetMrd>(
      cci::kGetMrd, [this](const auto& request, const Origin& origin) { return list(request, origin.room); });
  served.serve<cci::MrdBatch>(cci::kStageMrd,
                              [this](const auto& batch, const Origin&) { return stage(batch); });
  served.serve_later<cci::Group>(
      cci::kCommitGroup,
      [this](cci::Group group, const Origin&, const Answer& answer) { commit(group.id, answer); });
  served.serve<cci::Group>(cci::kAbortGroup, [this](cci::Group group, const Origin&) -> Outcome {
    if (group_ && (group.id == group_->id || group.id == cci::Group::kAny)) group_.reset();
    return {};
  });
}

const MrdTable& MrdCommands::table_of(std::size_t vcs) const {
  const Mrtu* mrtu = plant_.vcss[vcs].mem().translator();
  return mrtu ? mrtu->table() : none_;
}

Outcome MrdCommands::list(const cci::GetMrd& request, std::size_t room) const {
  if (const auto vcs = plant_.find_vcs(request.vcs); !vcs) return tl::unexpected{vcs.error()};
  const MrdTable& table = table_of(request.vcs);
  const Mrd* covering = table.find(Hpa{request.from});
  const std::size_t limit =
      std::min<std::size_t>(request.limit, (room - cci::MrdList::kHeaderBytes) / cci::MrdEntry::kBytes);
  cci::MrdList found{.total = static_cast<std::uint32_t>(table.size())};
  for (auto next = table.by_base().lower_bound(covering ? covering->base : Hpa{request.from});
       next != table.by_base().end() && found.entries.size() < limit; ++next) {
    found.entries.push_back(entry_of(request.vcs, next->second));
  }
  return wire::pack(found);
}

// What a request asks for.

Verdict MrdCommands::check(const cci::MrdEntry& entry, const MrdTable& table) const {
  const auto invalid = [&](const std::string& why) {
    return refuse(Code::kInvalidInput, "the MRD at {:#x} is refused: {}", entry.base, why);
  };
  if (entry.action == cci::MrdEntry::Action::kRemove)
    return table.by_base().contains(Hpa{entry.base}) ? Verdict{}
                                                     : invalid("there is none with that base to remove");
  if (entry.action != cci::MrdEntry::Action::kSet)
    return invalid(fmt::format("action {} is reserved", raw(entry.action)));
  if (!mrd_of(entry).has_size())
    return invalid(fmt::format("its Size is {}, and must be an exponent from {} to {}", entry.exponent,
                               Mrd::kMinExponent, Mrd::kMaxExponent));
  if (entry.attributes > (Mrd::kWritable | Mrd::kSecure | Mrd::kCacheable))
    return invalid("it has reserved attributes");
  if (!plant_.vcss[entry.vcs].ports().numbered(entry.target))
    return invalid(fmt::format("no vPPB of VCS {} has Port Number {}", entry.vcs, entry.target));
  return {};
}

Found<MrdCommands::Changes> MrdCommands::changes_of(std::span<const cci::MrdEntry> entries) const {
  Changes changes;
  for (const cci::MrdEntry& entry : entries) {
    const bool staged = group_ && group_->shadows.contains(entry.vcs);
    const Verdict sound = plant_.find_vcs(entry.vcs).and_then([&](VirtualSwitch* /*vcs*/) {
      return check(entry, staged ? group_->shadows.at(entry.vcs) : table_of(entry.vcs));
    });
    if (!sound) return tl::unexpected{sound.error()};
    changes[entry.vcs][Hpa{entry.base}] =
        entry.action == cci::MrdEntry::Action::kSet ? std::optional{mrd_of(entry)} : std::nullopt;
  }
  return changes;
}

/// An open group keeps the tables to itself, so that nothing can spoil its commit.
Verdict MrdCommands::check_group(std::uint16_t id) const {
  if (group_ && group_->id != id)
    return refuse(Code::kBusy, "group {} is open, and must be committed or aborted first", group_->id);
  return plant_.may_change();
}

void MrdCommands::set(const cci::MrdBatch& batch, const Answer& answer) {
  take_effect(check_group(cci::Group::kAny).and_then([&] { return changes_of(batch.entries); }), answer);
}

/// A batch that is refused ends its group, so that no part of that can be committed.
Outcome MrdCommands::stage(const cci::MrdBatch& batch) {
  if (batch.group == cci::Group::kAny) return refuse(Code::kInvalidInput, "a group's ID is not 0");
  if (const Verdict free = check_group(batch.group); !free) return tl::unexpected{free.error()};
  if (changing()) return refuse(Code::kRetryRequired, "an earlier change has not taken effect yet");
  const Found<Changes> changes = changes_of(batch.entries);
  Group group = std::exchange(group_, std::nullopt).value_or(Group{batch.group});
  if (!changes) return tl::unexpected{changes.error()};
  for (const auto& [vcs, more] : *changes) {
    MrdTable& shadow = group.shadows.try_emplace(vcs, table_of(vcs)).first->second;
    if (const auto done = shadow.change(more); !done)
      return refuse(Code::kInvalidInput, "{}", done.error().cause);
    for (const auto& [base, mrd] : more) group.changes[vcs][base] = mrd;
  }
  group_ = std::move(group);
  return {};
}

void MrdCommands::commit(std::uint16_t id, const Answer& answer) {
  take_effect(check_group(id).and_then([&]() -> Found<Changes> {
    if (!group_) return refuse(Code::kInvalidInput, "nothing is staged for group {}", id);
    return std::exchange(group_, std::nullopt)->changes;
  }),
              answer);
}

// Its effect.

void MrdCommands::take_effect(Found<Changes> changes, const Answer& answer) {
  if (!changes) {
    answer(tl::unexpected{changes.error()});
    return;
  }
  ++changing_;
  plant_.agenda.after(invalidation_, [this, changes = std::move(*changes), answer] {
    --changing_;
    answer(apply(changes));
  });
}

/// In one instant, so each request is translated wholly before it or wholly after.
Outcome MrdCommands::apply(const Changes& changes) {
  for (const auto& [vcs, some] : changes) {
    MemPipeline& mem = plant_.vcss[vcs].mem();
    const Expected<> fits = mem.translator() ? mem.mrtu().check(some)
                                             : MrdTable{}.change(some).map([](const MrdChanges& /*undo*/) {});
    if (!fits) return refuse(Code::kInvalidInput, "{}", fits.error().cause);
  }
  for (const auto& [vcs, some] : changes) {
    const Expected<MrdChanges> undo = plant_.vcss[vcs].mem().mrtu().change(some);
    for (const auto& [base, mrd] : some) {
      const std::optional<Mrd>& old = undo->at(base);
      if (old == mrd) continue;
      for (const Listener& listener : listeners_) {
        if (old) listener(vcs, *old);
        if (mrd) listener(vcs, *mrd);
      }
    }
  }
  return {};
}

// Saving.

std::vector<cci::MrdEntry> MrdCommands::entries() const {
  std::vector<cci::MrdEntry> all;
  for (std::size_t vcs = 0; vcs < plant_.vcss.size(); ++vcs) {
    for (const auto& [base, mrd] : table_of(vcs).by_base()) all.push_back(entry_of(vcs, mrd));
  }
  return all;
}

void MrdCommands::restore(std::span<const cci::MrdEntry> saved) {
  group_.reset();
  Changes changes;
  for (const cci::MrdEntry& entry : entries()) changes[entry.vcs][Hpa{entry.base}] = std::nullopt;
  for (const cci::MrdEntry& entry : saved) changes[entry.vcs][Hpa{entry.base}] = mrd_of(entry);
  ensure(apply(changes).has_value(), "saved MRDs fit their table");
}

}  // namespace flitlab::sw
