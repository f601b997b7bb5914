#include <memory>

#include "cli/fm_arguments.h"
#include "formats/opcode.h"
#include "formats/quantity.h"
#include "regs/aer.h"
#include "wire/cci/fm_api.h"
#include "wire/ld_id.h"

namespace flitlab::cli {
namespace {

namespace op = mgmt::client::op;
namespace cci = wire::cci;
using Eids = std::vector<mgmt::client::Eid>;

std::uint8_t id_in(Words& words, const std::string& name) {
  return words.number<std::uint8_t>(name).value_or(0);
}

std::vector<std::string> per_ld(Words& words, const std::string& name) {
  std::vector<std::string> items = words.items(name);
  if (items.size() > wire::kMaxLogicalDevices)
    words.refuse(name, fmt::format("an MLD has at most {} logical devices", wire::kMaxLogicalDevices));
  return items;
}

op::Plain read_bind(Words& words, const Eids& /*switches*/) {
  return {
      cci::kBind.opcode,
      wire::pack(cci::Bind{
          id_in(words, "--vcs"), id_in(words, "--vppb"), id_in(words, "--port"),
          words.number<std::uint16_t>("--ld", cci::Bind::kWholePort - 1).value_or(cci::Bind::kWholePort)})};
}

op::Plain read_unbind(Words& words, const Eids& /*switches*/) {
  const std::size_t mode = words.choice("--mode", {"wait", "managed", "surprise"}).value_or(1);
  return {cci::kUnbind.opcode, wire::pack(cci::Unbind{id_in(words, "--vcs"), id_in(words, "--vppb"),
                                                      static_cast<cci::Unbind::Option>(mode)})};
}

/// The command counts the upstream port as instance 0, and takes the header as the Header Log holds it.
op::Plain read_aer(Words& words, const Eids& /*switches*/) {
  using regs::aer::kCauseNames;
  std::vector<std::string> keys;
  keys.reserve(kCauseNames.size());
  for (const regs::aer::CauseName& one : kCauseNames) keys.emplace_back(one.key);
  const unsigned cause = raw(kCauseNames[words.choice("--error", keys).value_or(0)].cause);
  const std::optional<std::uint8_t> vppb = words.number<std::uint8_t>("--vppb", 254);
  cci::GenerateAer request{.vcs = id_in(words, "--vcs"),
                           .vppb = static_cast<std::uint8_t>(vppb ? *vppb + 1 : 0),
                           .error = cci::GenerateAer::kBit.of(cause % 32) |
                                    cci::GenerateAer::kUncorrectable.of(cause < 32 ? 1 : 0)};
  if (const std::optional<std::string> text = words.text("--header")) {
    const Bytes header = formats::parse_hex_bytes(*text).value_or(Bytes{});
    if (header.size() != 12 && header.size() != 16) {
      words.refuse("--header", "expected a TLP's header of 12 or 16 bytes, each as two hex digits");
    } else {
      for (std::size_t i = 0; i < header.size(); ++i)
        request.header[i / 4] = request.header[i / 4] << 8U | header[i];
    }
  }
  return {cci::kGenerateAer.opcode, wire::pack(request)};
}

op::Allocate read_allocate(Words& words, const Eids& /*switches*/) {
  op::Allocate allocate{id_in(words, "--port"), id_in(words, "--first")};
  for (const std::string& size : per_ld(words, "--sizes"))
    allocate.sizes.push_back(words.bytes("--sizes", size, std::uint64_t{256} << 20U));
  return allocate;
}

op::Qos read_qos(Words& words, const Eids& /*switches*/) {
  const auto fractions = [&](const std::string& name) {
    std::vector<std::uint8_t> list;
    for (const std::string& item : per_ld(words, name))
      list.push_back(static_cast<std::uint8_t>(words.whole(name, item, 255)));
    return list;
  };
  op::Qos qos{id_in(words, "--port"),
              id_in(words, "--first"),
              fractions("--allocated"),
              fractions("--limits"),
              words.boolean("--egress-congestion"),
              words.boolean("--throughput-reduction"),
              words.number<std::uint8_t>("--moderate-percent"),
              words.number<std::uint8_t>("--severe-percent"),
              words.number<std::uint8_t>("--sample-interval"),
              words.number<std::uint16_t>("--req-cmp-basis"),
              words.number<std::uint8_t>("--collection-interval")};
  if (words.text("--first") && qos.allocated.empty() && qos.limits.empty())
    words.refuse("--first", "this needs --allocated or --limits");
  return qos;
}

op::Qos read_qos_change(Words& words, const Eids& switches) {
  op::Qos qos = read_qos(words, switches);
  if (words.given() == 1) words.refuse("qos set", "it has nothing to set; see --help");
  return qos;
}

op::Raw read_raw(Words& words, const Eids& /*switches*/) {
  const Expected<std::uint16_t> opcode = formats::parse_opcode(words.needed("OPCODE"));
  if (!opcode) words.refuse("OPCODE", opcode.error().cause);
  const std::optional<Bytes> payload = formats::parse_hex_bytes(words.text("--payload").value_or(""));
  if (!payload || payload->size() > mgmt::client::kMaxRawPayload)
    words.refuse("--payload", fmt::format("expected up to {} bytes, each as two hex digits",
                                          mgmt::client::kMaxRawPayload));
  if (words.text("--ld") && !words.text("--port")) words.refuse("--ld", "this needs --port");
  return {opcode.value_or(0), payload.value_or(Bytes{}), words.number<std::uint8_t>("--port"),
          words.number<std::uint8_t>("--ld")};
}

OperationMaker always(const mgmt::client::Operation& operation) {
  return [operation](Words&, const Eids&) { return operation; };
}

/// Builds one subcommand, an option at a time.
class Sub {
 public:
  Sub(const std::string& name, const std::string& help) : command_{name, help} {}

  Sub& needs(const std::string& name, const std::string& value, const std::string& help) {
    return add(words_->required(name, value, help));
  }
  Sub& takes(const std::string& name, const std::string& value, const std::string& help) {
    return add(words_->option(name, value, help));
  }
  Sub& flag(const std::string& name, const std::string& help) { return add(words_->flag(name, help)); }
  Sub& batch(const std::string& name, const std::string& help) {
    return add(words_->repeated(name, "KEY=VALUE,...", help))
        .takes("--file", "FILE", "More of those, one a line");
  }
  Sub& vppb() { return needs("--vcs", "ID", "The virtual switch").needs("--vppb", "ID", "Its vPPB"); }
  Sub& mld() { return needs("--port", "ID", "The MLD's port"); }
  Sub& first() { return takes("--first", "LD", "Where the lists begin (default 0)"); }

  Command runs(const OperationRunner& runner, const OperationMaker& make) {
    command_.run = [runner, make, words = words_] { return runner(*words, make); };
    return command_;
  }

 private:
  Sub& add(Argument argument) {
    command_.arguments.push_back(std::move(argument));
    return *this;
  }

  Command command_;
  std::shared_ptr<Words> words_ = std::make_shared<Words>();
};

Command port_commands(const OperationRunner& runner) {
  using enum cci::PortControl::Action;
  const auto control = [&](const char* name, const char* help, cci::PortControl::Action action) {
    return Sub{name, help}
        .needs("--port", "ID", "A downstream port")
        .runs(runner, [action](Words& words, const Eids&) {
          return op::Plain{cci::kPortControl.opcode,
                           wire::pack(cci::PortControl{id_in(words, "--port"), action})};
        });
  };
  return {.name = "port",
          .help = "Reset what is at one port",
          .subcommands = {control("assert-perst", "Hold it in reset", kAssertPerst),
                          control("deassert-perst", "Let it out again", kDeassertPerst),
                          control("reset", "Reset the port's PPB", kResetPpb)}};
}

Command ld_commands(const OperationRunner& runner) {
  return {.name = "ld",
          .help = "How an MLD's memory is shared among its logical devices",
          .subcommands = {Sub{"show", "Show it"}.mld().runs(runner, read_allocate),
                          Sub{"set", "Change it"}
                              .mld()
                              .needs("--sizes", "SIZE,...", "Of each logical device")
                              .first()
                              .runs(runner, read_allocate)}};
}

Command qos_commands(const OperationRunner& runner) {
  return {.name = "qos",
          .help = "An MLD's quality of service",
          .subcommands = {Sub{"show", "Show it"}.mld().runs(runner, read_qos),
                          Sub{"set", "Change what is given, and keep the rest"}
                              .mld()
                              .takes("--allocated", "N,...", "Each logical device's bandwidth, in 256ths")
                              .takes("--limits", "N,...", "Each one's limit, in 256ths")
                              .first()
                              .takes("--egress-congestion", "true|false", "Egress Port Congestion")
                              .takes("--throughput-reduction", "true|false", "Temporary Throughput Reduction")
                              .takes("--moderate-percent", "N", "Egress Moderate Percentage")
                              .takes("--severe-percent", "N", "Egress Severe Percentage")
                              .takes("--sample-interval", "NS", "Backpressure Sample Interval")
                              .takes("--req-cmp-basis", "N", "ReqCmpBasis")
                              .takes("--collection-interval", "NS", "Completion Collection Interval")
                              .runs(runner, read_qos_change)}};
}

Command mrd_commands(const OperationRunner& runner) {
  return {
      .name = "mrd",
      .help = "The translation unit's descriptors",
      .subcommands = {
          Sub{"list", "List them"}
              .takes("--vcs", "ID", "Of this virtual switch only")
              .runs(runner, [](Words& words,
                               const Eids&) { return op::ListMrds{words.number<std::uint8_t>("--vcs")}; }),
          Sub{"set", "Set some: all, on every switch, or none"}
              .batch("--mrd",
                     "base, size and target; perhaps target_base, vcs, eid, writable, secure, cacheable")
              .runs(runner, [](Words& words, const Eids& eids) { return read_mrds(words, eids, false); }),
          Sub{"remove", "Remove some: all, on every switch, or none"}
              .batch("--mrd", "base; perhaps vcs and eid. The other keys of `mrd set` are passed over")
              .runs(runner, [](Words& words, const Eids& eids) { return read_mrds(words, eids, true); }),
          Sub{"abort", "Drop the update group that a manager has left open"}.runs(
              runner, always(op::Plain{cci::kAbortGroup.opcode, wire::pack(cci::Group{})}))}};
}

}  // namespace

std::vector<Command> fm_operations(const OperationRunner& runner) {
  return {
      Sub{"identify", "Tell what the switch is"}.runs(runner, always(op::Identify{})),
      Sub{"ports", "List its physical ports"}.runs(runner, always(op::ListPorts{})),
      port_commands(runner),
      Sub{"vcs", "List the vPPBs of its virtual switches"}.runs(runner, always(op::ListVcss{})),
      Sub{"bind", "Bind a port or a logical device to a vPPB"}
          .vppb()
          .needs("--port", "ID", "The physical port")
          .takes("--ld", "ID", "The logical device, on an MLD's port")
          .runs(runner, read_bind),
      Sub{"unbind", "Unbind a vPPB"}
          .vppb()
          .takes("--mode", "MODE",
                 "managed (the default), surprise, or wait: for the host to take the link down")
          .runs(runner, read_unbind),
      Sub{"aer", "Inject a CXL.io error, which a bridge then reports to its host"}
          .needs("--vcs", "ID", "The virtual switch")
          .takes("--vppb", "ID", "Its vPPB (default: its upstream port)")
          .needs("--error", "NAME", "Such as bad_tlp (correctable), completer_abort or malformed_tlp (fatal)")
          .takes("--header", "HEX", "The TLP header to log with an uncorrectable error")
          .runs(runner, read_aer),
      ld_commands(runner),
      qos_commands(runner),
      mrd_commands(runner),
      Sub{"registers", "Read and write a batch of its registers"}
          .batch("--access", "offset; perhaps vcs, vppb, space (config or component) and a value to write")
          .runs(runner, [](Words& words, const Eids&) { return read_accesses(words); }),
      Sub{"health", "Report on its links, TLB, snoop filter and MCTP errors"}.runs(runner,
                                                                                   always(op::GetHealth{})),
      Sub{"events", "Read its event logs"}
          .flag("--clear", "Clear what is read, and read on to the end")
          .runs(runner, [](Words& words, const Eids&) { return op::GetEvents{words.is_set("--clear")}; }),
      Sub{"reset", "Drain and save every switch, and then reset them"}
          .flag("--keep-links", "Leave the links up")
          .runs(runner, [](Words& words, const Eids&) { return op::Reset{words.is_set("--keep-links")}; }),
      Sub{"resume", "Let a switch go on that was prepared for a reset"}.runs(
          runner, always(op::Plain{cci::kResume.opcode})),
      Sub{"raw", "Send any command, and print its output in hex"}
          .needs("OPCODE", "", "As in 5100h or 0x5100")
          .takes("--payload", "HEX", "Its input")
          .takes("--port", "ID", "Tunnel it to this port")
          .takes("--ld", "ID", "And on to this logical device")
          .runs(runner, read_raw)};
}

}  // namespace flitlab::cli
