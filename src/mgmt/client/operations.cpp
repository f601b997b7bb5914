#include "mgmt/client/operations.h"

#include "mgmt/client/values.h"

namespace flitlab::mgmt::client {
namespace {

template <typename Op>
Task<Result<Answers>> run_together(Session* session, std::vector<Eid> switches, Op operation) {
  Answers answers;
  for (const Eid eid : switches) {
    const Address to{.eid = eid};
    Result<Answer> answer = co_await run(session, to, operation);
    if (!answer) co_return tl::unexpected{answer.error()};
    answer->eid = session->responder();
    answers.push_back(std::move(*answer));
  }
  co_return answers;
}

}  // namespace

Task<Result<Answers>> perform(Session* session, Order order) {
  return std::visit(
      [&](auto& operation) { return run_together(session, std::move(order.switches), std::move(operation)); },
      order.operation);
}

Task<Result<Answer>> run(Session* session, Address to, op::Plain operation) {
  const Result<Bytes> output = co_await session->call(to, operation.opcode, operation.payload);
  co_return output.map([](const Bytes&) { return Answer{}; });
}

Task<Result<Answer>> run(Session* session, Address to, op::Raw operation) {
  to.port = operation.port;
  to.ld = operation.ld;
  const Result<Bytes> output = co_await session->call(to, operation.opcode, operation.payload);
  co_return output.map([](const Bytes& bytes) { return Answer{.fields = {{"payload", hex_digits(bytes)}}}; });
}

}  // namespace flitlab::mgmt::client
