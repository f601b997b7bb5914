#pragma once

#include "formats/decode/record.h"
#include "wire/tlp.h"

namespace flitlab::formats::decode {

/// Gives the record its kind, and the problems of the header.
void judge_tlp(const wire::Tlp& packet, Record& record);
/// Gives it its sentence and its fields.
void show_tlp(const wire::Tlp& packet, Record& record);

}  // namespace flitlab::formats::decode
