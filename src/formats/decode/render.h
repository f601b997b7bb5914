#pragma once

#include <string>

#include "formats/decode/record.h"

namespace flitlab::formats::decode {

/// On one line.
void append_json(std::string& out, const Node& node);
/// A message has no verdict, since the record that carried it answers for it.
void append_json(std::string& out, const Record& record, bool with_verdict);

/// Its sentence, and then its problems and fields on lines that are indented by `indent`.
std::string to_text(const Record& record, std::size_t indent);
/// "line 12, 80.5 ns, down".
std::string to_text(const intake::Origin& origin);

}  // namespace flitlab::formats::decode
