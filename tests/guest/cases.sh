#!/bin/bash
# Runs in the guest: each way of getting a cgroup, in a systemd unit of its own.
set -eu
export PATH=/usr/bin:/usr/sbin
build='' chosen=''
# shellcheck source=/dev/null
source /settings

# The emulated processor is some 30 times slower, so a job needs longer than the usual timeout.
job_flags=(--no-emulation --set timeout=10m)

# tests FILTER FLAG...
tests() {
  STRESSRIG_TEST_FLAGS="${*:2}" "$build/tests/system-tests" --gtest_color=no --gtest_filter="$1" |
    tee /tmp/tests-$$.log
  grep -q '^\[  PASSED  \] [1-9]' /tmp/tests-$$.log
  if grep -q -e '^\[  FAILED' -e '^\[  SKIPPED' /tmp/tests-$$.log; then return 1; fi
}

# Runs stressrig, alone in a fresh cgroup where the case has a subtree.
stressrig() (
  if [[ -n ${STRESSRIG_TEST_CGROUP-} ]]; then
    echo 0 >"$(mktemp -d -p "$STRESSRIG_TEST_CGROUP")/cgroup.procs"
  fi
  exec "$build/bin/stressrig" "$@"
)

expect_memory_control() {
  stressrig doctor --json | grep -e '"memory_control"' -e '"no_cgroup"' | tee /tmp/doctor-$$.log
  grep -q "\"$1\"" /tmp/doctor-$$.log
}

# The unit is delegated.
make_subtree() {
  STRESSRIG_TEST_CGROUP=/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)
  export STRESSRIG_TEST_CGROUP
  mkdir "$STRESSRIG_TEST_CGROUP/tests"
  echo 0 >"$STRESSRIG_TEST_CGROUP/tests/cgroup.procs"
  echo +memory >"$STRESSRIG_TEST_CGROUP/cgroup.subtree_control"
}

# expect_watched CAUSE SCRIPT: in the script, $0 is a job that takes 256 MiB and $1 a cgroup of 64.
expect_watched() {
  local small
  small=$(mktemp -d -p "$STRESSRIG_TEST_CGROUP")
  echo 64M >"$small/memory.max"
  VICTIM=gorges stressrig watch --out "/tmp/runs-$$" -- bash -c "$2" "$build/tests/victim" "$small" 2>&1 |
    grep -e Cause -e Evidence | tee /tmp/watch-$$.log
  grep -q "Cause *$1 on rank 0" /tmp/watch-$$.log
}

# shellcheck disable=SC2016
under_a_foreign_limit() {
  make_subtree
  expect_watched host_oom 'echo 0 >"$1/cgroup.procs"; "$0"; exit $?'
  expect_watched host_oom 'echo 0 >"$1/cgroup.procs"; exec "$0"'
  expect_watched process_killed 'echo 0 >"$1/cgroup.procs"; exec bash -c "kill -9 \$\$"'
}

# in_subtree TEST: TEST is the one of Incidents for this user.
in_subtree() {
  make_subtree
  expect_memory_control cgroup_v2
  tests "$(printf ":Five/Incidents.$1/%s" ddp_peer_oom loader_broken_pipe cache_overflow)" "${job_flags[@]}"
  stressrig run "${job_flags[@]}" --out "/tmp/runs-$$" kill_under_limit noisy_neighbour leak_to_oom | grep Verdict
  ((PIPESTATUS[0] == 0))
  expect_cleanup
}

# in_login TEST: the unit is a login session, which stressrig must leave for a scope.
in_login() {
  cat /proc/self/cgroup
  grep -q session- /proc/self/cgroup
  expect_memory_control cgroup_v2
  tests "Five/Incidents.$1/ddp_peer_oom" "${job_flags[@]}"
  expect_cleanup
}

expect_cleanup() {
  local left
  # The one left out leaves its cgroups for the next run from the same cgroup. Here none comes.
  tests 'On/Cleanup.*/this_host:-*AfterAllAreKilled*' --no-emulation
  for _ in {1..100}; do
    left=$(find /sys/fs/cgroup -name 'stressrig-*' 2>/dev/null) || continue
    [[ -n $left ]] || return 0
    sleep 0.1
  done
  echo "left behind: $left"
  return 1
}

# run_case NAME PROPERTIES FUNCTION ARGUMENT
run_case() {
  local properties
  [[ -z $chosen || " $chosen " == *" $1 "* ]] || return 0
  read -ra properties <<<"$2"
  echo "guest: $1"
  ran+=("$1")
  systemd-run --quiet --wait --pipe --working-directory=/tmp "${properties[@]/#/--property=}" \
    /cases "${@:3}" </dev/null 2>&1 | cat
  ((PIPESTATUS[0] == 0)) || {
    failed+=("$1")
    journalctl --no-pager --quiet --lines 15
  }
}

if (($# > 0)); then
  "$@"
  exit
fi

echo "guest: Linux $(uname -r), $(systemctl --version | head -n 1)"
ran=() failed=()
run_case root "Delegate=yes" in_subtree AsRoot
run_case delegated "Delegate=yes User=tester" in_subtree AsAnOrdinaryUser
run_case watch "Delegate=yes User=tester" under_a_foreign_limit
run_case user-login "PAMName=login User=tester" in_login AsAnOrdinaryUser
run_case root-login "PAMName=login User=root" in_login AsRoot
# A service keeps its processes, even root's.
run_case service "User=root" expect_memory_control userspace
if ((${#ran[@]} > 0 && ${#failed[@]} == 0)); then
  echo "guest: every case passed: ${ran[*]}"
else
  echo "guest: failed: ${failed[*]:-no case is called $chosen}"
fi
