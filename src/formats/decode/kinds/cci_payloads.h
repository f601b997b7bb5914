#pragma once

#include "formats/decode/record.h"
#include "wire/cci/message.h"

namespace flitlab::formats::decode {

/// Names the fields of a request's or a successful response's payload, for the commands in docs/decode.md.
void read_cci_payload(const wire::cci::Message& message, Record& record);

}  // namespace flitlab::formats::decode
