// The flags of `validate`. Scripts depend on them: add to them, but never rename one.

#include "harness/commands/cli/option_parts.h"
#include "workloads/checks/serve.h"

namespace stressrig {

void add_validate(CLI::App& app, Request& given) {
  ValidateFlags& flags = given.validate;
  CLI::App& validate =
      add_command(app, given, "validate",
                  "Check whether nodes are fit for training, and name those that are not",
                  "stressrig validate --hosts 'node[01-08]' --profile site.yaml --level standard",
                  [&given] { return validate_command(given.validate, given.flags); });
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return validate.add_option(flag, value, help)->type_name(type);
  };
  add("--level", flags.level, "quick|standard|burn-in",
      "How thorough (default: quick; standard with --duration)");
  add("--duration", flags.duration, "TIME",
      "About how long (default: 5m for standard, 1h for burn-in)");
  add("--profile", flags.profile, "FILE", "What the site expects of each node");
  add_repeatable(validate, "--only", "CHECK", flags.only, "Run only this check");
  add("--scratch", flags.scratch, "DIR", "On the storage to check (default: $TMPDIR or /tmp)");
  add("--timeout", flags.timeout, "TIME",
      "A check that is this much overdue has hung (default: 60s)");
  add("--nodes", flags.nodes, "N", "How many to ask Slurm for, or to simulate")->check(at_least(1));
  add("--node-name", flags.node_name, "NAME", "Call this node so, and not by its host name");
  add("--rounds", flags.rounds, "N",
      "How many partners each node gets (default: 2, 7 or 15 by level)")
      ->check(at_least(1));
  add_launch_flags(given.flags.launch, validate);
  add_out(given, validate);
  CLI::Option* baseline =
      add("--baseline", flags.baseline, "DIR", "Also compare with the results stored here");
  validate
      .add_flag("--update-baseline", flags.update_baseline,
                "Store this result there instead, if it passes")
      ->needs(baseline);
  add("--junit", flags.junit, "FILE", "Write JUnit XML here");
  add("--prometheus", flags.prometheus, "FILE", "Write metrics in Prometheus' text format here");
  add_repeatable(validate, "--plant", "DEFECT[:NODE]", flags.plants,
                 "Bring about a defect, to see it caught");
  CLI::Option* self_test = validate.add_flag(
      "--self-test", flags.self_test, "Plant each kind of defect here, and show it being caught");
  CLI::Option* merge = add("--merge", flags.merge, "DIR",
                           "Run nothing, but compare the results that nodes have left here");
  add("--max-age", flags.max_age, "TIME",
      "A merged result that is older is no pass, or never (default: 7d before the newest)")
      ->needs(merge);
  for (const char* flag : {"--level", "--duration", "--nodes", "--node-name", "--rounds", "--plant",
                           "--launcher-arg"}) {
    self_test->excludes(flag);
    merge->excludes(flag);
  }
  for (const char* flag : {"--hosts", "--baseline", "--merge"}) self_test->excludes(flag);
  for (const char* flag : {"--only", "--scratch"}) merge->excludes(flag);
}

void add_check(CLI::App& app, Request& given) {
  add_command_without_json(app, given, "check", "Make one check of this node",
                           "(started by stressrig validate)",
                           [&given] { return serve_check(given.argument, run_plain_check); })
      .group("")
      ->add_option("ORDER", given.argument)
      ->required();
}

}  // namespace stressrig
