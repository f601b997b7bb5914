#include "formats/importer/sketch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/quantity.h"
#include "formats/scenario.h"
#include "formats/text.h"
#include "regs/interleave.h"

namespace flitlab::formats::importer {

std::optional<std::uint64_t> parse_binary_size(std::string_view text) {
  std::string size = lower_case(text);
  if (size.ends_with('b') && !size.ends_with("ib") && !size.starts_with("0x")) size.pop_back();
  return parse_exact_bytes(size);
}

Sketch::Table::Table(std::string_view kind, std::string_view name, std::string where)
    : where_{std::move(where)}, text_{fmt::format("\n[{}.{}]\n", kind, name)} {}

Sketch::Table& Sketch::Table::set(std::string_view key, std::uint64_t number) {
  text_ += fmt::format("{} = {}\n", key, number);
  return *this;
}

Sketch::Table& Sketch::Table::set(std::string_view key, std::string_view text) {
  text_ += fmt::format("{} = \"{}\"\n", key, text);
  return *this;
}

Sketch::Table& Sketch::Table::set_list(std::string_view key, std::span<const std::string> texts) {
  text_ += fmt::format("{} = [\"{}\"]\n", key, fmt::join(texts, "\", \""));
  return *this;
}

std::string Sketch::name_for(std::string_view wish) {
  constexpr std::size_t kLongest = 48;
  constexpr std::string_view kBare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
  std::string stem{wish.substr(0, kLongest)};
  std::ranges::replace_if(
      stem, [&](char letter) { return kBare.find(letter) == std::string_view::npos; }, '_');
  std::string name = stem;
  for (unsigned nth = 2; !names_.insert(name).second; ++nth) name = fmt::format("{}_{}", stem, nth);
  return name;
}

Sketch::Table& Sketch::add(std::string_view kind, std::string_view name, std::string where) {
  return tables_.emplace_back(kind, name, std::move(where));
}

Sketch::Table& Sketch::add_link(std::string_view name, std::string upper, std::string lower,
                                std::string where) {
  return add("link", name, std::move(where))
      .set_list("between", std::array{std::move(upper), std::move(lower)});
}

Sketch::Table& Sketch::add_device(std::string_view name, std::uint64_t capacity, std::string where) {
  if (capacity % regs::kHdmUnit != 0)
    note(fmt::format("The capacity of {} is rounded down to a multiple of 256 MiB.", name));
  return add("device", name, std::move(where)).set("capacity", format_bytes(capacity));
}

Sketch::Table& Sketch::add_region(std::string_view name, std::string_view host,
                                  std::span<const std::string> targets, const std::string& where) {
  Table& region = add("region", name, where).set("host", host).set_list("targets", targets);
  add("traffic", name, where).set("region", name).set("requests", 100'000).set("reads", 2).set("writes", 1);
  return region;
}

void Sketch::note(std::string_view sentence) {
  constexpr std::size_t kLongest = 400;
  std::string shown = printable(sentence.substr(0, kLongest)) + (sentence.size() > kLongest ? "..." : "");
  if (std::ranges::count(notes_, shown) == 0) notes_.push_back(std::move(shown));
}

std::string Sketch::text() const {
  std::string all = fmt::format(
      "# Imported from {}. That gives no timing, so latencies and bandwidths are the defaults,\n"
      "# and the traffic is only an example.\n",
      origin_);
  for (const std::string& sentence : notes_) all += fmt::format("# {}\n", sentence);
  for (const Table& table : tables_) all += table.text_;
  return all;
}

Expected<> Sketch::check() const {
  const std::string all = text();
  const auto description = parse_scenario(all, "");
  if (description) return {};
  // The place is ":LINE", and the table that is last to begin by then is to blame.
  const std::string& place = description.error().where;
  const std::uint64_t line = parse_whole(place.substr(place.find(':') + 1)).value_or(0);
  const auto lines_of = [](const std::string& part) {
    return static_cast<std::uint64_t>(std::ranges::count(part, '\n'));
  };
  std::uint64_t before = lines_of(all);
  auto table = tables_.rbegin();
  while (table != tables_.rend() && (before -= lines_of(table->text_)) >= line) ++table;
  return fail(table == tables_.rend() ? file_ : table->where_, "this makes no scenario: {}",
              description.error().cause);
}

}  // namespace flitlab::formats::importer
