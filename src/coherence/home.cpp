// The steps that every request goes through. Each does nothing for a request that does not need it.

#include "coherence/home.h"

#include <bit>

#include "base/rules/cachemem.h"

namespace flitlab::coherence {
namespace {

using wire::D2hReq;
using wire::H2dRsp;
using wire::Mesi;
using wire::Message;
using wire::Snoop;

std::optional<Snoop> snoop_for(D2hReq opcode) {
  if (is_eviction(opcode)) return std::nullopt;
  return opcode == D2hReq::kRdCurr ? Snoop::kCur : opcode == D2hReq::kRdShared ? Snoop::kData : Snoop::kInv;
}

bool pulls(D2hReq opcode) { return is_write(opcode) || opcode == D2hReq::kDirtyEvict; }

H2dRsp pull_for(D2hReq opcode, bool rejected) {
  if (opcode == D2hReq::kWrInv) return H2dRsp::kWritePull;
  if (rejected) return H2dRsp::kGoErrWritePull;
  return opcode == D2hReq::kWoWrInvF ? H2dRsp::kFastGoWritePull : H2dRsp::kGoWritePull;
}

}  // namespace

void Home::handle(Agent from, const Message& message) {
  if (message.channel != wire::Channel::kD2hReq) {
    handle_answer(from, message);
    return;
  }
  if (!is_modelled(request_opcode(message))) {
    client_->violation(from, rules::kUnsupportedMessage, describe_cache(message));
    return;
  }
  ++counters_.requests;
  enqueue(cache_line(message), {.from = from, .opcode = request_opcode(message), .cqid = queue_id(message)});
}

void Home::reject(Agent from, const Message& request) {
  ++counters_.errors;
  enqueue(cache_line(request),
          {.from = from, .opcode = request_opcode(request), .cqid = queue_id(request), .rejected = true});
}

void Home::recall(const Recall& recall) { enqueue(recall.line, {.recall = recall}); }

void Home::handle_memory(Hpa line, const wire::Block& block) {
  Queue& queue = lines_[line];
  ensure(queue.awaited == 1, "memory answers only what it was asked");
  if (queue.next == Step::kPull) queue.block = block;
  --queue.awaited;
  advance(queue);
}

void Home::release(Hpa line, Agent sharer) {
  record(line, sharer, Mesi::kShared);
  handle_memory(line, {});
}

void Home::enqueue(Hpa line, const Job& job) {
  Queue& queue = lines_[line];
  queue.line = line;
  queue.jobs.push(job);
  advance(queue);
}

void Home::advance(Queue& queue) {
  while (queue.awaited == 0) {
    if (queue.jobs.empty()) {
      lines_.erase(queue.line);
      return;
    }
    Job& job = queue.jobs.front();
    const Step step = queue.next;
    if (step != Step::kRetire) queue.next = static_cast<Step>(raw(step) + 1);
    switch (step) {
      case Step::kSnoop: snoop(queue, job); break;
      case Step::kAcquire: acquire(queue, job); break;
      case Step::kPull: pull(queue, job); break;
      case Step::kWrite: write(queue, job); break;
      case Step::kAnswer: answer(queue, job); break;
      case Step::kRetire:
        queue.jobs.pop();
        static_cast<Progress&>(queue) = {};
        break;
    }
  }
}

/// Shared copies are clean, so only an invalidation concerns them.
void Home::snoop(Queue& queue, Job& job) {
  if (job.rejected) return;
  const Holders known = holders(queue.line);
  std::uint64_t others = job.recall ? known.agents : known.others(job.from);
  if (job.opcode == D2hReq::kRdAny) job.opcode = others == 0 ? D2hReq::kRdOwn : D2hReq::kRdShared;
  queue.snoop = job.recall ? job.recall->snoop : snoop_for(job.opcode);
  if (!queue.snoop) return;
  if (!known.exclusive && (queue.snoop != Snoop::kInv || bug_ == PlantedBug::kSkipInvalidation)) return;
  for (; others != 0; others &= others - 1)
    ask(queue,
        {.line = queue.line, .to = static_cast<Agent>(std::countr_zero(others)), .snoop = queue.snoop});
}

/// A cache that had the data had every right too, so memory need not be asked.
void Home::acquire(Queue& queue, const Job& job) {
  if (!queue.snoop || queue.has_data || (job.recall && !job.recall->reads)) return;
  const bool reads = job.recall || is_read(job.opcode);
  if (const std::optional<wire::Block> block = client_->acquire(queue.line, *queue.snoop, reads)) {
    queue.block = *block;
  } else {
    ++queue.awaited;
  }
}

void Home::pull(Queue& queue, const Job& job) {
  if (!pulls(job.opcode)) return;
  ask(queue,
      {.line = queue.line, .to = job.from, .pull = pull_for(job.opcode, job.rejected), .cqid = job.cqid});
}

/// RdOwn takes dirty data with it, under a GO-M.
void Home::write(Queue& queue, const Job& job) {
  if (!queue.dirty || job.rejected || job.opcode == D2hReq::kRdOwn) return;
  if (bug_ == PlantedBug::kLoseWriteBack && job.opcode == D2hReq::kDirtyEvict) return;
  if (!client_->write(queue.line, queue.block)) ++queue.awaited;
}

void Home::answer(Queue& queue, const Job& job) {
  if (job.recall) {
    if (job.recall->keeps) ++queue.awaited;
    client_->on_recalled(*job.recall, queue.block);
    return;
  }
  if (is_read(job.opcode)) {
    answer_read(queue, job);
    return;
  }
  const bool owns = job.opcode == D2hReq::kRdOwnNoData;
  const Mesi state = job.rejected ? Mesi::kError : owns ? Mesi::kExclusive : Mesi::kInvalid;
  if (!job.rejected) record(queue.line, job.from, state);
  if (job.opcode == D2hReq::kWoWrInvF) {
    client_->send(job.from, make_response(H2dRsp::kExtCmp, job.cqid));
  } else if (job.opcode == D2hReq::kCleanEvict) {
    client_->send(job.from, make_response(H2dRsp::kGoWritePullDrop, job.cqid));
  } else if (!pulls(job.opcode) || job.opcode == D2hReq::kWrInv) {  // Other GOs went with their WritePull.
    client_->send(job.from, make_go(state, job.cqid));
  }
}

void Home::answer_read(const Queue& queue, const Job& job) {
  wire::Block block = queue.block;
  Mesi state = queue.dirty ? Mesi::kModified : Mesi::kExclusive;
  if (job.rejected) {
    block.data.fill(0xFF);
    state = Mesi::kError;
  } else if (job.opcode == D2hReq::kRdShared) {
    if (!client_->may_share(job.from, queue.line, job.cqid)) return;
    state = Mesi::kShared;
  }
  if (job.opcode != D2hReq::kRdCurr) {
    record(queue.line, job.from, state);
    client_->send(job.from, make_go(state, job.cqid));
  }
  client_->send(job.from, make_h2d_data(block, job.cqid, job.rejected));
}

Holders Home::holders(Hpa line) const {
  const Holders* found = holders_.find(line_number(line));
  return found ? *found : Holders{};
}

void Home::record(Hpa line, Holders holders) {
  if (holders.agents == 0) {
    holders_.erase(line_number(line));
    return;
  }
  holders_[line_number(line)] = holders;
}

void Home::record(Hpa line, Agent agent, Mesi state) {
  Holders known = is_writable(state) ? Holders{} : holders(line);
  known.set(agent, state);
  record(line, known);
}

}  // namespace flitlab::coherence
