#include "formats/importer/qemu_options.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace flitlab::formats::importer {
namespace {

struct ShellWord {
  std::string text;
  std::size_t line = 0;
};

class Splitter {
 public:
  Expected<std::vector<ShellWord>> split(std::string_view text, const std::string& file) {
    for (line_ = 1; !text.empty(); ++line_) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      take_line(line.substr(0, line.find_last_not_of(" \t") + 1));
    }
    if (quote_ != '\0')
      return fail(fmt::format("{}:{}", file, words_.back().line), "a {} is not closed", quote_);
    return std::move(words_);
  }

 private:
  void take_line(std::string_view line) {
    const std::size_t margin = std::min(line.find_first_not_of("> \t"), line.size());
    if (margin > 0 && quote_ == '\0') in_word_ = false;
    for (std::size_t at = margin; at < line.size(); ++at) {
      const char letter = line[at];
      if (letter == '\\' && quote_ != '\'') {
        if (++at == line.size()) return;
        word() += line[at];
      } else if (quote_ == '\0' && letter == '#' && !in_word_) {
        break;
      } else {
        take_letter(letter);
      }
    }
    take_letter(' ');
  }

  void take_letter(char letter) {
    if (quote_ == '\0' && (letter == '"' || letter == '\'')) {
      word();
      quote_ = letter;
    } else if (letter == quote_) {
      quote_ = '\0';
    } else if (quote_ == '\0' && std::string_view{" \t;()"}.find(letter) != std::string_view::npos) {
      in_word_ = false;
    } else {
      word() += letter;
    }
  }

  std::string& word() {
    if (!std::exchange(in_word_, true)) words_.push_back({.line = line_});
    return words_.back().text;
  }

  std::vector<ShellWord> words_;
  std::size_t line_ = 0;
  char quote_ = '\0';
  bool in_word_ = false;
};

/// Web pages and mail indent with no-break spaces.
std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00A0";
  std::string plain;
  for (; !text.empty(); text.remove_prefix(text.starts_with(kNoBreak) ? kNoBreak.size() : 1))
    plain += text.starts_with(kNoBreak) ? ' ' : text.front();
  return plain;
}

/// "type,key=value,...", in which two commas stand for one.
void read_pairs(std::string_view text, QemuOption& option) {
  std::vector<std::string> items(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ',' && !text.substr(at).starts_with(",,")) {
      items.emplace_back();
    } else if (text[at] != ' ' || !items.back().empty()) {
      items.back() += text[at];
      if (text[at] == ',') ++at;
    }
  }
  for (const std::string& item : items) {
    if (const std::size_t equals = item.find('='); equals != std::string::npos) {
      option.properties[item.substr(0, equals)] = item.substr(equals + 1);
    } else if (option.type.empty()) {
      option.type = item;
    }
  }
}

/// JSON is YAML, and read as that, every value comes as text.
Expected<> read_json(const std::string& text, QemuOption& option) {
  try {
    for (const auto& pair : YAML::Load(text)) option.properties[pair.first.Scalar()] = pair.second.Scalar();
    return {};
  } catch (const YAML::Exception& error) {
    return fail(option.where, "not valid JSON: {}", error.msg);
  }
}

Expected<QemuOption> read_option(const std::string& text, std::string where) {
  QemuOption option{.where = std::move(where)};
  if (!text.starts_with('{')) {
    read_pairs(text, option);
  } else if (const Expected<> done = read_json(text, option); !done) {
    return tl::unexpected{done.error()};
  }
  if (option.type.empty()) option.type = option.get("driver") + option.get("qom-type");
  return option;
}

/// Null for an option that says nothing of CXL.
std::vector<QemuOption>* list_for(std::string_view name, QemuOptions& options) {
  if (name.starts_with("--")) name.remove_prefix(1);
  return name == "-device"                    ? &options.devices
         : name == "-object"                  ? &options.objects
         : name == "-M" || name == "-machine" ? &options.machines
                                              : nullptr;
}

/// As from a variable that holds several options, or a line broken in the wrong place.
bool hides_cxl(std::string_view word) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"cxl-fmw.", "pxb-cxl", "cxl-rp,", "cxl-upstream,",
                                              "cxl-downstream,", "cxl-type3,"},
      [&](std::string_view mark) { return word.find(mark) != std::string_view::npos; });
}

}  // namespace

Expected<QemuOptions> read_qemu_options(std::string_view text, const std::string& file) {
  const auto words = Splitter{}.split(with_plain_spaces(text), file);
  if (!words) return tl::unexpected{words.error()};
  QemuOptions options;
  for (auto word = words->begin(); word != words->end(); ++word) {
    const std::string where = fmt::format("{}:{}", file, word->line);
    std::vector<QemuOption>* const list = list_for(word->text, options);
    if (list == nullptr) {
      if (hides_cxl(word->text)) {
        return fail(where,
                    "expected -device or -machine before `{}`. Variables are not expanded, so give the "
                    "line as QEMU gets it",
                    word->text.substr(0, 60));
      }
      if (word->text.starts_with('$') && word->text.size() > 1) options.variables.push_back(word->text);
      continue;
    }
    if (std::next(word) == words->end()) return fail(where, "{} lacks its argument", word->text);
    std::string argument = (++word)->text;
    // People break a long argument after a comma, and indent the rest.
    while (argument.ends_with(',') && std::next(word) != words->end() &&
           !std::next(word)->text.starts_with('-'))
      argument += (++word)->text;
    auto option = read_option(argument, where);
    if (!option) return tl::unexpected{option.error()};
    list->push_back(std::move(*option));
  }
  return options;
}

}  // namespace flitlab::formats::importer
