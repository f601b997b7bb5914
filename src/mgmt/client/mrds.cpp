// The operations on a switch's MRDs and registers, by our vendor commands.

#include <fmt/format.h>

#include "base/ids.h"
#include "mgmt/client/operations.h"
#include "mgmt/client/values.h"

namespace flitlab::mgmt::client {
namespace {

constexpr std::size_t kAccessesAtOnce = 84;  // With its header, a whole message.

std::size_t mrds_at_once(const Session& session, const cci::Command& command) {
  return (session.room(command) - cci::MrdBatch::kHeaderBytes) / cci::MrdEntry::kBytes;
}

std::uint64_t size_of(const cci::MrdEntry& mrd) {
  return mrd.exponent >= 12 && mrd.exponent <= 52 ? std::uint64_t{1} << mrd.exponent : 0;
}

Row mrd_row(const cci::MrdEntry& mrd) {
  const auto has = [&](std::uint8_t attribute) { return (mrd.attributes & attribute) != 0; };
  return {{"vcs", number(mrd.vcs)},
          {"base", Hex{mrd.base}},
          {"size", Size{size_of(mrd)}},
          {"target", number(mrd.target)},
          {"target_base", Hex{mrd.target_base}},
          {"writable", has(mrd_attributes(true, false, false))},
          {"secure", has(mrd_attributes(false, true, false))},
          {"cacheable", has(mrd_attributes(false, false, true))}};
}

Row access_row(const cci::RegisterAccess& access) {
  return {{"vcs", number(access.vcs)},
          {"vppb", access.vppb == cci::RegisterAccess::kUpstreamPort ? Value{} : number(access.vppb)},
          {"space", word(raw(access.space), {"config", "component"})},
          {"offset", Hex{access.offset}},
          {"write", access.write != 0},
          {"value", Hex{access.value}}};
}

Answer change_answer(Eid eid, std::size_t entries, bool staged) {
  return {.eid = eid, .fields = {{"changed", number(entries)}, {"staged", staged}}};
}

Task<Result<>> list_mrds(Session* session, Address to, std::uint8_t vcs, std::vector<Row>* rows) {
  // An answer has a longer header than a request, and a compact one a status too.
  const std::size_t most =
      (session->room(cci::kGetMrd) - 1 - cci::MrdList::kHeaderBytes) / cci::MrdEntry::kBytes;
  cci::GetMrd asked{.limit = static_cast<std::uint16_t>(most), .vcs = vcs};
  for (std::size_t seen = 0;;) {
    const auto list = co_await session->ask<cci::MrdList>(to, cci::kGetMrd, asked);
    if (!list) co_return tl::unexpected{list.error()};
    for (const cci::MrdEntry& mrd : list->entries) rows->push_back(mrd_row(mrd));
    seen += list->entries.size();
    if (list->entries.empty() || seen >= list->total) co_return Result<>{};
    const std::uint64_t end =
        list->entries.back().base + std::max<std::uint64_t>(size_of(list->entries.back()), 1);
    if (end <= asked.from) co_return broken_list(cci::kGetMrd);
    asked.from = end;
  }
}

/// Notes each switch on which the group may be open.
Task<Result<>> stage(Session* session, op::ChangeMrds change, std::vector<Address>* open) {
  const std::size_t most = mrds_at_once(*session, cci::kStageMrd);
  for (const auto& [eid, entries] : change.entries) {
    const Address to{.eid = eid};
    for (std::size_t at = 0; at < entries.size(); at += most) {
      const cci::MrdBatch batch{session->options().group, page(entries, at, most)};
      const auto done = co_await session->ask<wire::NoPayload>(to, cci::kStageMrd, batch);
      if (at == 0 && (done.has_value() || done.error().kind != Failure::Kind::kRefused)) open->push_back(to);
      if (!done) co_return tl::unexpected{done.error()};
    }
  }
  co_return Result<>{};
}

/// Once all have staged it, one that fails to commit does not keep the others from it.
Task<Result<Answers>> change_as_group(Session* session, op::ChangeMrds change) {
  std::vector<Address> open;
  Result<> done = co_await stage(session, change, &open);
  const bool staged = done.has_value();
  const cci::Command ending = staged ? cci::kCommitGroup : cci::kAbortGroup;
  const cci::Group group{session->options().group};
  if (!staged) done.error().message += "; no MRD has changed";
  Answers answers;
  for (const Address& to : open) {
    const auto ended = co_await session->ask<wire::NoPayload>(to, ending, group);
    if (ended) {
      answers.push_back(change_answer(session->responder(), change.entries[to.eid].size(), true));
    } else if (done) {
      done = tl::unexpected{ended.error()};
      if (open.size() > 1) done.error().message += "; the other switches were told to commit";
    } else if (staged || ended.error().kind != Failure::Kind::kRefused) {
      done.error().message += "; " + ended.error().message;
    }
  }
  if (!done) co_return tl::unexpected{done.error()};
  co_return answers;
}

}  // namespace

Task<Result<Answer>> run(Session* session, Address to, op::ListMrds operation) {
  std::vector<std::uint8_t> ids(1, operation.vcs.value_or(0));
  if (!operation.vcs) {
    const auto sw = co_await session->ask<cci::SwitchIdentity>(to, cci::kIdentifySwitch);
    if (!sw) co_return tl::unexpected{sw.error()};
    ids = ids_in(sw->active_vcss);
  }
  Answer answer{.list = "mrds"};
  for (const std::uint8_t vcs : ids) {
    const Result<> done = co_await list_mrds(session, to, vcs, &answer.rows);
    if (!done) co_return tl::unexpected{done.error()};
  }
  co_return answer;
}

Task<Result<Answers>> run_together(Session* session, std::vector<Eid> /*switches*/,
                                   op::ChangeMrds operation) {
  if (operation.entries.size() != 1 ||
      operation.entries.begin()->second.size() > mrds_at_once(*session, cci::kSetMrd)) {
    Result<Answers> answers = co_await change_as_group(session, operation);
    co_return answers;
  }
  const Address to{.eid = operation.entries.begin()->first};
  const cci::MrdBatch batch{.entries = operation.entries.begin()->second};
  const auto done = co_await session->ask<wire::NoPayload>(to, cci::kSetMrd, batch);
  if (!done) co_return tl::unexpected{done.error()};
  co_return Answers(1, change_answer(session->responder(), batch.entries.size(), false));
}

Task<Result<Answer>> run(Session* session, Address to, op::AccessRegisters operation) {
  Answer answer{.list = "registers"};
  for (std::size_t at = 0; at < operation.accesses.size(); at += kAccessesAtOnce) {
    const cci::RegisterBatch batch{page(operation.accesses, at, kAccessesAtOnce)};
    const auto done = co_await session->ask<cci::RegisterBatch>(to, cci::kAccessRegisters, batch);
    if (!done) co_return tl::unexpected{done.error()};
    if (done->accesses.size() != batch.accesses.size()) co_return broken_list(cci::kAccessRegisters);
    for (const cci::RegisterAccess& access : done->accesses) answer.rows.push_back(access_row(access));
  }
  co_return answer;
}

}  // namespace flitlab::mgmt::client
