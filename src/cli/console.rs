//! The two output streams: results on standard output, progress and warnings on standard error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::work::{Error, Progress, Result, printable};

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
pub fn emit(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::cannot("write", "the output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

pub fn print(line: &str) -> Result<()> {
    emit(|out| writeln!(out, "{}", printable(line)))
}

/// Writes to standard error, if that is still there.
pub fn say(line: &str) {
    io::stderr().write_all(format!("{}\n", printable(line)).as_bytes()).ok();
}

/// Shows how far one cell is: a bar on a terminal, an occasional line elsewhere.
pub struct Meter {
    id: String,
    bar: Option<ProgressBar>,
    began: Instant,
    next_line: Duration,
}

impl Meter {
    pub fn new(id: &str) -> Meter {
        Meter { id: id.to_owned(), bar: None, began: Instant::now(), next_line: Duration::from_secs(1) }
    }

    pub fn show(&mut self, progress: &Progress) {
        let elapsed = self.began.elapsed();
        if io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{prefix} {bar:24} {msg}  {elapsed}");
                let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("▰▱");
                let bar = ProgressBar::new(1).with_style(style).with_prefix(self.id.clone()).with_elapsed(elapsed);
                bar.enable_steady_tick(Duration::from_secs(1));
                bar
            });
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
            bar.set_message(progress.to_string());
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + elapsed.clamp(Duration::from_secs(2), Duration::from_secs(60));
            say(&format!("{}: {progress}", self.id));
        }
    }

    pub fn say(&self, line: &str) {
        self.bar.as_ref().map_or_else(|| say(line), |bar| bar.suspend(|| say(line)));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
