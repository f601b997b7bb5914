#include "switch/mgmt/binding_commands.h"

#include <algorithm>
#include <chrono>

#include "wire/cci/memory_device.h"

namespace flitlab::sw {
namespace {

constexpr Duration kFirstPoll = std::chrono::microseconds{1};
constexpr Duration kLastPoll = std::chrono::seconds{10};

}  // namespace

BindingCommands::BindingCommands(const Plant& plant, Downlinks& downlinks)
    : plant_{plant}, downlinks_{downlinks} {
  for (std::size_t vcs = 0; vcs < plant.vcss.size(); ++vcs) {
    for (std::size_t vppb = 1; vppb < plant.vcss[vcs].ports().size(); ++vppb) {
      if (const auto target = plant.target_of(vcs, vppb)) note_owner(*target, vcs);
    }
  }
  plant.binder.on_host_action([this](cci::VcsEvent event) {
    event.binding = info_of(event.vcs, event.vppb + 1U);
    plant_.component().log_event(cci::Severity::kInformational, cci::VcsEvent::kUuid, wire::pack(event));
  });

  mgmt::Cci& served = plant.cci();
  served.serve<cci::GetVcsInfo>(cci::kGetVcsInfo,
                                [this](const auto& request, const Origin&) { return vcs_info(request); });
  served.serve_in_background<cci::Bind>(cci::kBind, [this](const auto& request, const Origin&,
                                                           const Finish& finish) {
    return plant_.may_change().and_then([&] { return check_bind(request); }).map([&](const Change& change) {
      change_ = change;
      bind(finish);
    });
  });
  served.serve_in_background<cci::Unbind>(
      cci::kUnbind, [this](const auto& request, const Origin&, const Finish& finish) {
        return plant_.may_change().and_then([&] { return unbind(request, finish); });
      });
  served.serve<cci::GenerateAer>(
      cci::kGenerateAer, [this](const auto& request, const Origin&) { return generate_aer(request); });
}

cci::VppbInfo BindingCommands::info_of(std::size_t vcs, std::size_t vppb) const {
  using enum cci::VppbInfo::Status;
  if (change_ && change_->vcs == vcs && change_->vppb == vppb) return {.status = kChanging};
  const std::optional<Binder::Target> target = plant_.target_of(vcs, vppb);
  if (!target) return {};
  return {target->ld ? kLd : kPort, static_cast<std::uint8_t>(plant_.ports[target->port].number()),
          static_cast<std::uint8_t>(target->ld.value_or(cci::VppbInfo::kNone))};
}

Outcome BindingCommands::vcs_info(const cci::GetVcsInfo& request) const {
  if (request.limit == 0 || request.vcss.empty())
    return refuse(Code::kInvalidInput, "it must ask for at least one VCS and one vPPB");
  wire::PayloadWriter output;
  output(static_cast<std::uint8_t>(request.vcss.size()), wire::Reserved{3});
  for (const std::uint8_t id : request.vcss) {
    if (id >= plant_.vcss.size()) {
      output(cci::VcsInfo{.vcs = id, .state = cci::VcsInfo::State::kInvalid});
      continue;
    }
    const VcsPorts& ports = plant_.vcss[id].ports();
    const std::size_t vppbs = ports.size() - 1;
    output(cci::VcsInfo{.vcs = id,
                        .usp = static_cast<std::uint8_t>(ports.upstream().number()),
                        .vppbs = static_cast<std::uint8_t>(vppbs)});
    // The length of the list does not depend on its start, so any that lie past the end show as unbound.
    for (std::size_t vppb = request.start; vppb < request.start + std::min<std::size_t>(request.limit, vppbs);
         ++vppb)
      output(vppb < vppbs ? info_of(id, vppb + 1) : cci::VppbInfo{});
  }
  return output.take();
}

// Binding.

Found<BindingCommands::Change> BindingCommands::check_bind(const cci::Bind& request) const {
  const Found<std::size_t> vppb = plant_.find_vppb(request.vcs, request.vppb);
  const Found<std::size_t> port = plant_.find_downstream_port(request.port);
  if (!vppb || !port) return tl::unexpected{vppb ? port.error() : vppb.error()};
  if (const auto bound = plant_.target_of(request.vcs, *vppb))
    return refuse(Code::kInvalidInput, "vPPB {} of VCS {} is bound to {} already", request.vppb, request.vcs,
                  plant_.describe(*bound));

  const bool whole = request.ld == cci::Bind::kWholePort;
  const link::Port& link = plant_.ports[*port];
  if (link.held_down())
    return refuse(Code::kInvalidInput, "PERST# or Link Disable holds port {} down", request.port);
  if (whole && link.is_mld())
    return refuse(Code::kInvalidInput, "port {} has an MLD, so an LD-ID must be given", request.port);
  if (!whole && !link.is_mld()) {
    return refuse(Code::kInvalidInput, "port {} {}, so the LD-ID must be FFFFh", request.port,
                  link.is_down() ? "is down" : "has no MLD");
  }
  if (!whole && request.ld >= wire::kMaxLogicalDevices)
    return refuse(Code::kInvalidInput, "there is no LD {}: an MLD has at most 16", request.ld);
  const Binder::Target target{*port, whole ? std::nullopt : std::optional<unsigned>{request.ld}};
  if (const auto holder = plant_.holder_of(target))
    return refuse(Code::kInvalidInput, "{} is bound to {} already", plant_.describe(target), *holder);
  return Change{request.vcs, *vppb, target, /*binds=*/true};
}

bool BindingCommands::holds_foreign_data(Binder::Target target, std::size_t vcs) const {
  const auto owner = owners_.find({target.port, target.ld.value_or(0)});
  return owner != owners_.end() && owner->second != vcs;
}

void BindingCommands::bind(const Finish& finish) {
  const Change change = *change_;
  const Finish attach = [this, change, finish](const Verdict& verdict) {
    if (verdict) {
      note_owner(change.target, change.vcs);
      plant_.binder.bind(change.vcs, change.vppb, change.target);
    }
    end_change(verdict, finish);
  };
  const Finish prepare = unless_reset([this, change, attach](const Verdict& verdict) {
    verdict&& holds_foreign_data(change.target, change.vcs) ? clear(change.target, attach) : attach(verdict);
  });
  if (change.target.ld) {
    downlinks_.check_ld(change.target.port, *change.target.ld, prepare);
  } else {
    plant_.agenda.after({}, [prepare] { prepare({}); });
  }
}

/// What is not there may come back with its data, so only a link without CXL.mem has nothing to clear.
void BindingCommands::clear(Binder::Target target, const Finish& done) {
  const std::optional<phy::Outcome> link = plant_.ports[target.port].phy().outcome();
  if (link && !link->mem) {
    done({});
    return;
  }
  const std::size_t owner = owners_.at({target.port, target.ld.value_or(0)});
  note_owner(target, kNobody);
  downlinks_.command(
      target, cci::kSanitize,
      unless_reset([this, target, owner, sent = link.has_value(), done](const Outcome& outcome) {
        if (outcome) {
          await_clearing(target, kFirstPoll, done);
          return;
        }
        const auto& [code, reason] = outcome.error();
        if (!sent || code == Code::kUnsupported || code == Code::kBusy) note_owner(target, owner);
        done(refuse(code, "{} holds another host's data, and cannot be cleared: {}", plant_.describe(target),
                    reason));
      }));
}

void BindingCommands::await_clearing(Binder::Target target, Duration pause, const Finish& done) {
  const Answer on_status = unless_reset([this, target, pause, done](const Outcome& outcome) {
    const auto status = outcome ? wire::unpack<cci::BackgroundStatus>(*outcome) : std::nullopt;
    const bool working = status && status->running() && status->percent() < 100;
    if (working && pause < kLastPoll) {
      plant_.cci().set_progress(status->percent());
      await_clearing(target, pause + pause / 4, done);
    } else if (!status || working || status->opcode != cci::kSanitize.opcode ||
               status->code != Code::kSuccess) {
      done(refuse(Code::kInternalError, "{} holds another host's data, and its Sanitize did not end well",
                  plant_.describe(target)));
    } else {
      done({});
    }
  });
  plant_.agenda.after(pause, unless_reset([this, target, on_status] {
                        downlinks_.command(target, cci::kBackgroundStatus, on_status);
                      }));
}

Verdict BindingCommands::unbind(const cci::Unbind& request, const Finish& finish) {
  const Found<std::size_t> vppb = plant_.find_vppb(request.vcs, request.vppb);
  if (!vppb) return tl::unexpected{vppb.error()};
  const std::optional<Binder::Target> target = plant_.target_of(request.vcs, *vppb);
  if (!target)
    return refuse(Code::kInvalidInput, "vPPB {} of VCS {} is not bound", request.vppb, request.vcs);
  const auto option = static_cast<cci::Unbind::Option>(raw(request.option) & 0xFU);
  if (option > cci::Unbind::Option::kSurprise)
    return refuse(Code::kInvalidInput, "Unbind Option {} is reserved", raw(option));

  change_ = {request.vcs, *vppb, *target};
  plant_.binder.unbind(request.vcs, *vppb, option, [this, finish](const Expected<>& done) {
    end_change(done ? Verdict{} : refuse(Code::kInternalError, "{}", done.error().cause), finish);
  });
  return {};
}

void BindingCommands::end_change(const Verdict& verdict, const Finish& finish) {
  const Change change = std::exchange(change_, std::nullopt).value();
  if (verdict) ++(change.binds ? binds_ : unbinds_);
  log_binding(change.vcs, change.vppb, verdict ? cci::Severity::kInformational : cci::Severity::kWarning);
  finish(verdict);
}

void BindingCommands::log_binding(std::size_t vcs, std::size_t vppb, cci::Severity severity) const {
  const cci::VcsEvent event{.vcs = static_cast<std::uint8_t>(vcs),
                            .vppb = static_cast<std::uint8_t>(vppb - 1),
                            .binding = info_of(vcs, vppb)};
  plant_.component().log_event(severity, cci::VcsEvent::kUuid, wire::pack(event));
}

/// The header is given as it is to stand in the Header Log.
Outcome BindingCommands::generate_aer(const cci::GenerateAer& request) const {
  const Found<std::size_t> port =
      request.vppb == 0 ? plant_.find_vcs(request.vcs).map([](VirtualSwitch* /*vcs*/) { return kUpstream; })
                        : plant_.find_vppb(request.vcs, request.vppb - 1U);
  if (!port) return tl::unexpected{port.error()};
  const bool uncorrectable = cci::GenerateAer::kUncorrectable.get(request.error) != 0;
  const std::uint64_t bit = cci::GenerateAer::kBit.get(request.error);
  const auto cause = static_cast<regs::aer::Cause>(bit + (uncorrectable ? 0 : 32));
  if (std::ranges::count(regs::aer::kCauseNames, cause, &regs::aer::CauseName::cause) == 0)
    return refuse(Code::kInvalidInput, "the bridge has no {}correctable error in bit {}",
                  uncorrectable ? "un" : "", bit);
  wire::Tlp header;
  std::copy_n(request.header.begin(), header.header.size(), header.header.begin());
  plant_.vcss[request.vcs].io().report_error(*port, {cause, &header});
  return {};
}

}  // namespace flitlab::sw
