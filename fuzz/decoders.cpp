#include <array>
#include <nlohmann/json.hpp>
#include <string>

#include "base/assert.h"
#include "formats/decode/decode.h"
#include "fuzz/readers.h"

namespace flitlab::fuzz {
namespace {

namespace decode = formats::decode;

decode::Settings settings_of(Input input) {
  constexpr std::array kDirections{"down", "up"};
  constexpr std::array kLayouts{"", "standard", "lopt", "pcie"};
  const unsigned choice = input.empty() ? 0 : input.back();
  return {kDirections[choice & 1U], kLayouts[(choice >> 1U) & 3U], (choice & 8U) != 0, (choice & 16U) != 0};
}

Input contents_of(Input input) { return input.empty() ? input : input.first(input.size() - 1); }

std::size_t count_records(const Expected<std::string>& document) {
  if (!document) {
    ensure(!document.error().cause.empty(), "a refusal has a cause");
    return 0;
  }
  const auto json = nlohmann::json::parse(*document, nullptr, /*allow_exceptions=*/false);
  ensure(json.is_object() && json.contains("records"), "the output is a JSON document of records");
  for (const nlohmann::json& record : json["records"]) {
    ensure(record.contains("ok") && record.contains("errors"), "a record has a verdict");
    ensure(record["ok"] != true || record["errors"].empty(), "a record with an error is not good");
  }
  return json["records"].size();
}

std::size_t check_text(std::string_view kind, Input input) {
  const Input contents = contents_of(input);
  return count_records(
      decode::text_to_json(kind, std::string{contents.begin(), contents.end()}, settings_of(input)));
}

}  // namespace

std::size_t check_aer(Input input) { return check_text("tlp", input); }

std::size_t check_lspci(Input input) { return check_text("config", input); }

std::size_t check_record(Input input) {
  const Input contents = contents_of(input);
  const auto whole = [contents](std::size_t size) { return contents.first(contents.size() / size * size); };
  std::size_t records = count_records(decode::bytes_to_json("flit68", whole(68), settings_of(input))) +
                        count_records(decode::bytes_to_json("flit256", whole(256), settings_of(input)));
  for (const char* kind : {"ts", "almp", "tlp", "dllp", "mctp", "cci", "config"}) {
    records += count_records(decode::bytes_to_json(kind, contents, settings_of(input)));
  }
  return records;
}

}  // namespace flitlab::fuzz
