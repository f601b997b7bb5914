#include "formats/decode/render.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "formats/text.h"

namespace flitlab::formats::decode {
namespace {

constexpr std::size_t kTextColumns = 110;

std::string_view way_name(Direction way) { return way == Direction::kDown ? "down" : "up"; }

double nanoseconds_at(Instant at) {
  return std::chrono::duration<double, std::nano>{at.time_since_epoch()}.count();
}

void append_quoted(std::string& out, std::string_view text) {
  out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_children(std::string& out, const Node& node) {
  for (const Node& child : node.children) {
    if (out.back() != '{' && out.back() != '[') out += ", ";
    if (node.type == Node::Type::kObject) out.append("\"").append(child.name).append("\": ");
    append_json(out, child);
  }
}

/// A field as the words that a line may be broken between.
void add_words(const Node& node, std::string lead, std::vector<std::string>& words) {
  using enum Node::Type;
  if (!node.name.empty()) lead.append(node.name).append("=");
  if (node.type == kObject || node.type == kList) {
    if (node.children.empty()) return;
    const std::size_t first = words.size();
    for (const Node& child : node.children) add_words(child, "", words);
    if (words.size() == first) return;
    words[first].insert(0, lead + (node.type == kObject ? '{' : '['));
    words.back() += node.type == kObject ? '}' : ']';
  } else if (node.type == kUnknown) {
    words.push_back(lead + '?');
  } else if (!node.value.empty()) {
    const std::string_view quote = node.value.find(' ') == std::string::npos ? "" : "\"";
    words.push_back(fmt::format("{}{}{}{}", lead, quote, printable(node.value), quote));
  }
}

std::string fields_as_text(const Node& fields, const std::string& margin) {
  std::vector<std::string> words;
  for (const Node& field : fields.children) {
    if (field.name != "why") add_words(field, "", words);
  }
  std::string text;
  std::size_t column = kTextColumns;
  for (const std::string& word : words) {
    const bool fits = column + 1 + word.size() <= kTextColumns;
    text.append(fits ? " " : (text.empty() ? "" : "\n") + margin).append(word);
    column = (fits ? column + 1 : margin.size()) + word.size();
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

void append_json(std::string& out, const Node& node) {
  switch (node.type) {
    case Node::Type::kObject:
    case Node::Type::kList:
      out += node.type == Node::Type::kObject ? '{' : '[';
      append_children(out, node);
      out += node.type == Node::Type::kObject ? '}' : ']';
      break;
    case Node::Type::kLiteral: out += node.value; break;
    case Node::Type::kText:
    case Node::Type::kBytes: append_quoted(out, node.value); break;
    case Node::Type::kUnknown: out += "null"; break;
  }
}

void append_json(std::string& out, const Record& record, bool with_verdict) {
  Node head;
  head.number("line", record.origin.line);
  if (record.origin.at) head.real("time_ns", nanoseconds_at(*record.origin.at));
  if (record.origin.way) head.text("direction", way_name(*record.origin.way));
  if (record.origin.lane) head.number("probe_lane", *record.origin.lane);
  if (with_verdict) {
    head.truth("ok", record.ok());
    for (const bool error : {true, false}) {
      Node& list = head.list(error ? "errors" : "warnings");
      for (const Problem& problem : record.problems) {
        if (problem.error == error) list.text({}, problem.text);
      }
    }
  }
  head.text("text", record.text);
  out += '{';
  append_children(out, head);
  append_children(out, record.fields);
  out += '}';
}

std::string to_text(const Record& record, std::size_t indent) {
  const std::string margin(indent, ' ');
  std::string text = printable(record.text) + '\n';
  for (const Problem& problem : record.problems)
    text += fmt::format("{}{}: {}\n", margin, problem.error ? "ERROR" : "warning", printable(problem.text));
  const auto why = std::ranges::find(record.fields.children, "why", &Node::name);
  if (why != record.fields.children.end()) {
    for (const Node& sentence : why->children)
      text += fmt::format("{}- {}\n", margin, printable(sentence.value));
  }
  return text + fields_as_text(record.fields, margin);
}

std::string to_text(const intake::Origin& origin) {
  std::string text = fmt::format("line {}", origin.line);
  if (origin.at) text += fmt::format(", {} ns", nanoseconds_at(*origin.at));
  if (origin.way) text += fmt::format(", {}", way_name(*origin.way));
  if (origin.lane) text += fmt::format(", lane {}", *origin.lane);
  return text;
}

}  // namespace flitlab::formats::decode
