//! Slurm's commands. Everything goes to them as arguments, and nothing through a shell.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::Slurm;
use crate::work::{Cancel, Diagnostic, Error, Result};

/// The whole job script: it runs its arguments.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
/// The states from which a job does not run again. `REQUEUE_HOLD` and `SPECIAL_EXIT` wait for an administrator.
const ENDED: [&str; 12] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REQUEUE_HOLD",
    "REVOKED",
    "SPECIAL_EXIT",
    "TIMEOUT",
];

/// The user's jobs that have one name.
pub struct Client<'a> {
    pub name: String,
    pub cancel: &'a Cancel,
}

pub enum Queue {
    /// With the state in which the last job ended, if Slurm still knows one that failed.
    Empty(Option<String>),
    /// With Slurm's reason.
    Waiting(String),
    Running,
}

impl Client<'_> {
    /// The most jobs that one array may have.
    pub fn largest_array(&self) -> Result<usize> {
        let config = self.call(command("scontrol").args(["show", "config"]))?;
        let limit = |name: &str| {
            let value = config.split_once(name)?.1.trim_start_matches([' ', '=']);
            value.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        match ["MaxArraySize", "max_array_tasks"].into_iter().filter_map(limit).min() {
            Some(0) => Err(Error::new("this cluster does not take job arrays: its MaxArraySize is 0")),
            limit => Ok(limit.unwrap_or(usize::MAX)),
        }
    }

    /// Returns the array's job id. Each job runs `program` in `folder`, and logs to `ID_INDEX.log` there.
    pub fn submit(&self, settings: &Slurm, jobs: usize, folder: &Path, program: &[OsString]) -> Result<String> {
        let script =
            tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(SCRIPT.as_bytes()).map(|()| file));
        let script = script.map_err(|cause| Error::cannot("write a job script in", &std::env::temp_dir(), cause))?;
        let mut sbatch = command("sbatch");
        // Later options win, so the user's cannot displace those that the rest depends on.
        sbatch.args(["--ntasks=1", "--output=%A_%a.log"]).args(settings.options());
        sbatch.args(["--parsable", &format!("--job-name={}", self.name), &format!("--array=0-{}", jobs - 1)]);
        let answer = self.call(sbatch.arg("--chdir").arg(folder).arg(script.path()).args(program))?;
        Ok(answer.trim().split(';').next().unwrap_or_default().to_owned())
    }

    pub fn queue(&self) -> Result<Queue> {
        let mut squeue = command("squeue");
        squeue.args(["--noheader", "--all", "--states=all", "--format=%T %r"]).args(self.selection());
        let listing = self.call(&mut squeue)?;
        let jobs = listing.lines().map(|line| line.trim().split_once(' ').unwrap_or((line.trim(), "")));
        let (ended, live): (Vec<_>, Vec<_>) =
            jobs.partition(|(state, reason)| ENDED.contains(state) || reason.contains("requeued held"));
        Ok(match live.first() {
            None => Queue::Empty(ended.iter().map(|job| job.0).find(|state| *state != "COMPLETED").map(str::to_owned)),
            Some((_, reason)) if live.iter().all(|job| job.0 == "PENDING") => Queue::Waiting((*reason).to_owned()),
            Some(_) => Queue::Running,
        })
    }

    /// `scancel` has its own process group, so it sees the matter through even if this process is ended meanwhile.
    pub fn cancel_jobs(&self) {
        let mut scancel = command("scancel");
        scancel.args(self.selection()).process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).status().ok();
    }

    fn selection(&self) -> [String; 2] {
        [format!("--name={}", self.name), format!("--user={}", rustix::process::getuid().as_raw())]
    }

    /// A command's standard output. These commands can retry for minutes, so a cancel ends them.
    fn call(&self, command: &mut Command) -> Result<String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut attempt = || -> io::Result<_> {
            let mut streams = [tempfile::tempfile()?, tempfile::tempfile()?];
            let mut child = command.stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?).spawn()?;
            while child.try_wait()?.is_none() && !self.cancel.is_requested() {
                std::thread::sleep(Duration::from_millis(5));
            }
            child.kill()?;
            let (succeeded, mut bytes) = (child.wait()?.success(), Vec::new());
            let stream = &mut streams[usize::from(!succeeded)];
            stream.rewind().and_then(|()| stream.read_to_end(&mut bytes))?;
            Ok((succeeded, String::from_utf8_lossy(&bytes).into_owned()))
        };
        let outcome = attempt();
        self.cancel.check()?;
        match outcome {
            Ok((true, output)) => Ok(output),
            Ok((false, complaint)) => Err(Error::new(format!("{program} failed: {}", complaint.trim()))),
            Err(cause) => {
                let fault = Diagnostic::new(Error::cannot("run", program.as_ref(), cause).brief());
                Err(fault.hint("this needs Slurm's commands on the PATH; --executor local runs here").into())
            }
        }
    }
}

/// Without the variables by which users filter what `squeue` and `scancel` see.
fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["SQUEUE_", "SCANCEL_"].iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command.stdin(Stdio::null());
    command
}
