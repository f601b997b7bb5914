// Snoops and WritePulls, and their answers.

#include "base/rules/cache.h"
#include "coherence/home.h"

namespace flitlab::coherence {

using wire::Message;

/// Answers carry no CacheID, so each question has a UQID of its own.
void Home::ask(Queue& queue, const Question& question) {
  ++queue.awaited;
  unasked_.push(question);
  send_questions();
}

void Home::send_questions() {
  for (; !unasked_.empty() && asked_.size() < kUqids; unasked_.pop()) {
    const Question& question = unasked_.front();
    const unsigned uqid = asked_.add(question);
    if (question.snoop) {
      ++counters_.snoops;
      ++snoops_in_flight_;
    }
    client_->send(question.to, question.snoop ? make_snoop(*question.snoop, question.line, uqid)
                                              : make_response(question.pull, question.cqid, uqid));
  }
}

/// The response to a snoop and its data come in either order.
void Home::handle_answer(Agent from, const Message& message) {
  const unsigned uqid = queue_id(message);
  Question* question = asked_.find(uqid);
  const bool is_data = message.channel == wire::Channel::kD2hData;
  const bool fits = question != nullptr && (is_data ? !question->has_data
                                                    : question->snoop && !question->response &&
                                                          answers(d2h_opcode(message), *question->snoop));
  if (!fits) {
    client_->violation(from, rules::kD2hResponse, describe_cache(message));
    return;
  }

  Queue& queue = lines_[question->line];
  is_data ? take_data(queue, *question, message) : take_response(queue, *question, d2h_opcode(message));
  if (question->snoop) {
    if (!question->response || (forwards_data(*question->response) && !question->has_data)) return;
    --snoops_in_flight_;
  }
  asked_.free(uqid);
  send_questions();
  --queue.awaited;
  advance(queue);
}

void Home::take_response(Queue& queue, Question& question, wire::D2hRsp response) {
  question.response = response;
  Holders known = holders(queue.line);
  known.hear(question.to, response);
  record(queue.line, known);
  if (!forwards_data(response)) return;
  ++counters_.forwarded;
  queue.dirty = response != wire::D2hRsp::kRspVFwdV;
}

void Home::take_data(Queue& queue, Question& question, const Message& data) {
  question.has_data = true;
  const Holders known = holders(queue.line);
  const bool evicts = !question.snoop && queue.jobs.front().opcode == wire::D2hReq::kDirtyEvict;
  const bool stale = evicts && !(known.exclusive && known.has(question.to));
  if (stale != (data.get(wire::d2h_data::kBogus) != 0))
    client_->violation(question.to, rules::kBogusData, describe_cache(data));
  if (stale) return;
  queue.block = block_of(data);
  queue.has_data = true;
  queue.dirty |= !question.snoop;
}

}  // namespace flitlab::coherence
