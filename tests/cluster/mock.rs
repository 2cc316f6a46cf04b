//! What one node cannot show, against shell scripts that stand in for Slurm's commands.

use std::os::unix::fs::PermissionsExt;

use crate::support::{BINARY, Ran, Sandbox, long};
use crate::{SLURM, local_results, sandbox};

/// Sets `cluster` and `last` (the array's last index) from the arguments, and logs the call.
const PRELUDE: &str = r#"#!/bin/sh
for word in "$@"; do
    case $word in --clusters=*) cluster=${word#*=} ;; --array=0-*) last=${word#*0-} ;; esac
done
echo "${0##*/} ${cluster:-local} $last" >> calls
run_jobs() {
    while [ "$1" != --chdir ]; do shift; done
    shift 3
    for index in $(seq 0 "$last"); do SLURM_ARRAY_TASK_ID=$index "$@" > /dev/null; done
}
"#;

/// `sbatch` and `squeue` are the bodies of those scripts. `scancel` removes the file `queue`.
fn mocked(sbatch: &str, squeue: &str) -> Sandbox {
    let sandbox = sandbox(&long::session(8));
    let scripts =
        [("sbatch", sbatch), ("squeue", squeue), ("scancel", "rm -f queue"), ("scontrol", "echo MaxArraySize = 9")];
    for (name, body) in scripts {
        let name = format!("bin/{name}");
        sandbox.write(&name, format!("{PRELUDE}{body}\nexit 0\n"));
        std::fs::set_permissions(sandbox.path(&name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

fn run(sandbox: &Sandbox, flags: &[&str], variables: &[(&str, &str)]) -> Ran {
    let mut command = sandbox.program(BINARY);
    command.env("PATH", format!("{}:/usr/bin:/bin", sandbox.path("bin").display())).env_remove("SBATCH_CLUSTERS");
    Ran::of(command.envs(variables.iter().copied()).args(["run", "session.toml", "--json"]).args(SLURM).args(flags))
}

fn calls(sandbox: &Sandbox, program: &str) -> Vec<String> {
    let log = sandbox.read("calls");
    log.lines().filter_map(|line| Some(line.strip_prefix(program)?.trim().to_owned())).collect()
}

#[test]
fn jobs_are_followed_and_cancelled_on_the_cluster_that_took_them() {
    // The jobs wait on `far` for ever, and the second look at them stops the run.
    let sbatch = "touch queue; echo 'site policy applied'; echo '41;far'";
    let squeue =
        r#"[ "$cluster" = far ] && echo 'CLUSTER: far' && [ -e queue ] && echo 'PENDING Priority' && kill $PPID"#;
    type Way = (&'static [&'static str], &'static [(&'static str, &'static str)]);
    let ways: [Way; 3] = [(&["--slurm-args=-M near,far"], &[]), (&[], &[("SBATCH_CLUSTERS", "far")]), (&[], &[])];
    for (flags, variables) in ways {
        let sandbox = mocked(sbatch, squeue);
        run(&sandbox, flags, variables).says("as array 41 of 8 jobs");
        assert_eq!(calls(&sandbox, "sbatch").len(), 1);
        long::until(|| calls(&sandbox, "scancel").contains(&"far".to_owned()).then_some(()));
    }
}

#[test]
fn a_quote_of_the_other_kind_stays_in_an_option() {
    let sandbox = mocked("printf '%s\\n' \"$@\" > words; exit 1", "");
    run(&sandbox, &[r#"--slurm-args=--comment="Bob's run" --time=5"#], &[]).exits(1);
    assert!(sandbox.read("words").contains("--comment=Bob's run\n--time=5\n"));
}

#[test]
fn an_array_past_the_submit_limit_is_halved() {
    let refusal = "echo 'sbatch: error: AssocMaxSubmitJobLimit' >&2; exit 1";
    let sandbox = mocked(&format!("[ $last -lt 3 ] || {{ {refusal}; }}\nrun_jobs \"$@\"; echo 7"), "");
    assert_eq!(run(&sandbox, &[], &[]).ok().results(), local_results(&sandbox));
    assert_eq!(calls(&sandbox, "sbatch"), ["local 7", "local 3", "local 1"]);
}

#[test]
fn the_shares_of_jobs_that_die_are_resubmitted() {
    // Of the first array, only the first three jobs get anything done.
    let sbatch = "[ -e tried ] || last=2\ntouch tried; run_jobs \"$@\"; echo 7";
    let sandbox = mocked(sbatch, "echo 'NODE_FAIL NodeDown'");
    assert_eq!(run(&sandbox, &[], &[]).ok().results(), local_results(&sandbox));
    assert_eq!(calls(&sandbox, "sbatch"), ["local 7", "local 4"]);
}

#[test]
fn another_limit_is_not_taken_for_that_one() {
    let complaint =
        "sbatch: error: QOSMaxWallDurationPerJobLimit\nJob violates accounting/QOS policy (job submit limit)";
    let sandbox = mocked(&format!("echo '{complaint}' >&2; exit 1"), "");
    run(&sandbox, &[], &[]).exits(1).says("QOSMaxWallDurationPerJobLimit");
    assert_eq!(calls(&sandbox, "sbatch").len(), 1);
}

#[test]
fn held_jobs_are_replaced_and_never_outlive_their_round() {
    for held in ["RESV_DEL_HOLD None", "PENDING launch failed requeued held"] {
        // The first array is held. The second does the work, but leaves a held job too.
        let sbatch = format!(
            "[ -e queue ] && exit 1\n[ -e tried ] && run_jobs \"$@\"\ntouch tried; echo '{held}' > queue; echo 7"
        );
        let sandbox = mocked(&sbatch, "cat queue 2> /dev/null");
        run(&sandbox, &[], &[]).ok().says("resubmitted");
        assert!(!sandbox.path("queue").exists(), "{held}");
    }
}
