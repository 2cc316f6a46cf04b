//! `--executor slurm`. The tests here need a real Slurm: `.ci/slurm cargo test --test cluster -- --ignored`.

#[path = "../support/mod.rs"]
pub mod support;

mod mock;

use rustix::process::Signal;
use support::long::{self, Running, until};
use support::{BINARY, Ran, Sandbox};

const SLURM: [&str; 2] = ["--executor", "slurm"];
/// The jobs wait for [`release`], so that a test can act on them without racing them.
const HELD: [&str; 2] = ["--executor=slurm", "--slurm-args=--hold"];

/// A session whose every round goes to the cluster.
fn sandbox(session: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write("session.toml", session);
    sandbox.write("config/fitbook/config.toml", "[slurm]\nlocal_seconds = 0\npartition = \"main\"\ntime = \"10\"\n");
    sandbox
}

/// As `sandbox`, and makes sure that no test reaches a cluster other than its own.
fn on_cluster(session: &str) -> Sandbox {
    assert!(std::env::var_os("FITBOOK_TEST_CLUSTER").is_some(), "run this test under .ci/slurm");
    sandbox(session)
}

/// The ids of this sandbox's jobs that are in some states.
fn jobs(sandbox: &Sandbox, states: &str) -> Vec<String> {
    let arguments = ["--noheader", "--array", "--format=%i %Z", "--states", states];
    let listing = Ran::of(sandbox.program("squeue").args(arguments)).ok().stdout;
    let own = listing.lines().filter(|line| line.contains(sandbox.path("cache").to_str().unwrap()));
    own.map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn await_jobs(sandbox: &Sandbox, states: &str) -> Vec<String> {
    until(|| Some(jobs(sandbox, states)).filter(|jobs| !jobs.is_empty()))
}

/// Releases a run's jobs as they come, until it ends.
fn release(sandbox: &Sandbox, running: Running) -> Ran {
    let waiter = std::thread::spawn(|| running.wait());
    until(|| {
        for job in jobs(sandbox, "pending") {
            // This fails for a job that has left the queue meanwhile.
            Ran::of(sandbox.program("scontrol").args(["release", &job]));
        }
        waiter.is_finished().then_some(())
    });
    waiter.join().unwrap()
}

fn local_results(sandbox: &Sandbox) -> Vec<String> {
    sandbox.start(&["--no-cache"]).wait().ok().results()
}

#[test]
fn without_slurm_the_error_says_what_is_missing() {
    let sandbox = sandbox(&long::session(2));
    let mut command = sandbox.program(BINARY);
    command.env("PATH", sandbox.path("empty")).args(["run", "session.toml"]).args(SLURM);
    Ran::of(&mut command).exits(1).says("needs Slurm's commands on the PATH");
    sandbox.fitbook(&["run", "session.toml", "--executor=slurm", "--no-cache"]).exits(2).says("through the cache");
}

#[test]
#[ignore = "needs .ci/slurm"]
fn results_equal_the_local_ones_over_several_rounds_and_cells() {
    let session =
        long::session(1).replace("by = \"subject\"\n", "") + "[[cell]]\nid = \"profile\"\nkind = \"profile\"\n";
    let sandbox = on_cluster(&session);
    // Neither the path nor the override may pass through a shell.
    let name = "it's $(touch x) `y`.toml";
    sandbox.write(name, &session);
    let run = |flags: &[&str]| sandbox.fitbook(&[&["run", name, "--json", "--set", "seed=7"], flags].concat()).ok();
    let ran = run(&SLURM).says("fit: submitted").says("profile: submitted").says("of 3 jobs");
    assert_eq!(ran.results(), run(&["--no-cache"]).results());
    assert!(sandbox.files("**/x").is_empty() && sandbox.checkpoints().is_empty());
}

#[test]
#[ignore = "needs .ci/slurm"]
fn the_share_of_a_cancelled_job_is_resubmitted() {
    let sandbox = on_cluster(&long::session(30));
    let running = sandbox.start(&HELD);
    let victim = await_jobs(&sandbox, "pending").remove(0);
    Ran::of(sandbox.program("scancel").arg(victim)).ok();
    assert_eq!(release(&sandbox, running).ok().says("resubmitted 10 tasks").results(), local_results(&sandbox));
}

#[test]
#[ignore = "needs .ci/slurm"]
fn stopping_a_run_cancels_its_jobs() {
    let sandbox = on_cluster(&long::session(10));
    let running = sandbox.start(&["--executor", "slurm", "--slurm-args", "--hold --comment='two words'"]);
    assert_eq!(await_jobs(&sandbox, "pending").len(), 3);
    running.stop(Signal::TERM).says("stopped");
    until(|| jobs(&sandbox, "pending,running").is_empty().then_some(()));
}

#[test]
#[ignore = "needs .ci/slurm"]
fn a_killed_run_finds_its_jobs_again() {
    let sandbox = on_cluster(&long::session(10));
    let running = sandbox.start(&HELD);
    await_jobs(&sandbox, "pending");
    running.stop(Signal::KILL);
    let running = sandbox.start_logged(&HELD, "log");
    // The jobs stay held until the second run has seen them in the queue.
    until(|| sandbox.read("log").contains("waiting in Slurm's queue").then_some(()));
    let ran = release(&sandbox, running).ok();
    assert!(!sandbox.read("log").contains("submitted"), "{}", sandbox.read("log"));
    assert_eq!(ran.results(), local_results(&sandbox));
}

#[test]
#[ignore = "needs .ci/slurm"]
fn a_refused_submission_fails_the_cell_with_slurms_reason() {
    let sandbox = on_cluster(&long::session(2));
    let ran = sandbox.start(&["--executor=slurm", "--slurm-args=--partition=nowhere"]).wait().exits(1);
    assert!(ran.error("fit").contains("invalid partition"), "{}", ran.error("fit"));
}

#[test]
#[ignore = "needs .ci/slurm"]
fn jobs_refuse_data_that_changed_while_they_waited() {
    let session = long::session(2).replace(r#"text = "t\n0.5\n1\n2\n3\n5\n8\n""#, "path = \"times.csv\"");
    let sandbox = on_cluster(&session);
    let running = sandbox.write("times.csv", "t\n1\n2\n4\n").start(&HELD);
    await_jobs(&sandbox, "pending");
    sandbox.write("times.csv", "t\n1\n2\n5\n");
    release(&sandbox, running).exits(1).says("have changed since this job was submitted");
}
