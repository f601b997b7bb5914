#pragma once

#include <string>

#include "mgmt/client/answer.h"

namespace flitlab::formats {

/// How a fabric manager's operation ended, as one JSON document of format 1 (docs/fm.md).
std::string to_json(const mgmt::client::Result<mgmt::client::Answers>& result);

/// As tables, each switch's under its EID.
std::string to_text(const mgmt::client::Answers& answers);

}  // namespace flitlab::formats
