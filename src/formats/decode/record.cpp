#include "formats/decode/record.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace flitlab::formats::decode {

void Record::add_problem(bool is_error, fmt::string_view cause, fmt::format_args args) {
  problems.push_back({is_error, {cause.data(), cause.size()}, fmt::vformat(cause, args)});
}

void Record::broke(const Rule& rule) {
  problems.push_back({true, rule.id, fmt::format("it breaks {} ({}): {}", rule.id, rule.clause, rule.text)});
}

void Record::answer_for(Record& inner) {
  std::ranges::move(inner.problems, std::back_inserter(problems));
  inner.problems.clear();
}

void Record::add_message(Record message) {
  answer_for(message);
  messages.push_back(std::move(message));
}

void Record::excuse(std::size_t first) {
  for (Problem& problem : std::span{problems}.subspan(first)) problem.error = false;
}

bool Record::ok() const { return std::ranges::none_of(problems, &Problem::error); }

void Record::reset(const intake::Origin& next) {
  origin = next;
  doubtful = false;
  group = kind = refusal = {};
  text.clear();
  fields.children.clear();
  problems.clear();
  messages.clear();
}

std::string_view name_of(std::span<const Named> names, std::uint64_t code) {
  const auto found = std::ranges::find(names, code, &Named::code);
  return found == names.end() ? std::string_view{} : found->name;
}

}  // namespace flitlab::formats::decode
