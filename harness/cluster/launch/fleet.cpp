#include "harness/cluster/launch/fleet.h"

#include <algorithm>
#include <csignal>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/host/installation.h"
#include "harness/cluster/launch/agent_commands.h"

namespace stressrig {
namespace {

using namespace std::chrono_literals;

/// Removing a large data set takes a while.
constexpr Duration kLongestCleanUp = 60s;
constexpr Duration kCheckEvery = 100ms;
/// Whatever is done for all nodes in each turn is done no more often than this.
constexpr Duration kShortestTurn = 10ms;
constexpr Duration kRestPerChannel = 200us;
/// An agent that has missed this many heartbeats is not waited for at the end.
constexpr Duration kBriefSilence = kHeartbeatEvery * 3;
constexpr int kNotAProgram = 126;
constexpr int kNotFound = 127;

bool is_ready(int fd) {
  pollfd pending{.fd = fd, .events = POLLIN};
  return poll(&pending, 1, 0) > 0;
}

/// srun gives its reason first, and then a line that says only that it has failed.
std::string last_words(const Starter& starter) {
  std::vector<std::string> lines = split(trim(starter.printed()), '\n');
  if (lines.size() > 2) lines.erase(lines.begin(), lines.end() - 2);
  return starter.printed().empty() ? "" : ": " + printable(join(lines, "; "), 400);
}

}  // namespace

Fleet::Fleet(const LaunchSettings& settings, int nodes, int ranks_per_node)
    : launcher_(make_launcher(settings, nodes)), traits_(launcher_->traits()) {
  raise_descriptor_limit();
  channels_ = launcher_->start(nodes, ranks_per_node, starters_);
  for (Channel& channel : channels_) {
    for (int node = channel.first; node < channel.first + channel.count; ++node) {
      members_.push_back({launcher_->node_name(node), &channel});
    }
  }
}

Fleet::~Fleet() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the starters are killed next
  }
}

void Fleet::send(const Message& message) {
  std::vector<Link*> links;
  links.reserve(channels_.size());
  for (Channel& channel : channels_) links.push_back(&channel.link);
  Link::send_to_all(links, message);
  for (Link* link : links) link->flush();
}

void Fleet::send_to(int node, const Message& message) {
  Link& link = at(node).channel->link;
  link.send(message);
  link.flush();
}

void Fleet::beat() {
  beat_at_ = monotonic_now();
  for (Channel& channel : channels_) {
    if (channel.link.backlog_bytes() > 0) continue;
    channel.link.send(Heartbeat{monotonic_now()});
    channel.link.flush();
  }
}

std::string Fleet::agent_of(const Member& member) const {
  return traits_.only_this_host ? "the agent" : "the agent on " + member.name;
}

void Fleet::lose(Member& member, const std::string& fate, bool is_failure) {
  if (std::exchange(member.gone, true)) return;
  member.fate = fate;
  if (is_failure || std::ranges::all_of(members_, &Member::gone)) {
    failure_ = failure_.value_or(fate);
  }
}

void Fleet::take(Member& member, Letter& letter, std::vector<Letter>& letters) {
  member.heard_at = monotonic_now();
  any_heard_ = true;
  const auto* finished = std::get_if<Finished>(&letter.message);
  if (const auto* echo = std::get_if<Heartbeat>(&letter.message)) {
    member.clock.add(*echo, member.heard_at, wall_clock_now());
    member.echoed = echo->sent;
  } else if (auto* surveyed = std::get_if<Surveyed>(&letter.message)) {
    member.surveyed = std::move(*surveyed);
  } else if (const auto* exited = std::get_if<Exited>(&letter.message)) {
    member.has_left = true;
    if (traits_.scheduled) member.name = printable(exited->node, 100);
    lose(member,
         exited->code == kNotFound || exited->code == kNotAProgram
             ? fmt::format(
                   "{} has no stressrig at {}{}; install it there, or name it with --agent-path",
                   member.name, printable(agent_program(launcher_->settings())),
                   launcher_->settings().agent_path ? "" : " or in PATH")
             : fmt::format("{} {}", agent_of(member),
                           member.surveyed
                               ? "died"
                               : fmt::format("exited with code {} before it answered{}",
                                             exited->code, last_words(*member.channel->starter))),
         true);
  } else if (finished != nullptr && finished->error) {
    lose(member,
         traits_.only_this_host ? *finished->error
                                : fmt::format("on {}: {}", member.name, *finished->error),
         true);
  } else if (!member.gone) {
    letters.push_back(std::move(letter));
  }
}

void Fleet::check(Channel& channel) {
  Starter& starter = *channel.starter;
  const auto members = std::span(members_).subspan(static_cast<size_t>(channel.first),
                                                   static_cast<size_t>(channel.count));
  const bool closed = channel.link.closed();
  if (std::ranges::all_of(members, &Member::gone)) return;
  // A launcher closes its streams a moment before its end is seen.
  const auto status = starter.follow(closed && !traits_.same_machine ? 200ms : 0ms);
  for (Member& member : members) {
    if (closed && traits_.same_machine) {
      lose(member, agent_of(member) + " died", true);
    } else if (status && (closed || status->signal)) {
      // The keeper's death is for its agent to tell.
      if (traits_.only_this_host) continue;
      lose(member,
           fmt::format("{} {}{}", starter.name(), status->describe(),
                       status->signal ? "" : last_words(starter)),
           !launcher_->means_lost_node(*status));
    } else if (surveyed_ && monotonic_now() > member.heard_at + kLongestSilence) {
      lose(member,
           fmt::format("{} was silent for {}", agent_of(member), exact_text(kLongestSilence)),
           false);
    }
  }
}

void Fleet::exchange(Duration longest, int interrupt, std::vector<Letter>& letters) {
  // Until an agent answers, srun may be waiting in the queue.
  if (any_heard_ && monotonic_now() >= beat_at_ + kHeartbeatEvery) beat();
  std::vector<pollfd> waits{{.fd = interrupt, .events = POLLIN}};
  for (const Channel& channel : channels_) channel.link.add_waits(waits);
  wait_for_any(std::move(waits), std::min(longest, kCheckEvery));
  const bool is_time_to_check = monotonic_now() >= checked_at_ + kCheckEvery;
  if (is_time_to_check) checked_at_ = monotonic_now();
  for (Channel& channel : channels_) {
    const bool was_open = !channel.link.closed();
    try {
      for (Letter& letter : channel.link.exchange()) {
        if (letter.node < channel.first || letter.node >= channel.first + channel.count) continue;
        take(members_[static_cast<size_t>(letter.node)], letter, letters);
      }
    } catch (const Error& error) {
      throw Error("{}: {}", channel.starter->name(), error.what());
    }
    if (is_time_to_check || (was_open && channel.link.closed())) check(channel);
  }
}

std::vector<Letter> Fleet::receive(Duration longest, int interrupt) {
  std::vector<Letter> letters;
  const Duration until = monotonic_now() + std::min(longest, kShortestTurn);
  exchange(longest, interrupt, letters);
  while (members_.size() > 1 && monotonic_now() < until && !is_ready(interrupt)) {
    if (channels_.size() > 1) {
      std::this_thread::sleep_for(
          std::min(kRestPerChannel * std::ssize(channels_), kCheckEvery / 2));
    }
    exchange(until - monotonic_now(), interrupt, letters);
  }
  return letters;
}

bool Fleet::await_answers(int interrupt, Duration patience) {
  std::vector<Letter> none;
  const auto has_answered = [](const Member& member) { return member.surveyed || member.gone; };
  for (Duration began = monotonic_now();
       !std::ranges::all_of(members_, has_answered) && monotonic_now() < began + patience;) {
    exchange(kCheckEvery, interrupt, none);
    if (is_ready(interrupt)) return false;
    if (traits_.scheduled && !any_heard_ && patience == kLongestSurvey) {
      began = monotonic_now();
    }
  }
  return true;
}

void Fleet::settle_answers() {
  std::set<std::string> names;
  for (size_t index = 0; index < members_.size(); ++index) {
    Member& member = members_[index];
    if (!member.surveyed) {
      lose(member,
           fmt::format("{} did not answer within {}", agent_of(member), exact_text(kLongestSurvey)),
           true);
      continue;
    }
    HostReport& host = member.surveyed->host;
    if (!traits_.keeps_node_names) member.name = printable(host.node, 100);
    if (!names.insert(member.name).second) member.name += fmt::format("-{}", index);
    host.node = member.name;
    if (host.stressrig != version()) {
      lose(member,
           fmt::format("{} has stressrig {}, and this is {}; install the same everywhere, or name "
                       "it with --agent-path",
                       member.name, printable(host.stressrig, 40), version()),
           true);
    }
  }
}

/// While the nodes are still idle, so that round trips are quick.
void Fleet::measure_clocks() {
  constexpr int kRounds = 4;
  std::vector<Letter> none;
  for (int round = 0; round < kRounds; ++round) {
    beat();
    const Duration began = beat_at_;
    const auto has_echoed = [&](const Member& member) { return member.echoed >= began; };
    while (!std::ranges::all_of(members_, has_echoed) &&
           monotonic_now() < began + kHeartbeatEvery) {
      exchange(kCheckEvery, -1, none);
    }
  }
}

std::optional<std::vector<std::optional<Surveyed>>> Fleet::survey_each(Survey request,
                                                                       int interrupt) {
  request.nodes = static_cast<int>(members_.size());
  beat();
  send(request);
  if (!await_answers(interrupt, kLongestSurvey)) return std::nullopt;
  settle_answers();
  surveyed_ = std::ranges::any_of(members_,
                                  [](const Member& member) { return member.surveyed.has_value(); });
  std::vector<std::optional<Surveyed>> answers;
  answers.reserve(members_.size());
  for (const Member& member : members_) {
    answers.push_back(member.gone ? std::nullopt : member.surveyed);
  }
  return answers;
}

std::optional<std::vector<Surveyed>> Fleet::survey(Survey request, int interrupt) {
  constexpr size_t kMostTold = 5;
  const auto answers = survey_each(std::move(request), interrupt);
  if (!answers) return std::nullopt;
  std::vector<Surveyed> all;
  std::vector<std::string> troubles;
  for (int node = 0; const auto& answer : *answers) {
    if (answer) {
      all.push_back(*answer);
    } else if (troubles.empty() || troubles.back() != fate(node)) {
      troubles.push_back(fate(node));
    }
    ++node;
  }
  if (const size_t count = troubles.size(); count > kMostTold) {
    troubles.resize(kMostTold);
    troubles.push_back(fmt::format("And {} more", count - kMostTold));
  }
  if (!troubles.empty()) throw Error("{}", join(troubles, ". "));
  if (!traits_.same_machine && members_.size() > 1) measure_clocks();
  return all;
}

ClockOffset Fleet::clock(int node) const {
  return traits_.same_machine ? ClockOffset{{}, Duration{}, Duration{}} : at(node).clock.offset();
}

void Fleet::hang_up() {
  std::vector<const Member*> awaited;
  for (const Member& member : members_) {
    const bool answers =
        member.heard_at > Duration{} && (!surveyed_ || member.heard_at + kBriefSilence > beat_at_);
    if (answers) {
      awaited.push_back(&member);
    } else if (!member.has_left) {
      launcher_->kill_agent(
          *member.channel->starter,
          member.surveyed ? std::optional(member.surveyed->agent_pid) : std::nullopt);
    }
  }
  const Duration deadline = monotonic_now() + kLongestCleanUp;
  for (Channel& channel : channels_) {
    if (traits_.same_machine) channel.link.hang_up();
    channel.link.close_output();
  }
  if (traits_.scheduled) {
    end_scheduled_job(awaited, deadline);
    return;
  }
  for (Channel& channel : channels_) channel.link.hang_up();
  for (Starter& starter : starters_) starter.follow(deadline - monotonic_now());
}

/// The scheduler's client would wait for a dead node, or in the queue, so it is ended once the live
/// agents have exited.
void Fleet::end_scheduled_job(const std::vector<const Member*>& awaited, Duration deadline) {
  Starter& starter = starters_.front();
  const auto has_left = [](const Member* member) { return member->has_left; };
  std::vector<Letter> none;
  while (!starter.follow() && !std::ranges::all_of(awaited, has_left) &&
         monotonic_now() < deadline) {
    exchange(kCheckEvery, -1, none);
  }
  if (!starter.follow(awaited.size() < members_.size() ? 0s : 5s)) starter.send_signal(SIGTERM);
  starter.follow(kBriefSilence);
}

/// Starts new agents, which remove the files that killed agents have left.
void Fleet::sweep() const {
  LaunchSettings again = launcher_->settings();
  again.hosts.clear();
  for (const Member& member : members_) again.hosts.push_back(member.name);
  Fleet sweepers(again, static_cast<int>(members_.size()));
  sweepers.beat();
  sweepers.send(Survey{});
  sweepers.await_answers(-1, kLongestSilence);
}

void Fleet::close() {
  if (std::exchange(closed_, true)) return;
  const auto status = starters_.front().follow();
  hang_up();
  if (surveyed_ && status && launcher_->leaves_files_behind(*status, printed())) sweep();
}

std::string Fleet::printed() const {
  return starters_.front().printed();
}

}  // namespace stressrig
