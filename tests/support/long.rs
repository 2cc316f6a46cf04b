//! A session that runs long enough to be interrupted, and the means to interrupt it.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::{BINARY, Ran, Sandbox};

/// One fit of an ODE for each of many subjects, with random starts.
pub fn session(subjects: usize) -> String {
    format!(
        r#"
[[cell]]
id = "data"
kind = "data"
text = "t\n0.5\n1\n2\n3\n5\n8\n"
cross = {{ subject = {{ from = 1, to = {subjects}, n = {subjects} }} }}
derive = {{ y = "10 / (1 + 9 * exp(-t)) + 0.2 * randn()" }}

[[cell]]
id = "model"
kind = "model"
text = """
param r = 0.5 log
param K = 5 log
x' = r * x * (1 - x / K)
x(0) = 1
y ~ normal(x, 0.2)
"""

[[cell]]
id = "fit"
kind = "fit"
by = "subject"
starts = 20
"#
    )
}

/// Waits until something is so. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process that is killed if a test fails before it ends.
pub struct Running(Option<Child>);

impl Running {
    pub fn wait(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    pub fn stop(self, signal: Signal) -> Ran {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
        self.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

impl Sandbox {
    /// Starts `session.toml` with `--json`.
    pub fn start(&self, flags: &[&str]) -> Running {
        let mut command = self.program(BINARY);
        command.args(["run", "session.toml", "--json"]).args(flags).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running(Some(command.spawn().unwrap()))
    }

    /// Starts `session.toml` with its output thrown away, so that no full pipe holds it up.
    pub fn start_unheard(&self, flags: &[&str]) -> Running {
        let mut command = self.program(BINARY);
        command.args(["run", "session.toml"]).args(flags).stdout(Stdio::null()).stderr(Stdio::null());
        Running(Some(command.spawn().unwrap()))
    }

    /// As `start`, with standard error in a file that a test can read meanwhile.
    pub fn start_logged(&self, flags: &[&str], log: &str) -> Running {
        let (mut command, log) = (self.program(BINARY), std::fs::File::create(self.path(log)).unwrap());
        command.args(["run", "session.toml", "--json"]).args(flags).stdout(Stdio::piped()).stderr(log);
        Running(Some(command.spawn().unwrap()))
    }

    /// The paths that match a pattern, sorted.
    pub fn files(&self, pattern: &str) -> Vec<PathBuf> {
        let folder = glob::Pattern::escape(self.path("").to_str().unwrap());
        glob::glob(&format!("{folder}{pattern}")).unwrap().flatten().collect()
    }

    pub fn checkpoints(&self) -> Vec<PathBuf> {
        self.files("cache/fitbook-unfinished/*/chunk-*")
    }
}
