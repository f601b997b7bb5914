#include "formats/scenario/document.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <functional>

#include "formats/scenario/limits.h"

namespace flitlab::formats::scenario {
namespace {

/// The start of a long text is enough to know it by.
std::string excerpt(std::string_view text) {
  constexpr std::size_t kMost = 80;
  return fmt::format("{}{}", text.substr(0, kMost), text.size() > kMost ? "..." : "");
}

Node& add_child(Node& parent, std::string_view name, std::string where) {
  return parent.children.emplace_back(Node{
      .name = std::string{name},
      .path = fmt::format("{}{}{}", parent.path, parent.path.empty() ? "" : ".", name),
      .where = std::move(where),
  });
}

/// Copies toml++'s tree, which is sorted by key, into ours.
class Copier {
 public:
  using Locate = std::function<std::string(const toml::source_region&)>;

  explicit Copier(Locate locate) : locate_{std::move(locate)} {}

  Expected<> copy(const toml::node& from, Node& to) {
    if (++values_ > kMaxValues) return fail(to.where, "more values than the limit of {}", kMaxValues);
    if (const auto* table = from.as_table()) return copy_table(*table, to);
    if (const auto* list = from.as_array()) return copy_list(*list, to);
    if (const auto* flag = from.as_boolean()) {
      to.value = flag->get();
    } else if (const auto* integer = from.as_integer()) {
      to.value = integer->get();
    } else if (const auto* real = from.as_floating_point()) {
      to.value = real->get();
    } else if (const auto* text = from.as_string()) {
      to.value = text->get();
    } else {
      return to.refuse("no key takes a date or a time of day");
    }
    return {};
  }

 private:
  Expected<> copy_table(const toml::table& table, Node& to) {
    std::vector<const toml::key*> keys;
    for (const auto& [key, value] : table) keys.push_back(&key);
    std::ranges::sort(keys, std::less{}, [](const toml::key* key) {
      return std::pair{key->source().begin.line, key->source().begin.column};
    });
    for (const toml::key* key : keys) {
      std::string where = locate_(key->source());
      if (key->length() > kMaxNameBytes) {
        return fail(where, "'{}' is longer than the limit of {} bytes", excerpt(key->str()), kMaxNameBytes);
      }
      if (auto done = copy(table.at(key->str()), add_child(to, key->str(), std::move(where))); !done)
        return done;
    }
    return {};
  }

  Expected<> copy_list(const toml::array& list, Node& to) {
    to.value = Node::List{};
    for (const toml::node& item : list) {
      Node& child = add_child(to, fmt::to_string(to.children.size()), locate_(item.source()));
      if (auto done = copy(item, child); !done) return done;
    }
    return {};
  }

  Locate locate_;
  std::size_t values_ = 0;
};

/// toml++ says what it expected, but not on which text. The usual slip is a quantity without its quotes.
std::string syntax_error(const toml::parse_error& error, std::string_view text) {
  for (std::size_t line = 1; line < error.source().begin.line; ++line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  text = text.substr(0, text.find_first_of("\r\n"));
  const std::size_t value = text.find_first_not_of("= \t", text.find('='));
  const bool bare = value != std::string_view::npos && text.find_first_of("\"'{") == std::string_view::npos;
  return fmt::format("not valid TOML: {}, in `{}`{}", error.description(), excerpt(text),
                     bare ? " (names and quantities with a unit go in straight quotes)" : "");
}

Expected<toml::table> parse_toml(std::string_view text, const std::string& file) {
  if (auto within = check_limits(text, file); !within) return tl::unexpected{within.error()};
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return fail(fmt::format("{}:{}", file, error.source().begin.line), "{}", syntax_error(error, text));
  }
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// The node at a dotted path, in which a list's items go by their index.
Expected<Node*> reach(Node& document, std::string_view path, const std::string& where) {
  if (std::cmp_greater_equal(std::ranges::count(path, '.'), kMaxNesting)) {
    return fail(where, "the path is nested deeper than the limit of {}", kMaxNesting);
  }
  Node* node = &document;
  for (std::size_t start = 0; start <= path.size();) {
    const std::string_view name = path.substr(start, path.find('.', start) - start);
    start += name.size() + 1;
    if (name.empty() || name.size() > kMaxNameBytes) {
      return fail(where, "each part of the path needs 1 to {} bytes", kMaxNameBytes);
    }
    const auto child = std::ranges::find(node->children, name, &Node::name);
    const bool is_new = child == node->children.end();
    if (is_new && !node->as<Node::Table>()) {
      return fail(where, "{} is {}, and has no '{}'", node->path, node->describe(), name);
    }
    node = is_new ? &add_child(*node, name, where) : &*child;
    node->made_by_set = node->made_by_set || is_new;
  }
  return node;
}

}  // namespace

const Node* Node::find(std::string_view key) const {
  const auto child = std::ranges::find(children, key, &Node::name);
  return child == children.end() ? nullptr : &*child;
}

const Node& Node::at(std::string_view key) const {
  const Node* child = find(key);
  return child ? *child : *this;
}

std::string Node::describe() const {
  if (const auto* flag = as<bool>()) return fmt::to_string(*flag);
  if (const auto* integer = as<std::int64_t>()) return fmt::to_string(*integer);
  if (const auto* real = as<double>()) return fmt::to_string(*real);
  if (const auto* text = as<std::string>()) return fmt::format("\"{}\"", excerpt(*text));
  return as<List>() ? fmt::format("a list of {}", children.size()) : "a table";
}

Expected<Node> parse_document(std::string_view text, const std::string& file) {
  Node document{.where = file};
  Copier copier{
      [&](const toml::source_region& source) { return fmt::format("{}:{}", file, source.begin.line); }};
  return parse_toml(text, file)
      .and_then([&](const toml::table& table) { return copier.copy(table, document); })
      .map([&] { return std::move(document); });
}

Expected<> apply_setting(Node& document, std::string_view setting) {
  const std::string where = fmt::format("--set {}", excerpt(setting));
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) return fail(where, "expected PATH=VALUE, as in link.up.width=8");
  const std::string_view value = trim(setting.substr(equals + 1));
  return reach(document, trim(setting.substr(0, equals)), where).and_then([&](Node* node) -> Expected<> {
    *node = Node{.name = node->name, .path = node->path, .where = where};
    const auto parsed = parse_toml(fmt::format("value = {}", value), where);
    if (parsed && parsed->size() == 1) {
      return Copier{[&](const toml::source_region&) { return std::string{where}; }}.copy(parsed->at("value"),
                                                                                         *node);
    }
    node->value = std::string{value};
    return {};
  });
}

}  // namespace flitlab::formats::scenario
