#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "cli/fm_arguments.h"
#include "formats/answers.h"
#include "formats/text.h"
#include "mgmt/client/operations.h"
#include "serve/connection.h"

namespace flitlab::cli {
namespace {

namespace client = mgmt::client;

/// Each client has a stream of its own, so they can all have the same.
constexpr client::Eid kOwnEid = 254;

/// Runs a session on a stream, by the wall clock.
class StreamTransport final : private client::Transport {
 public:
  StreamTransport(serve::Connection& connection, const client::Session::Options& options)
      : connection_{connection}, session_{*this, options} {}

  client::Result<client::Answers> perform(const client::Order& order) {
    std::optional<client::Result<client::Answers>> result = finish(client::perform(&session_, order));
    if (!result)
      return tl::unexpected{client::Failure{.message = fmt::format("{}: {}", lost_->where, lost_->cause)}};
    if (!result->has_value() && result->error().kind == client::Failure::Kind::kRefused)
      explain(result->error());
    return std::move(*result);
  }

 private:
  /// None if the connection is lost first.
  template <typename T>
  std::optional<T> finish(Task<T> task) {
    task.start();
    while (!task.done() && !lost_) wait();
    if (!task.done()) return std::nullopt;
    return std::optional<T>{std::in_place, task.await_resume()};
  }

  void explain(client::Failure& refusal) {
    const std::optional<std::string> reason =
        finish(client::find_reason(&session_, refusal)).value_or(std::nullopt);
    if (!reason) return;
    refusal.reason = formats::printable(*reason);
    refusal.message += fmt::format(". {} logged: {}", to_string(refusal.by), *refusal.reason);
  }

  void wait() {
    const Duration left = alarm_ - now();
    if (now() > kEndOfTime) {
      lost_ = Error{"the operation", "it has taken more than an hour"};
    } else if (left <= Duration{}) {
      session_.handle_alarm();
    } else if (const auto packet = connection_.receive(std::chrono::ceil<std::chrono::milliseconds>(left));
               !packet) {
      lost_ = packet.error();
    } else if (*packet) {
      session_.handle_packet(**packet);
    }
  }

  void send(const wire::mctp::Packet& packet) override {
    if (const Expected<> sent = connection_.send(packet); !sent) lost_ = sent.error();
  }
  [[nodiscard]] Instant now() const override { return Instant{std::chrono::steady_clock::now() - start_}; }
  void set_alarm(Instant when) override { alarm_ = when; }

  serve::Connection& connection_;
  client::Session session_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Instant alarm_ = kNever;
  std::optional<Error> lost_;
};

std::vector<client::Eid> read_eids(Words& words) {
  std::vector<client::Eid> eids;
  for (const std::string& given : words.texts("--eid")) {
    const auto eid = static_cast<client::Eid>(words.whole("--eid", given, wire::mctp::kBroadcastEid - 1));
    if (eid < wire::mctp::kFirstEid)
      words.refuse("--eid", fmt::format("a switch's is from 8 to 254, not {}", given));
    if (std::ranges::count(eids, eid) > 0) words.refuse("--eid", fmt::format("{} is given twice", given));
    eids.push_back(eid);
  }
  if (eids.empty()) eids.push_back(wire::mctp::kNullEid);
  return eids;
}

client::Session::Options read_session_options(Words& words) {
  return {.eid = kOwnEid,
          // Above the groups of a scenario's managers, which are their EIDs.
          .group = static_cast<std::uint16_t>(0x100 + getpid() % 0xFF00),
          .timeout = words.duration("--timeout").value_or(std::chrono::seconds{2}),
          .background_timeout = words.duration("--background-timeout").value_or(std::chrono::seconds{60}),
          .poll = std::chrono::milliseconds{1}};
}

Expected<Exit> report_answers(const client::Result<client::Answers>& result, bool json) {
  if (!result) fmt::print(stderr, "flitlab fm: {}\n", formats::printable(result.error().message));
  const std::string text =
      json ? formats::to_json(result) : formats::to_text(result.value_or(client::Answers{}));
  return print(text).map([&] { return result ? Exit::kOk : Exit::kFailure; });
}

Expected<Exit> manage(Words& common, Words& own, const OperationMaker& make) {
  client::Order order{read_eids(common)};
  order.operation = make(own, order.switches);
  const client::Session::Options options = read_session_options(common);
  for (const Words* words : {&common, &own}) {
    if (words->error()) return tl::unexpected{*words->error()};
  }
  Expected<serve::Connection> connection =
      serve::parse_client_address(common.needed("--mctp")).and_then(serve::Connection::open);
  if (!connection) return tl::unexpected{connection.error()};
  return report_answers(StreamTransport{*connection, options}.perform(order), common.is_set("--json"));
}

}  // namespace

Command fm_command() {
  const auto common = std::make_shared<Words>();
  return {.name = "fm",
          .help = "Manage a fabric that is being served",
          .arguments = {common->required("--mctp", "ADDRESS",
                                         "unix:PATH, tcp:PORT, tcp:HOST:PORT, pty:LINK or a terminal"),
                        common->repeated("--eid", "N",
                                         "A switch; in a cascade, the upper ones first (default: the first)"),
                        common->option("--timeout", "TIME", "For the answer to a command (default 2s)"),
                        common->option("--background-timeout", "TIME",
                                       "For a background command to end (default 60s)"),
                        common->flag("--json", "Print one JSON document")},
          .subcommands = fm_operations(
              [common](Words& own, const OperationMaker& make) { return manage(*common, own, make); })};
}

}  // namespace flitlab::cli
