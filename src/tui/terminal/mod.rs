//! The loop between a real terminal and the workbench.

mod colours;
mod painter;
mod programs;
mod screen;
mod sources;

use std::io::{self, IsTerminal, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

pub use colours::Colours;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::Event;
pub use painter::Painter;
use screen::Screen;
pub use sources::Message;
use sources::Sources;

use super::state::{Effect, Workbench};
use super::view::View;
use crate::work::{Diagnostic, Error, Result, printable};

const TICK: Duration = Duration::from_millis(500);
/// The least time between two frames that no key asked for.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Quit,
    Detach,
    /// The terminal has gone, or a signal asked us to go.
    Stopped,
}

pub fn run(mut workbench: Workbench, sender: Sender<Message>, inbox: Receiver<Message>) -> Result<()> {
    let unusable = |cause: io::Error| Error::new(format!("cannot use the terminal: {cause}"));
    let mut screen = Screen::take().map_err(unusable)?;
    let sources = Sources::start(sender).map_err(unusable)?;
    let ending = catch_unwind(AssertUnwindSafe(|| converse(&mut workbench, &mut screen, &sources, &inbox)));

    // The edits come first: restoring a dead terminal can fail or block.
    let kept = catch_unwind(AssertUnwindSafe(|| workbench.keep_edits()));
    workbench.stop();
    drop(screen);
    if let Some(panic) = sources.panic() {
        let edits = match kept {
            Ok(Ok(())) => "unsaved edits are kept, and offered at the next start",
            _ => "the last edits may be lost",
        };
        let fault = Diagnostic::new(format!("internal error: {panic}"));
        return Err(fault.hint("this is a bug in fitbook").hint(edits).into());
    }
    let ending = ending.ok().and_then(io::Result::ok).unwrap_or(Ending::Stopped);
    if ending != Ending::Stopped && workbench.is_exporting() {
        finish_exports(&mut workbench, &inbox);
    }
    // A cancelled run needs a moment to store its finished parts, and longer to withdraw cluster jobs.
    let patience = if workbench.runs.engine.slurm.is_some() || ending == Ending::Detach { 10 * TICK } else { TICK / 2 };
    let deadline = Instant::now() + patience;
    while workbench.is_busy()
        && let Ok(message) = inbox.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        if let Message::Update(update) = message {
            workbench.update(update);
        }
    }
    if ending == Ending::Detach {
        say(&programs::detach(&workbench)?);
    }
    kept.unwrap_or(Ok(()))
}

/// Writes a line, if the terminal is still there.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{}", printable(line));
}

/// Quitting does not give up an export, but Ctrl+C then does.
fn finish_exports(workbench: &mut Workbench, inbox: &Receiver<Message>) {
    say("Finishing the export…");
    while workbench.is_exporting() {
        match inbox.recv() {
            Ok(Message::Update(update)) => _ = workbench.update(update),
            Ok(Message::Stop) | Err(_) => return,
            Ok(_) => {}
        }
    }
    workbench.notice.iter().for_each(|notice| say(&notice.text));
}

fn converse(
    workbench: &mut Workbench,
    screen: &mut Screen,
    sources: &Sources,
    inbox: &Receiver<Message>,
) -> io::Result<Ending> {
    let mut view = View::default();
    measure(workbench)?;
    let (mut next_tick, mut next_progress) = (Instant::now(), Instant::now());
    let mut frame_due = Some(Instant::now());
    loop {
        let now = Instant::now();
        if now >= next_tick {
            // A hangup need not come with a signal, and then crossterm spins instead of failing.
            if !io::stdin().is_terminal() {
                return Ok(Ending::Stopped);
            }
            frame_due = frame_due.or(workbench.tick().then_some(now));
            next_tick = now + TICK;
        }
        if frame_due.take_if(|due| *due <= now).is_some() {
            screen.show(view.draw(workbench))?;
            next_progress = Instant::now() + PROGRESS_INTERVAL;
        }
        let wait = frame_due.unwrap_or(next_tick).min(next_tick).saturating_duration_since(Instant::now());
        let Ok(message) = inbox.recv_timeout(wait) else { continue };
        match message {
            Message::Stop => return Ok(Ending::Stopped),
            Message::Update(update) => {
                frame_due = frame_due.or(workbench.update(update).then_some(next_progress));
                continue;
            }
            Message::Resized => {
                screen.forget();
                measure(workbench)?;
            }
            Message::Suspend => suspend(workbench, screen)?,
            Message::Resumed => {
                screen.take_again()?;
                measure(workbench)?;
            }
            Message::Input(events) => {
                for event in events {
                    match event {
                        Event::Key(key) if !key.is_release() => workbench.press(key),
                        Event::Paste(text) => workbench.paste(&text),
                        _ => {}
                    }
                    if let Some(ending) = carry_out(workbench, screen, sources)? {
                        return Ok(ending);
                    }
                }
                sources.read_on();
            }
        }
        frame_due = Some(now);
    }
}

fn measure(workbench: &mut Workbench) -> io::Result<()> {
    let size = crossterm::terminal::window_size()?;
    // A terminal that was never given a size, as in a container, reports none.
    let is_unknown = (size.columns, size.rows) == (0, 0);
    let (columns, rows) = if is_unknown { (80, 24) } else { (size.columns, size.rows) };
    workbench.resize(columns, rows);
    Ok(())
}

fn suspend(workbench: &mut Workbench, screen: &mut Screen) -> io::Result<()> {
    if !sources::can_suspend() {
        workbench.warn("There is no shell to go back to.");
        return Ok(());
    }
    workbench.tick();
    screen.lend(sources::stop_job)?;
    measure(workbench)
}

fn carry_out(workbench: &mut Workbench, screen: &mut Screen, sources: &Sources) -> io::Result<Option<Ending>> {
    for effect in workbench.take_effects() {
        match effect {
            Effect::Quit => return Ok(Some(Ending::Quit)),
            Effect::Detach => return Ok(Some(Ending::Detach)),
            Effect::Suspend => suspend(workbench, screen)?,
            Effect::Copy(text) => crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?,
            Effect::Edit { text, suffix } => {
                workbench.tick();
                screen.lend(|| {
                    let edited = sources.ignoring_interrupts(|| programs::edit(workbench, &text, suffix));
                    // The text that was handed out may be an earlier edit that could not be read, and is nowhere else.
                    let text = edited.inspect_err(|error| workbench.warn(error.brief())).unwrap_or(text);
                    workbench.edited_outside(text);
                })?;
                measure(workbench)?;
            }
        }
    }
    Ok(None)
}
