#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mgmt/client/session.h"

namespace flitlab::mgmt::client {

/// Carries out an order, and stops at the first failure. The session must outlive the task.
Task<Result<Answers>> perform(Session* session, Order order);

/// Why a command was refused: the latest such refusal in the Vendor Debug Log of whoever refused. None if the
/// log cannot be read, or does not name it. The text is as it came, and may be any bytes.
Task<std::optional<std::string>> find_reason(Session* session, Failure refusal);

// The parts of perform(). These are for one switch,
Task<Result<Answer>> run(Session* session, Address to, op::Identify operation);
Task<Result<Answer>> run(Session* session, Address to, op::ListPorts operation);
Task<Result<Answer>> run(Session* session, Address to, op::ListVcss operation);
Task<Result<Answer>> run(Session* session, Address to, op::GetHealth operation);
Task<Result<Answer>> run(Session* session, Address to, op::Plain operation);
Task<Result<Answer>> run(Session* session, Address to, op::Raw operation);
Task<Result<Answer>> run(Session* session, Address to, op::Allocate operation);
Task<Result<Answer>> run(Session* session, Address to, op::Qos operation);
Task<Result<Answer>> run(Session* session, Address to, op::ListMrds operation);
Task<Result<Answer>> run(Session* session, Address to, op::AccessRegisters operation);
Task<Result<Answer>> run(Session* session, Address to, op::GetEvents operation);
// and these for several together.
Task<Result<Answers>> run_together(Session* session, std::vector<Eid> switches, op::ChangeMrds operation);
Task<Result<Answers>> run_together(Session* session, std::vector<Eid> switches, op::Reset operation);

}  // namespace flitlab::mgmt::client
