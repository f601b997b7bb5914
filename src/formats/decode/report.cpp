#include "formats/decode/report.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "formats/decode/render.h"
#include "formats/table.h"
#include "formats/text.h"

namespace flitlab::formats::decode {
namespace {

constexpr std::size_t kOutputBytes = std::size_t{64} << 10U;
constexpr std::size_t kHeldMessageBytes = std::size_t{4} << 20U;
constexpr std::size_t kIndent = 4;

Error spill_failure() {
  return {"a temporary file", "cannot hold the messages: " + std::generic_category().message(errno)};
}

}  // namespace

Report::Report(Style style, Write write) : style_{style}, write_{std::move(write)} {
  record_.detailed = !style.summary;
  if (style.json) out_ = style.summary ? "{\n  \"format\": 1" : "{\n  \"format\": 1,\n  \"records\": [";
}

void Report::add(const Record& record) {
  tally_.add(record);
  tally_.add_messages(record);
  if (style_.summary) return;
  if (style_.json) {
    out_ += tally_.records() == 1 ? "\n    " : ",\n    ";
    append_json(out_, record, true);
  } else {
    add_text(record);
  }
  add_messages(record);
}

void Report::add_aside(const Record& aside) {
  tally_.add_messages(aside);
  for (const Problem& problem : aside.problems) note(problem.text);
  if (!style_.summary) add_messages(aside);
}

void Report::add_unreadable(std::uint64_t line, std::string_view cause) {
  if (unreadable_.lines++ == 0) unreadable_ = {1, line, std::string{cause}};
  Record& record = open({.line = line});
  record.text = record.kind = "unreadable";
  record.problems.push_back({true, record.kind, std::string{cause}});
  add(record);
}

void Report::note(std::string sentence) {
  if (std::ranges::find(notes_, sentence) == notes_.end()) notes_.push_back(std::move(sentence));
}

void Report::add_text(const Record& record) {
  std::string text = to_text(record, kIndent);
  if (text == last_text_ && record.messages.empty() && record.origin.way == last_origin_.way &&
      record.origin.lane == last_origin_.lane) {
    ++repeats_;
  } else {
    end_repeats();
    out_ += fmt::format("{}: {}", to_text(record.origin), text);
    last_text_ = std::move(text);
  }
  last_origin_ = record.origin;
}

void Report::end_repeats() {
  if (repeats_ > 0)
    out_ += fmt::format("    ... and {} more, to line {}\n", grouped(repeats_), last_origin_.line);
  repeats_ = 0;
  last_text_.clear();
}

void Report::add_messages(const Record& record) {
  for (const Record& message : record.messages) {
    if (style_.json) {
      messages_ += listed_++ == 0 ? "\n    " : ",\n    ";
      append_json(messages_, message, false);
      continue;
    }
    end_repeats();
    const bool here = message.origin.line == last_origin_.line;
    out_ += fmt::format("  > {}{}", here ? "" : fmt::format("from line {}: ", message.origin.line),
                        to_text(message, 2 * kIndent));
  }
  if (messages_.size() >= kHeldMessageBytes) spill_messages();
  if (out_.size() >= kOutputBytes) flush();
}

void Report::spill_messages() {
  if (!spill_) spill_ = {std::tmpfile(), &std::fclose};
  if (!spill_ || std::fwrite(messages_.data(), 1, messages_.size(), spill_.get()) != messages_.size())
    failure_ = spill_failure();
  messages_.clear();
}

void Report::flush() {
  if (!failure_) {
    if (const Expected<> written = write_(out_); !written) failure_ = written.error();
  }
  out_.clear();
}

void Report::finish_json() {
  if (!style_.summary) out_ += "\n  ]";
  if (!style_.summary && (lists_messages_ || listed_ > 0)) {
    out_ += ",\n  \"messages\": [";
    if (spill_ && std::fseek(spill_.get(), 0, SEEK_SET) != 0) failure_ = spill_failure();
    while (spill_ && !failure_ && std::feof(spill_.get()) == 0) {
      flush();
      out_.resize(kOutputBytes);
      out_.resize(std::fread(out_.data(), 1, out_.size(), spill_.get()));
      if (std::ferror(spill_.get()) != 0) failure_ = spill_failure();
    }
    out_ += messages_ + "\n  ]";
  }
  Node notes{.type = Node::Type::kList};
  for (const std::string& sentence : notes_) notes.text({}, sentence);
  out_ += ",\n  \"summary\": ";
  append_json(out_, tally_.node());
  out_ += ",\n  \"notes\": ";
  append_json(out_, notes);
  out_ += fmt::format(",\n  \"ok\": {}\n}}\n", tally_.bad() == 0);
}

Expected<> Report::finish() {
  if (style_.json) {
    finish_json();
  } else {
    end_repeats();
    out_ += (style_.summary ? "" : "\n") + tally_.text(style_.summary);
    for (const std::string& sentence : notes_) out_ += fmt::format("note: {}\n", printable(sentence));
  }
  flush();
  if (failure_) return tl::unexpected{*failure_};
  return {};
}

}  // namespace flitlab::formats::decode
