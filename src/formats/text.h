#pragma once

#include <span>
#include <string>
#include <string_view>

namespace flitlab::formats {

/// Spells out as \xNN whatever could steer a terminal: control characters, the marks that reorder text, and
/// bytes that are not UTF-8.
std::string printable(std::string_view text);

/// printable(), for the content of an XML element or attribute.
std::string xml_text(std::string_view text);

/// Of ASCII letters only.
std::string lower_case(std::string_view text);

/// "a, b or c".
std::string either(std::span<const std::string> choices);

/// What to say of a `word` that is not among the `known`: "did you mean 'width'?" if one is near, or else
/// what there is to choose from.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace flitlab::formats
