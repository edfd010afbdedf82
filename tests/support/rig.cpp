#include "tests/support/rig.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <utility>

#include "core/error.h"
#include "core/host/cgroup.h"
#include "core/json.h"
#include "core/text.h"
#include "core/yaml/values.h"
#include "core/yaml/yaml.h"
#include "harness/diagnose/replay.h"
#include "harness/record/stored_run.h"
#include "tests/support/ordinary_user.h"

namespace stressrig::test {

bool eventually(const std::function<bool()>& condition, Duration timeout) {
  for (const Duration deadline = monotonic_now() + timeout; monotonic_now() < deadline;) {
    if (condition()) return true;
    std::this_thread::sleep_for(10ms);
  }
  return condition();
}

Document Reply::json() const {
  return Document::parse(output);
}

Document Reply::result() const {
  const Document runs = json().at("runs");
  if (runs.size() != 1) throw Error("expected one run, not {}:\n{}", runs.size(), errors);
  return runs.at(0);
}

testing::AssertionResult exited(const Reply& reply, int code) {
  if (reply.code == code) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit code " << reply.code << ", not " << code << ":\n"
                                     << reply.errors << reply.output.substr(0, 6000);
}

Running::Running(Command command, fs::path folder) : folder_(std::move(folder)) {
  const Fd output = open_file(folder_ / "stdout", O_WRONLY | O_CREAT);
  const Fd errors = open_file(folder_ / "stderr", O_WRONLY | O_CREAT);
  command.output = output.get();
  command.errors = errors.get();
  child_ = std::make_unique<Child>(spawn(command));
}

Reply Running::finish() {
  // The test's own time limit is what ends a run that hangs.
  const ExitStatus status = child_->wait(1h).value_or(ExitStatus{});
  return {status.signal ? 128 + status.signal->number : status.code.value_or(-1),
          read_file(folder_ / "stdout"), read_file(folder_ / "stderr")};
}

fs::path Running::run_folder() const {
  for (const fs::path& scenario : list_folder(folder_ / "results/runs")) {
    if (const auto runs = list_folder(scenario); !runs.empty()) return runs.back();
  }
  return folder_;
}

Document Running::stored_result() const {
  return Document::parse(read_file(run_folder() / "result.json"));
}

std::vector<Document> Running::observations() const {
  Words lines = split(try_read_file(run_folder() / "observations.jsonl").value_or(""), '\n');
  lines.pop_back();
  std::vector<Document> all;
  all.reserve(lines.size());
  for (const std::string& line : lines) all.push_back(Document::parse(line));
  return all;
}

Document Running::await_one(const std::function<bool(const Document&)>& is_it) const {
  // Each line is parsed once. Under emulation, parsing all again would fall behind the job.
  Document found;
  size_t read = 0;
  eventually([&] {
    const std::string text = try_read_file(run_folder() / "observations.jsonl").value_or("");
    for (size_t end = 0; (end = text.find('\n', read)) != std::string::npos; read = end + 1) {
      Document observation = Document::parse(text.substr(read, end - read));
      if (is_it(observation)) {
        found = std::move(observation);
        break;
      }
    }
    return !found.is_null();
  });
  return found;
}

Document Running::await(const Document& like) const {
  Document found = await_one([&](const Document& observation) {
    Document merged = observation;
    merged.update(like);
    return merged == observation;
  });
  if (found.is_null()) throw Error("no observation like {}:\n{}", like.dump(), errors());
  return found;
}

Process Running::await_process(int rank, const std::string& role) const {
  const auto is_a_step = [&](const Document& each) {
    return each["type"] == "sample" && each["rank"] == rank && each["step"] > 0;
  };
  if (await_one(is_a_step).is_null()) {
    throw Error("rank {} finished no step:\n{}", rank, errors());
  }
  auto process =
      Process::find(await({{"type", "start"}, {"rank", rank}, {"process", role}})["pid"]);
  if (!process) throw Error("the {} of rank {} has gone", role, rank);
  return std::move(*process);
}

Rig::~Rig() {
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(scratch.path(), fs::directory_options::skip_permission_denied, error),
       end;
       entry != end && !expects_hook_errors; entry.increment(error)) {
    if (entry->path().filename() != "observations.jsonl" || !entry->is_regular_file(error)) {
      continue;
    }
    std::ifstream journal(entry->path());
    for (std::string line; std::getline(journal, line);) {
      if (line.find(R"("key":"hook_error")") != std::string::npos) ADD_FAILURE() << line;
    }
  }
}

Running Rig::start(Words arguments) {
  const fs::path folder = scratch.path() / random_name(6);
  fs::create_directory(folder);
  if (const char* flags = std::getenv("STRESSRIG_TEST_FLAGS");
      flags != nullptr && arguments.at(0) == "run") {
    std::ranges::copy(split(flags, ' '), std::back_inserter(arguments));
  }
  arguments.insert(arguments.begin(), build_dir() / "bin/stressrig");
  Command command{.argv = std::move(arguments), .env = env, .before_exec = [this, folder] {
                    fs::current_path(folder);
                    if (const char* subtree = std::getenv("STRESSRIG_TEST_CGROUP")) {
                      fs::create_directory(subtree / folder.filename());
                      write_setting(subtree / folder.filename() / "cgroup.procs", "0");
                    }
                    if (outer_cgroup_) outer_cgroup_->enter();
                    restrict_to(host_);
                    if (before_exec) before_exec();
                  }};
  if (ordinary_user) as_ordinary_user(command, folder);
  return {command, folder};
}

Running Rig::start_scenario(const std::string& yaml, const Words& more) {
  Words arguments{"run", "--json", scratch.write(random_name(6) + ".yaml", yaml)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return start(arguments);
}

Running Rig::start_watch(const Words& command) {
  Words arguments{"watch", "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return start(arguments);
}

void Rig::use_outer_cgroup(Bytes limit) {
  try {
    outer_cgroup_ = make_cgroup(prepare_cgroup_home());
    outer_cgroup_->set_limit(limit);
  } catch (const std::exception& error) {
    GTEST_SKIP() << "needs a cgroup: " << error.what();
  }
}

void Rig::use_stack(const std::string& name, const std::string& module) {
  if (const char* folder = std::getenv(("STRESSRIG_TEST_STACK_" + upper(name)).c_str())) {
    env["PATH"] = fmt::format("{}/bin:{}", folder, std::getenv("PATH"));
    return;
  }
  const std::string find =
      "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))";
  if (capture({.argv = {"python3", "-c", find, module}}, kTimeout).status.failed()) {
    GTEST_SKIP() << "python3 has no " << module;
  }
}

void Rig::use_victim(const std::string& behaviour) {
  env["STRESSRIG_WORKLOAD"] = build_dir() / "tests/victim";
  env["VICTIM"] = behaviour;
}

void Rig::use_host(HostKind kind) {
  // Root needs a mount namespace to set up either.
  if (const auto why = kind == HostKind::this_host ? std::nullopt : no_ordinary_user()) {
    GTEST_SKIP() << *why;
  }
  host_ = kind;
  ordinary_user = kind == HostKind::old_kernel;
}

std::string job_file(const std::string& name) {
  return source_dir() / "tests/jobs" / name;
}

Words run_built_in_catalogue() {
  Words arguments{"run", "--json"};
  for (const fs::path& entry : list_folder(source_dir() / "scenarios")) {
    const fs::path name = entry.filename();
    if (std::ranges::count(Words{"stacks", "controls", "speed", "recovery", "cluster", "gpu"},
                           name.string()) == 0) {
      arguments.push_back(entry);
    }
  }
  return arguments;
}

Document findings_again(const fs::path& run) {
  const History history = replay(StoredRun(run).journal());
  return Document::parse(json_text(encode(describe_job(history, Explain::first_failure).findings)));
}

std::string diagnosis_in(const Document& result) {
  const Document& diagnosis = result.at("diagnosis");
  if (diagnosis.is_null()) return "none";
  std::string cause = diagnosis.at("cause");
  if (diagnosis.at("process").is_null()) return cause;
  if (diagnosis.at("rank").is_null()) {
    return cause + " of the " + diagnosis.at("process").get<std::string>();
  }
  return fmt::format("{} on rank {} {}: {}", cause, diagnosis.at("rank").get<int>(),
                     diagnosis.at("process").get<std::string>(),
                     join(diagnosis.at("chain"), " > "));
}

}  // namespace stressrig::test
