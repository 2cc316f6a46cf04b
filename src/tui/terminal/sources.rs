//! Keys, signals and panics, each brought to the loop as a message. No thread here is ever joined, since one
//! that reads a dead terminal does not return.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossterm::event::{self, Event};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::notebook::is_cell_thread;
use crate::tui::state::Update;

/// Keys that arrive together share a frame, up to this many.
const MOST_AT_ONCE: usize = 4096;

pub enum Message {
    /// No more is read until [`Sources::read_on`], so that another program can have the terminal meanwhile.
    Input(Vec<Event>),
    Update(Update),
    /// From the signal itself: crossterm loses a resize that arrives together with a key.
    Resized,
    Stop,
}

pub struct Sources {
    go_ahead: Sender<()>,
    is_lent: Arc<AtomicBool>,
    panic: Arc<OnceLock<String>>,
}

impl Sources {
    pub fn start(sender: Sender<Message>) -> io::Result<Sources> {
        let (go_ahead, may_read) = mpsc::channel();
        let sources = Sources { go_ahead, is_lent: Arc::default(), panic: Arc::default() };

        let (panic, alarm) = (sources.panic.clone(), sender.clone());
        std::panic::set_hook(Box::new(move |report| {
            if !is_cell_thread() {
                panic.get_or_init(|| report.to_string());
                let _ = alarm.send(Message::Stop);
            }
        }));

        let mut signals = Signals::new([SIGHUP, SIGTERM, SIGINT, SIGQUIT, SIGWINCH])?;
        let (is_lent, alarm) = (sources.is_lent.clone(), sender.clone());
        std::thread::spawn(move || {
            let is_for_us = |&signal: &i32| matches!(signal, SIGHUP | SIGTERM) || !is_lent.load(Ordering::Relaxed);
            let message = |signal| if signal == SIGWINCH { Message::Resized } else { Message::Stop };
            signals.forever().filter(is_for_us).map(message).all(|message| alarm.send(message).is_ok())
        });

        std::thread::spawn(move || {
            forward_input(&sender, &may_read);
            sender.send(Message::Stop).is_ok()
        });
        Ok(sources)
    }

    pub fn read_on(&self) {
        let _ = self.go_ahead.send(());
    }

    /// While another program has the terminal, Ctrl+C is meant for it.
    pub fn ignoring_interrupts<T>(&self, program: impl FnOnce() -> T) -> T {
        self.is_lent.store(true, Ordering::Relaxed);
        let outcome = program();
        self.is_lent.store(false, Ordering::Relaxed);
        outcome
    }

    /// The first panic outside a cell, in any thread.
    pub fn panic(&self) -> Option<&String> {
        self.panic.get()
    }
}

fn forward_input(sender: &Sender<Message>, may_read: &Receiver<()>) -> Option<()> {
    loop {
        let mut events = vec![event::read().ok()?];
        while events.len() < MOST_AT_ONCE && event::poll(Duration::ZERO).ok()? {
            events.push(event::read().ok()?);
        }
        // crossterm also forgets a key that arrives with a resize. Setting the terminal as it is announces the key again.
        if events.iter().any(Event::is_resize) {
            let _ = tcgetattr(io::stdin()).and_then(|modes| tcsetattr(io::stdin(), OptionalActions::Now, &modes));
        }
        sender.send(Message::Input(events)).ok()?;
        may_read.recv().ok()?;
    }
}
