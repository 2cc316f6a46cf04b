//! The other programs that the workbench starts: the user's editor, and a background run.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::tui::state::Workbench;
use crate::work::{Diagnostic, Error, Result};

/// Returns the edited text. As with git, the variable is a shell command, so it may hold arguments.
pub fn edit(workbench: &mut Workbench, text: &str, suffix: &str) -> Result<String> {
    let set = |name| std::env::var(name).ok().filter(|command| !command.is_empty());
    let editor = set("VISUAL").or_else(|| set("EDITOR")).unwrap_or_else(|| "vi".to_owned());
    let failed = |cause: io::Error| Error::new(format!("cannot run the editor `{editor}`: {cause}"));
    let mut file = workbench.store.new_file("editing", suffix).map_err(failed)?;
    file.write_all(text.as_bytes()).map_err(failed)?;
    if let Err(error) = workbench.keep_editor_file(file.path()) {
        workbench.warn(error.brief());
    }
    let mut shell = Command::new("sh");
    let status = shell.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(file.path()).status().map_err(failed)?;
    let edited = String::from_utf8_lossy(&std::fs::read(file.path()).map_err(failed)?).into_owned();
    // What an editor has written counts however it ended: a hangup must not lose it, and undo takes it back.
    if status.success() || edited != text {
        return Ok(edited);
    }
    let fault = Diagnostic::new(format!("the editor `{editor}` ended with {status}"));
    Err(fault.hint("set EDITOR to choose another").into())
}

/// Starts `fitbook run` in a process group of its own, which a logout does not reach. Returns what to tell the user.
pub fn detach(workbench: &Workbench) -> Result<String> {
    let (engine, session) = (&workbench.runs.engine, workbench.session().path());
    let start = || -> io::Result<_> {
        let (log, log_path) = workbench.store.new_file("detached", ".log")?.keep()?;
        let mut run = Command::new(std::env::current_exe()?);
        run.arg("run").arg(format!("--jobs={}", engine.jobs));
        run.args(engine.cache.iter().flat_map(|cache| ["--cache".as_ref(), cache.folder.as_os_str()]));
        run.arg(if engine.slurm.is_some() { "--executor=slurm" } else { "--executor=local" });
        let quoted = |word: &String| format!("--slurm-args='{}'", word.replace('\'', r#"'"'"'"#));
        run.args(engine.slurm.iter().flat_map(|slurm| &slurm.args).map(quoted));
        run.arg("--").arg(session).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok((run.process_group(0).spawn()?.id(), log_path))
    };
    let (process, log) = start().map_err(|cause| Error::cannot("start a background run of", session, cause))?;
    Ok(format!(
        "The remaining cells are running as process {process}, and you can log out.\n  to look:  fitbook {}\n  to stop:  kill {process}\n  its log:  {}",
        session.display(),
        log.display()
    ))
}
