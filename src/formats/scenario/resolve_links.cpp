#include <charconv>
#include <map>
#include <memory>

#include "formats/scenario/limits.h"
#include "formats/scenario/resolve.h"

namespace flitlab::formats::scenario {
namespace {

using Description = fabric::Description;

constexpr unsigned kPorts = 256;

/// One entry of `between`: "sw" or "sw:1".
struct Side {
  Directory::Group group;
  std::optional<unsigned> port;
  const Node* node = nullptr;
};

Expected<Side> parse_side(const Reference& reference, const Directory& directory) {
  const std::string_view text = reference.name;
  const std::size_t colon = text.find(':');
  std::optional<unsigned> port;
  if (colon != std::string_view::npos) {
    const std::string_view digits = text.substr(colon + 1);
    const char* const end = std::to_address(digits.end());
    const auto [rest, error] = std::from_chars(std::to_address(digits.begin()), end, port.emplace());
    if (error != std::errc{} || rest != end || *port >= kPorts) {
      return reference.node->refuse("expected a port number from 0 to {} after the colon of {}", kPorts - 1,
                                    reference.node->describe());
    }
  }
  return directory.find(text.substr(0, colon), *reference.node).map([&](Directory::Group group) {
    return Side{group, port, reference.node};
  });
}

class LinkResolver {
 public:
  LinkResolver(Directory& directory, Description& description)
      : directory_{directory}, links_{description.links} {}

  Expected<> add(const Named<Draft::Link>& link) {
    const auto upper = parse_side(link.value.between.front(), directory_);
    if (!upper) return tl::unexpected{upper.error()};
    const auto lower = parse_side(link.value.between.back(), directory_);
    if (!lower) return tl::unexpected{lower.error()};
    Expected<> done = check_direction(*upper, *lower);
    for (unsigned i = 0; done && i < lower->group.size; ++i) done = add_one(link, *upper, *lower, i);
    return done;
  }

  /// A table without `between` changes one link of a counted device.
  Expected<> amend(const Node& table) {
    const auto link = std::ranges::find(links_, table.name, &Description::Link::name);
    if (link == links_.end()) {
      std::vector<std::string> names;
      for (const auto& [name, declaration] : declared_) {
        if (std::ranges::count(names, declaration->name) == 0) names.push_back(declaration->name);
      }
      return table.refuse(
          R"(the key 'between' is missing; expected two names, as in ["cpu", "sw:0"]{})",
          table.made_by_set && !names.empty()
              ? fmt::format(". The file has no [{}]; {}", table.path, suggestion(table.name, names))
              : "");
    }
    Draft::Link changed{.dsp = link->dsp, .usp = link->usp, .channel = link->channel};
    return read_link(table, changed).map([&] {
      *link = {link->name, changed.dsp, changed.usp, changed.channel};
    });
  }

  /// Ports that were asked for by number go first, and then upstream ports, so that one gets port 0 if it
  /// can.
  Expected<> assign_ports() {
    std::ranges::stable_sort(claims_, {}, [](const Claim& claim) {
      return claim.port ? 0 : claim.upstream ? 1 : 2;
    });
    for (const Claim& claim : claims_) {
      if (auto done = assign(claim); !done) return done;
    }
    return {};
  }

 private:
  struct Claim {
    std::size_t link;
    bool upstream;
    std::size_t part;
    std::optional<unsigned> port;
    const Node* node;
  };

  [[nodiscard]] Expected<> check_direction(const Side& upper, const Side& lower) const {
    if (directory_[upper.group.first].kind == Kind::kDevice) {
      return upper.node->refuse("{} is a device, but the host's side comes first", upper.node->describe());
    }
    if (directory_[lower.group.first].kind == Kind::kHost) {
      return lower.node->refuse("{} is a host, but the host's side comes first and a switch or device second",
                                lower.node->describe());
    }
    return {};
  }

  Expected<> add_one(const Named<Draft::Link>& link, const Side& upper, const Side& lower, unsigned nth) {
    const std::string name =
        lower.group.counted ? fmt::format("{}{}", link.node->name, nth) : link.node->name;
    if (links_.size() == kMaxParts) return link.node->refuse("more links than the limit of {}", kMaxParts);
    if (const auto [holder, fresh] = declared_.try_emplace(name, link.node); !fresh) {
      return link.node->refuse("the name '{}' is taken by {} at {}", name, holder->second->path,
                               holder->second->where);
    }
    const std::size_t below = lower.group.first + nth;
    const auto port = upper.port ? std::optional{*upper.port + nth} : std::nullopt;
    claims_.push_back({links_.size(), false, upper.group.first, port, upper.node});
    claims_.push_back({links_.size(), true, below, lower.port, lower.node});
    links_.push_back(
        {.name = name, .dsp = link.value.dsp, .usp = link.value.usp, .channel = link.value.channel});
    return directory_.connect(upper.group.first, below, name, link.node->at("between"));
  }

  Expected<> assign(const Claim& claim) {
    const Directory::Part& part = directory_[claim.part];
    auto& taken = ports_[claim.part];
    unsigned port = claim.port.value_or(0);
    while (!claim.port && taken.contains(port)) ++port;
    if (port >= kPorts) {
      return claim.node->refuse("link '{}' would need port {} of '{}', and the highest is {}",
                                links_[claim.link].name, port, part.name, kPorts - 1);
    }
    if (const auto [holder, fresh] = taken.try_emplace(port, claim.link); !fresh) {
      return claim.node->refuse("port {} of '{}' is used twice, by the links '{}' and '{}'", port, part.name,
                                links_[holder->second].name, links_[claim.link].name);
    }
    Description::End& end = claim.upstream ? links_[claim.link].usp : links_[claim.link].dsp;
    end.kind = part.kind;
    end.part = part.index;
    end.port = port;
    return {};
  }

  Directory& directory_;
  std::vector<Description::Link>& links_;
  std::map<std::string, const Node*> declared_;
  std::vector<Claim> claims_;
  std::map<std::size_t, std::map<unsigned, std::size_t>> ports_;  // The link on each port of each part.
};

}  // namespace

Expected<> resolve_links(const Draft& draft, Directory& directory, Description& description) {
  LinkResolver resolver{directory, description};
  for (const Named<Draft::Link>& link : draft.links) {
    if (link.value.between.empty()) continue;
    if (auto done = resolver.add(link); !done) return done;
  }
  for (const Named<Draft::Link>& link : draft.links) {
    if (!link.value.between.empty()) continue;
    if (auto done = resolver.amend(*link.node); !done) return done;
  }
  return resolver.assign_ports().and_then([&] { return directory.check_connected(); });
}

}  // namespace flitlab::formats::scenario
