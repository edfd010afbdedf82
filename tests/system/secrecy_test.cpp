// Tokens and passwords stay out of records and reports, and others stay out of a run's folders.

#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/secrets/secrets.h"
#include "tests/support/rig.h"

namespace stressrig::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

/// The last `%` of each stands for a secret. One that is more than that starts at `^` or ends at
/// `$`.
Words forms_in_text() {
  return {"git clone https://%@git.example/team/model",
          "pip install git+https://%:x-oauth-basic@git.example/lib",
          "redis://:%@cache:6379/0",
          "s3://me:^a/b@%@bucket/data",
          "HTTP_PROXY is me:%@proxy:3128",
          "Bearer %",
          "Authorization: Basic %==$",
          "authorization: token %",
          "Proxy-Authorization: %",
          "X-Api-Key: %",
          "PRIVATE-TOKEN: %",
          "Cookie: theme=dark; session=%",
          "https://hub.example/model?token=%&revision=main",
          "https://maps.example/tile?x=1&key=%",
          "https://bucket.example/a?X-Amz-Expires=60&X-Amz-Signature=%",
          "https://blob.example/a?sv=2024&sig=%",
          "https://login.example/?next=model%3Faccess_token%3D%",
          "https://hooks.slack.com/services/^T0/B0/%",
          "--lr 3 --token % --epochs 2",
          "--use-auth-token --openai-key=%",
          "--stripe-key %",
          "['train.py', '--password', '%']",
          "curl -u me:% https://hub.example",
          "curl --user 'me:% too$' https://hub.example",
          "curl -u %: https://hub.example",
          "sshpass -p % ssh n1",
          "mysql -h db -p% runs",
          "wandb login %",
          "aws configure set aws_secret_access_key %",
          R"({"lr": 3, "api_key": "%"})",
          R"({"hub":{"accessToken":"%"}})",
          R"("{\"client_secret\": \"%\"}")",
          "{'Authorization': 'Basic %'}",
          "Namespace(lr=3, hf_token='%')",
          "Incorrect API key provided: %.",
          "<password>%</password>",
          "  hf_token ................ %",
          "wandb.api_key = %",
          "  db_password: %",
          "host=db,password=%,port=5432",
          "Server=db;UID=me;PWD=%;",
          "^hf_%abcdefghijklmnopqrstuvwxyz$",
          "^eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.%"};
}

Words ordinary_text() {
  return {
      "python -u train.py --sort-key timestamp --metric-key val_accuracy --text-key content",
      "--tokenizer gpt2-medium --eos-token <|endoftext|> --pad_token=[UNUSED] --max-tokens 1000000",
      "--token-file /run/keys/hub --placeholder-token <cat-toy> --token-budget 2000000",
      "usage: train.py [--api-key API_KEY] [--use-auth-token] --output-dir results",
      "git clone git@git.example:team/model.git ssh://developer@git.example/model",
      "postgres://postgres@db/runs docker://ubuntu:latest@sha256:0a1b2c3d4e5f",
      "https://hub.example:8443/models/bert@main https://hub.example/@someone",
      "docker run -u 100000:100000 --user ubuntu:ubuntu image; date -u +%H:%M:%S.%N",
      "step 12 tokens/s: 123456 tokens=4096000 ms/token=12.3456 eos_token_id=128001",
      "forward pass: 12.345ms, backward pass: skipped",
      "PASS: test_checkpoint",
      "Missing key: model.layers.10.self_attn.q_proj.weight; key_padding_mask=something",
      "KeyError: 'HF_TOKEN'",
      "NoCredentialsError: Unable to locate credentials",
      "Invalid token: expired",
      "Bearer authentication failed. Basic information follows, as the password expired",
      "    login(token=hf_token, password=os.environ['DB_PASSWORD'], api_key=args.key)",
      "    self.private_key = private_key",
      "    print('token: ' + token + ' is in use')",
      "export HF_TOKEN=${HF_TOKEN} GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/google.json"};
}

/// The forms, each with a secret of its own: sEcReT100, sEcReT101 and so on.
struct FilledForms {
  Words forms;
  Words secrets;

  explicit FilledForms(const Words& blank) {
    for (const std::string& form : blank) {
      const size_t at = form.rfind('%');
      const size_t start = std::min(at, form.find('^'));
      const size_t end = form.find('$') == std::string::npos ? at : form.find('$');
      std::string secret = form.substr(start, end + 1 - start);
      std::erase_if(secret, [](char c) { return c == '^' || c == '$'; });
      secret.replace(secret.find('%'), 1, fmt::format("sEcReT{}", 100 + secrets.size()));
      forms.push_back(form.substr(0, start) + secret + form.substr(end + 1));
      secrets.push_back(secret);
    }
  }
};

constexpr const char* kOutOfMemory = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB";

class Secrecy : public Rig {
 protected:
  void SetUp() override {
    env["HF_TOKEN"] = "hf_sEcReT1";
    env["DATABASE_URL"] = "postgres://me:sEcReT2@db/runs";
  }

  /// All that it has stored, which must include the job's output.
  static void expect_none_in(const Running& job) {
    bool has_mark = false;
    for (const fs::path& file : files_below(job.folder() / "results")) {
      EXPECT_THAT(file.string(), Not(HasSubstr("sEcReT")));
      EXPECT_THAT(split(read_file(file), '\n'), Each(Not(HasSubstr("sEcReT")))) << file;
      has_mark = has_mark || read_file(file).find("[hidden]") != std::string::npos;
    }
    EXPECT_TRUE(has_mark);
  }

  /// A job of one rank, which runs this Python.
  std::string scenario_of(const std::string& python) {
    return fmt::format("cluster: {{ranks_per_node: 1}}\nworkload: {{command: [python3, {}]}}\n",
                       scratch.write("job.py", python).string());
  }

  /// The log that `watch` stores of a job.
  static Words log_of(const Running& job) {
    return split(trim(read_file(files_below(job.run_folder() / "logs").at(0))), '\n');
  }
};

TEST(ColouredSecrets, AreHiddenAndOtherLinesKeepTheirColours) {
  const auto shown = [](std::string text) {
    Secrets().hide(text);
    return text;
  };
  EXPECT_EQ(shown("\x1b[36mapi_key\x1b[0m=\x1b[35mw7Rk2Lp9Xc4T\x1b[0m"), "api_key=[hidden]");
  EXPECT_EQ(shown("\x1b[36mloss\x1b[0m=0.5"), "\x1b[36mloss\x1b[0m=0.5");
}

TEST(SecretNames, AreToldFromTheirLookalikes) {
  const auto shown = [](const std::string& line) {
    Secrets known;
    known.learn_command(line);
    std::string text = "it is abc123xyz.";
    known.hide(text);
    return text.find("abc123xyz") != std::string::npos;
  };
  for (const char* line :
       {"--token abc123xyz", "--lr 3 --wandb-api-key=abc123xyz", "hub.password='abc123xyz'",
        "A=1 AWS_SECRET_ACCESS_KEY=abc123xyz run", "-H 'Authorization: Bearer abc123xyz'",
        "https://u:abc123xyz@host", R"(["--token","abc123xyz"])", "--resume --token abc123xyz"}) {
    EXPECT_FALSE(shown(line)) << line;
  }
  for (const char* line : {"--tokenizer abc123xyz", "--eos-token abc123xyz", "MAX_TOKENS=abc123xyz",
                           "--token-file abc123xyz", "PWD=abc123xyz", "--sort-key abc123xyz",
                           "--use-auth-token --name abc123xyz"}) {
    EXPECT_TRUE(shown(line)) << line;
  }
}

TEST_F(Secrecy, ARunHidesThemWhereverTheyComeFromAndCanBeReplayedWithThem) {
  Running job = start_scenario(R"yaml(
cluster: {ranks_per_node: 1}
workload:
  command: [python3, -c, 'import os, sys; print(os.environ); raise ValueError(sys.argv)', --api-key, 'sEcReT3 sEcReT5']
  env: {MY_PASSWORD: sEcReT4}
expect: {outcome: failed}
)yaml",
                               {"--junit", "results/junit.xml", "--summary", "results/summary.md"});
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("sEcReT")));
  expect_none_in(job);
  EXPECT_THAT(stressrig({"replay", job.run_folder()}).errors, HasSubstr("is not set"));
  env.insert({{"MY_PASSWORD", "sEcReT4"}, {"STRESSRIG_SECRET_2", "sEcReT3 sEcReT5"}});
  EXPECT_TRUE(exited(stressrig({"replay", job.run_folder()}), 0));
}

TEST_F(Secrecy, WatchHidesThemInItsRecordAndLeavesTheJobsOutputAlone) {
  const fs::path script = scratch.write(
      "job.sh",
      "export WANDB_API_KEY=sEcReT6\nsh -c 'sleep 1; env; echo \"$@\"; exit 1' sh \"$@\"\n");
  Running job = start_watch({"sh", script, "--token=sEcReT3"});
  EXPECT_THAT(job.finish().output, HasSubstr("--token=sEcReT3"));
  expect_none_in(job);
}

TEST_F(Secrecy, ExplainDoesNotQuoteThem) {
  const Reply reply = stressrig(
      {"explain",
       scratch.write("job.log",
                     "OSError: [Errno 5] Input/output error: 'https://hub/?key=hf_sEcReT1'\n")});
  EXPECT_THAT(reply.output, HasSubstr("key=[hidden]"));
}

TEST_F(Secrecy, EachFormIsHiddenWhereTheJobPrintsIt) {
  const std::string text = join(FilledForms(forms_in_text()).forms, "\n") + "\n";
  Running job = start_watch({"cat", scratch.write("output", text)});
  EXPECT_EQ(job.finish().output, text);
  expect_none_in(job);
  EXPECT_EQ(log_of(job).size(), forms_in_text().size());
  EXPECT_THAT(log_of(job), Contains("https://hub.example/model?token=[hidden]&revision=main"));
}

TEST_F(Secrecy, APlainWordOrANumberIsHiddenWhereOnlyASecretStands) {
  Running job = start_watch({"cat", scratch.write("output", R"(sent Bearer swordfish to the hub
sent X-Api-Key: swordfish to the hub
sent Authorization: Basic swordfish to the hub
password: swordfish
password=12345678 --token 87654321
)")});
  ASSERT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(log_of(job),
            Words({"sent Bearer [hidden] to the hub", "sent X-Api-Key: [hidden] to the hub",
                   "sent Authorization: Basic [hidden] to the hub", "password: [hidden]",
                   "password=[hidden] --token [hidden]"}));
}

TEST_F(Secrecy, OrdinaryTextIsLeftAlone) {
  const Words lines = ordinary_text();
  const fs::path text = scratch.write("output", join(lines, "\n") + "\n");
  Words command{"sh", "-c", "cat $0", text};
  for (const std::string& line : lines) {
    env[fmt::format("OPTIONS_{}", env.size())] = line;
  }
  // The first lines are commands.
  for (const std::string& line : std::span(lines).first(3)) {
    std::ranges::copy(split(line, ' '), std::back_inserter(command));
  }
  env.insert({{"SORT_KEY", "timestamp"}, {"TOKENIZERS_PARALLELISM", "content"}});
  Running job = start_watch(command);
  ASSERT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(log_of(job), lines);
}

TEST_F(Secrecy, EachFormInAVariableOrAnArgumentIsKnownFromThenOn) {
  const FilledForms filled(forms_in_text());
  const fs::path output =
      scratch.write("output", "it is " + join(filled.secrets, "\nit is ") + "\n");
  for (const bool in_variables : {false, true}) {
    Words command{"sh", "-c", "cat $0", output};
    for (const std::string& form : filled.forms) {
      (in_variables ? env[fmt::format("OPTIONS_{}", env.size())] : command.emplace_back()) = form;
    }
    Running job = start_watch(command);
    ASSERT_TRUE(exited(job.finish(), 0));
    EXPECT_EQ(log_of(job), Words(filled.forms.size(), "it is [hidden]"));
    expect_none_in(job);
  }
}

TEST_F(Secrecy, AWholeArgumentIsOneSecretAndAScriptIsNot) {
  Running job =
      start_watch({"sh", "-c", R"(TOKEN=sEcReT7 echo "${2#*:}" "${3#*=}" "$5")", "sh", "-u",
                   "me:a;b sEcReT8", "hub.password=a&b sEcReT9", "--pass", "a'b sEcReT0"});
  ASSERT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(log_of(job), Words{"[hidden] [hidden] [hidden]"});
  EXPECT_THAT(read_file(job.run_folder() / "plan.yaml"), HasSubstr("} echo "));
  expect_none_in(job);
}

TEST_F(Secrecy, VariablesAreKnownByTheirNames) {
  std::string output;
  for (const char* name : {"OPENAI_KEY", "SLURM_JWT", "SOME_VENDOR_KEY_2", "SSHPASS", "DB_PW",
                           "REGISTRY_CREDS", "API_KEYS", "AUTH"}) {
    // Nothing but its name gives it away.
    output += (env[name] = lower(name) + "-plain") + "\n";
  }
  Running job = start_watch({"cat", scratch.write("output", output)});
  ASSERT_TRUE(exited(job.finish(), 0));
  EXPECT_THAT(log_of(job), AllOf(SizeIs(8), Each("[hidden]")));
}

TEST_F(Secrecy, AFormIsHiddenWhereverALongLineIsCut) {
  std::string text;
  for (size_t start = 4070; start <= 4096; ++start) {
    text += std::string(start, '.') + fmt::format(" --token {}sEcReTsEcReT\n", start);
  }
  Running job = start_watch({"cat", scratch.write("output", text)});
  ASSERT_TRUE(exited(job.finish(), 0));
  expect_none_in(job);
}

TEST_F(Secrecy, NoPieceIsLeftWhereEvidenceIsCut) {
  env["HF_TOKEN"] = "sEcReT" + std::string(100, 'x');
  Running job = start_scenario(
      scenario_of("import os\nraise ValueError('.' * 250 + os.environ['HF_TOKEN'] + ' is bad')"));
  const Document result = job.finish().result();
  EXPECT_THAT(result["findings"][0]["evidence"].get<std::string>(), HasSubstr(".[hidden] is bad"));
  EXPECT_EQ(findings_again(job.run_folder()), result["findings"]);
  expect_none_in(job);
}

TEST_F(Secrecy, AMatrixValueIsNamedByItsPlace) {
  const auto start_with = [&](const std::string& second, const Words& more) {
    Words flags{"--baseline", scratch.path() / "baselines", "--junit", "results/junit.xml",
                "--summary",  "results/summary.md"};
    flags.insert(flags.end(), more.begin(), more.end());
    return start_scenario(fmt::format(R"(
name: sweep
description: Reads https://hub.example/data?token=sEcReT9
cluster: {{ranks_per_node: 1}}
workload: {{command: [echo, --token, '']}}
matrix:
  workload.command.2: [sEcReT3, {}]
  workload.env: [{{HF_TOKEN: sEcReT5, MODE: quick}}]
expect: {{outcome: completed}})",
                                      second),
                          flags);
  };
  Running job = start_with("sEcReT4", {"--update-baseline"});
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("sEcReT")));
  expect_none_in(job);
  EXPECT_EQ(reply.json()["runs"][1]["variant"],
            Document({{"workload.command.2", "[hidden] #2"},
                      {"workload.env", "{HF_TOKEN: [hidden], MODE: quick} #1"}}));
  const std::vector<fs::path> baselines = files_below(scratch.path() / "baselines");
  EXPECT_EQ(baselines.size(), 2U);
  for (const fs::path& file : baselines) {
    EXPECT_THAT(file.string() + read_file(file), Not(HasSubstr("sEcReT")));
  }
  EXPECT_TRUE(exited(start_with("sEcReT6", {}).finish(), 0));
}

TEST_F(Secrecy, ExplainHidesEachFormInTheLinesThatItQuotes) {
  Words blank = forms_in_text();
  // A long line is quoted from shortly before its error, which is inside this value.
  blank.push_back(std::string(300, '.') + " token=%" + join(Words(30, "sEcReT"), ""));
  for (const std::string& form : FilledForms(blank).forms) {
    const fs::path log =
        scratch.write("job.log", form + " OSError: [Errno 5] Input/output error\n");
    const std::string output = stressrig({"explain", log, "--json"}).output;
    EXPECT_THAT(output,
                AllOf(HasSubstr("storage_error"), HasSubstr("[hidden]"), Not(HasSubstr("sEcReT"))));
  }
}

TEST_F(Secrecy, APasswordChangesNeitherTheDiagnosisNorStressrigsOwnWords) {
  const std::string scenario =
      scenario_of(fmt::format("import sys\nprint('{}')\nsys.exit(1)", kOutOfMemory)) +
      "detectors: [{name: mine, log: 'out of memory', cause: memory_leak}]\n"
      "expect: {outcome: failed, findings: [{detector: mine, cause: memory_leak}]}";
  const Document plain = run_scenario(scenario).result();
  env.insert({{"DB_PASSWORD", "memory"}, {"PGPASSWORD", "trainer"}, {"MY_SECRET", "failed"}});
  Running job = start_scenario(scenario);
  const Reply reply = job.finish();
  ASSERT_TRUE(exited(reply, 0));
  const Document result = reply.result();
  EXPECT_EQ(diagnosis_in(result), "device_oom on rank 0 trainer: device_oom");
  for (const char* key : {"outcome", "fingerprint", "fingerprint_text", "ranks"}) {
    EXPECT_EQ(result[key], plain[key]);
  }
  for (const char* key : {"summary", "advice"}) {
    EXPECT_EQ(result["diagnosis"][key], plain["diagnosis"][key]);
  }
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("CUDA out of memory")));
  for (const fs::path& file : files_below(job.run_folder())) {
    EXPECT_THAT(read_file(file), Not(HasSubstr("CUDA out of memory"))) << file;
  }
  EXPECT_THAT(result["findings"], Contains(findings_again(job.run_folder()).at(0)));
  EXPECT_THAT(read_file(job.run_folder() / "report.html"), HasSubstr("(device_out_of_memory)"));
}

TEST_F(Secrecy, OneThatOnlyANodeKnowsIsHiddenAfterTheDiagnosis) {
  // Rank 1 fetches them itself, so the controller never has them in a variable or a command.
  scratch.write("job.sh", R"([ $RANK = 0 ] || export DB_PASSWORD=memory MY_TOKEN=sEcReT7
exec python3 job.py)");
  scratch.write("job.py", R"(import os
if "MY_TOKEN" in os.environ:
    raise RuntimeError("CUDA out of memory in " + os.environ["MY_TOKEN"]))");
  Running job = start_scenario(
      "cluster: {nodes: 2, ranks_per_node: 1}\nworkload: {command: [sh, job.sh]}\n"
      "detectors: [{name: copy, command: [sh, -c, 'cat >copy']}]");
  const Reply reply = job.finish();
  EXPECT_EQ(diagnosis_in(reply.result()), "device_oom on rank 1 trainer: device_oom");
  EXPECT_THAT(reply.errors, HasSubstr("CUDA out of [hidden] in [hidden]"));
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("sEcReT")));
  expect_none_in(job);
  EXPECT_EQ(findings_again(job.run_folder()), reply.result()["findings"]);
  EXPECT_EQ(read_file(scratch.path() / "copy"), read_file(job.run_folder() / "observations.jsonl"));
}

TEST_F(Secrecy, WatchedTasksAreGatheredToTheSameDiagnosis) {
  const fs::path script =
      scratch.write("job.py", fmt::format("raise Exception('{}')", kOutOfMemory));
  const auto watch = [&](const char* rank, const Words& command) {
    env["RANK"] = rank;
    Words words{"watch",
                "--run-id",
                "7",
                "--out",
                scratch.path() / "out",
                "--result",
                scratch.path() / "result.json",
                "--"};
    words.insert(words.end(), command.begin(), command.end());
    return stressrig(words);
  };
  env["DB_PASSWORD"] = "memory";
  EXPECT_THAT(watch("1", {"python3", script}).errors, HasSubstr("device_oom"));
  // This one gathers the parts again, and has never seen the password.
  env.erase("DB_PASSWORD");
  watch("0", {"true"});
  const Document result = Document::parse(read_file(scratch.path() / "result.json"));
  EXPECT_EQ(diagnosis_in(result), "device_oom on rank 1 trainer: device_oom");
  for (const fs::path& file : files_below(scratch.path() / "out")) {
    EXPECT_THAT(read_file(file), Not(HasSubstr("CUDA out of memory"))) << file;
  }
  EXPECT_THAT(stressrig({"explain", scratch.path() / "out/watch/7"}).output,
              HasSubstr("Certain: device_oom"));
}

TEST_F(Secrecy, AUsersOwnCommandsAreQuotedWithoutThem) {
  Running job = start_scenario(R"(
cluster: {ranks_per_node: 1}
workload: {command: ['true']}
detectors:
  - {name: mine, command: [sh, -c, 'echo "bad: $${1#*:}" >&2; exit 1', -u, 'me:sEcReT3']}
expect:
  same_result: {command: [sh, -c, 'echo "bad: $1"; exit 2', --api-key, sEcReT4]}
)");
  const Reply reply = job.finish();
  EXPECT_THAT(reply.errors, AllOf(HasSubstr("1: bad: [hidden]"), HasSubstr("\"bad: [hidden]")));
  EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("sEcReT")));
  expect_none_in(job);
}

TEST_F(Secrecy, AnErrorDoesNotRepeatThem) {
  const fs::path file = scratch.write("bad.yaml", "workload: curl -u me:sEcReT3 hub");
  for (const char* command : {"run", "lint"}) {
    const Reply reply = stressrig({command, file, "--json"});
    EXPECT_THAT(reply.errors, HasSubstr("me:[hidden]"));
    EXPECT_THAT(reply.output + reply.errors, Not(HasSubstr("sEcReT")));
  }
}

TEST_F(Secrecy, NoInvisibleCharacterReachesTheTerminalFromStressrig) {
  const Words invisible{"\xE2\x80\xAE", "\xE2\x81\xA7", "\xE2\x80\x8B", "\xD8\x9C",
                        "\xF3\xA0\x81\x81"};
  const std::string odd = "é" + join(invisible, "");
  const std::string error = "OSError: [Errno 5] Input/output error: " + odd;
  const fs::path log = scratch.write(odd + ".log", error + "\n");
  const Words job{"sh", "-c", "cat \"$0\"; exit 1", log};
  const Reply watched = start_watch(job).finish();
  EXPECT_EQ(watched.output, error + "\n");
  const Reply run =
      run_scenario(fmt::format("name: {}\nworkload: {{command: {}}}", odd, Document(job).dump()));
  EXPECT_EQ(run.result()["scenario"], odd);
  for (const std::string& text :
       {watched.errors, run.errors, run.output, stressrig({"explain", log}).output,
        stressrig({"explain", log, "--json"}).output, stressrig({"run", odd}).errors}) {
    EXPECT_THAT(text, HasSubstr(R"(é\u202e)"));
    for (const std::string& character : invisible) EXPECT_THAT(text, Not(HasSubstr(character)));
  }
}

TEST_F(Secrecy, OnlyTheUserCanEnterTheFoldersOfARun) {
  before_exec = [] { umask(0); };
  const std::string script = R"(stat -c mode=%a "$STRESSRIG_PROBE_FOLDER" $STRESSRIG_WORK_DIR)";
  Running job = start_scenario(
      fmt::format("cluster: {{ranks_per_node: 1}}\nworkload: {{command: [sh, -c, '{}']}}", script));
  ASSERT_TRUE(exited(job.finish(), 0));
  EXPECT_EQ(read_file(job.run_folder() / "logs/attempt-1/rank-0.log"), "mode=700\nmode=700\n");
  EXPECT_EQ(start_watch({"sh", "-c", script}).finish().output, "mode=700\n");
}

}  // namespace

}  // namespace stressrig::test
