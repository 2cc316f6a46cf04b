//! The real binary, through a pseudo-terminal.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::pty::{Terminal, fitbook};
use crate::support::Sandbox;
use crate::support::long::{self, until};
use crate::{ENZYME, RATES, enzyme};

const ESC: &str = "\x1b";

fn recovered(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files("state/fitbook/recovery/*.toml").into_iter().flat_map(std::fs::read_to_string).collect()
}

/// Leaves a comment typed into the model's editor.
fn type_a_comment(terminal: &mut Terminal) -> &mut Terminal {
    terminal.awaits("2 done").send("j\r # half typed").awaits("# half typed")
}

#[track_caller]
fn assert_comment_is_offered(sandbox: &Sandbox) {
    assert_eq!(sandbox.read("session.toml"), ENZYME);
    let mut terminal = Terminal::open(sandbox, "session.toml");
    terminal.awaits("never saved").send("r").awaits("# half typed").send("sq");
    assert_eq!(terminal.ends(), 0);
    assert_eq!(sandbox.read("session.toml"), ENZYME.replace("conc), sigma)", "conc), sigma) # half typed"));
    assert!(recovered(sandbox).is_empty());
}

#[test]
fn a_formula_and_three_keys_give_the_intervals_of_a_replay() {
    let sandbox = Sandbox::default();
    let mut terminal = Terminal::open(sandbox.write("rates.csv", RATES), "rates.csv");
    terminal.awaits("1 done").send("f").send("rate ~ Vm * conc / (K + conc)").send("\r").send("p");
    let screen = terminal.awaits("4 done").screen();
    assert_eq!(terminal.send("sq").ends(), 0);

    let replay = sandbox.fitbook(&["run", "rates.toml", "--json", "--no-cache"]).ok();
    let numbers: Vec<f64> = screen.split([' ', ',', '[', ']', '(', ')']).filter_map(|word| word.parse().ok()).collect();
    for (name, truth) in [("Vm", 200.0), ("K", 0.1)] {
        let ends = ["lower", "upper"].map(|end| replay.number(&format!("profile.profiles.{name}.intervals.0.{end}")));
        assert!(ends[0] < truth && truth < ends[1], "{name}: {ends:?}");
        for end in ends {
            assert!(numbers.iter().any(|shown| (shown / end - 1.0).abs() < 5e-3), "no {end} on:\n{screen}");
        }
    }
}

#[test]
fn an_edit_makes_the_fit_stale_until_it_is_run_again() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    terminal.awaits("2 done").send("R").awaits("3 done");
    // Esc and the next key arrive together, as they do on a slow link.
    terminal.send("j\r\rhalf = Vm / 2\x1bj").awaits("Stale: model changed").send("r").awaits("3 done");
    terminal.send("u").awaits("3 done").send("q");
    assert_eq!(terminal.ends(), 0);
    assert!(!terminal.emulator.screen().alternate_screen() && !terminal.emulator.screen().hide_cursor());
}

#[test]
fn cancel_stops_a_long_solve() {
    let model = "param w = 40 in [39, 41]\nx' = v\nv' = -w^2 * x\nx(0) = 1\ny ~ normal(x, 1)";
    let session = format!(
        "[[cell]]\nid = 'data'\nkind = 'data'\ntext = \"t,y\\n1,1\\n500,0\\n1000,1\"\n\
         [[cell]]\nid = 'model'\nkind = 'model'\ntext = \"\"\"{model}\"\"\"\n[[cell]]\nid = 'fit'\nkind = 'fit'\nstarts = 5000\n"
    );
    let sandbox = Sandbox::default();
    let mut terminal = Terminal::open(sandbox.write("session.toml", session), "session.toml");
    let idle = terminal.awaits("2 done").processor_time();
    terminal.send("Gr").awaits("▶ running");
    until(|| (terminal.processor_time() > idle + 30).then_some(()));
    terminal.send("x").awaits("Cancelled").awaits("○ new");
    let mut last = 0;
    until(|| {
        std::thread::sleep(Duration::from_millis(300));
        (std::mem::replace(&mut last, terminal.processor_time()) == last).then_some(())
    });
    assert_eq!(terminal.send("q").ends(), 0);
}

#[test]
fn after_a_hangup_the_process_is_gone_and_its_edits_are_offered() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    type_a_comment(&mut terminal);
    terminal.hang_up().ends();
    assert_comment_is_offered(&sandbox);
}

#[test]
fn a_hangup_without_a_signal_ends_it_too() {
    let sandbox = enzyme();
    let mut command = fitbook(&sandbox, &["session.toml"]);
    command.set_controlling_tty(false);
    type_a_comment(&mut Terminal::running(command, 80, 24)).hang_up().ends();
    assert_comment_is_offered(&sandbox);
}

#[test]
fn edits_survive_sigkill() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    type_a_comment(&mut terminal);
    until(|| recovered(&sandbox).into_iter().find(|kept| kept.contains("# half typed")));
    terminal.signal(Signal::KILL).ends();
    assert_comment_is_offered(&sandbox);
}

#[test]
fn sigterm_restores_the_terminal_and_keeps_the_edits() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    type_a_comment(&mut terminal).signal(Signal::TERM).ends();
    let screen = terminal.emulator.screen();
    assert!(!screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor());
    assert_comment_is_offered(&sandbox);
}

/// The background run that a workbench has left, which is stopped with the test.
struct Detached(Pid);

impl Detached {
    fn from(mut terminal: Terminal) -> Detached {
        assert_eq!(terminal.send(":detach\r").ends(), 0);
        let screen = terminal.screen();
        let number = screen.split("kill ").nth(1).and_then(|rest| rest.split_whitespace().next());
        Detached(Pid::from_raw(number.unwrap_or_else(|| panic!("{screen}")).parse().unwrap()).unwrap())
    }
}

impl Drop for Detached {
    fn drop(&mut self) {
        let is_ours =
            std::fs::read(format!("/proc/{}/cmdline", self.0)).is_ok_and(|line| line.ends_with(b"session.toml\0"));
        if is_ours {
            kill_process(self.0, Signal::KILL).ok();
        }
    }
}

#[test]
fn a_detached_run_outlives_its_terminal_and_shows_its_progress() {
    let sandbox = Sandbox::default();
    let mut terminal = Terminal::open(sandbox.write("session.toml", long::session(5000)), "session.toml");
    terminal.awaits("2 done").send("Gr").awaits("▶ running");
    let _run = Detached::from(terminal);
    let mut reopened = Terminal::open(&sandbox, "session.toml");
    reopened.awaits("2 done").send("G").awaits("of 5000 groups  ▶ running elsewhere");
    reopened.send("r").awaits("Another process is at work");
}

#[test]
fn a_detached_run_takes_the_edits_and_its_results_appear() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    type_a_comment(&mut terminal).send(ESC).awaits("f fit");
    let _run = Detached::from(terminal);
    Terminal::open(&sandbox, "session.toml")
        .awaits("3 done")
        .send("j")
        .awaits("# half typed")
        .send("G")
        .awaits("cached");
}

#[test]
fn a_session_that_a_replay_would_refuse_is_not_detached() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(sandbox.write("session.toml", format!("{ENZYME}strats = 3\n")), "session.toml");
    assert_eq!(terminal.awaits("2 done").send(":detach\r").awaits("Mend or delete fit first").send("q").ends(), 0);
    assert!(sandbox.files("state/fitbook/detached/*").is_empty());
}

#[test]
fn quitting_waits_for_an_export() {
    let sandbox = enzyme();
    let session =
        "[[cell]]\nid = 'rates'\nkind = 'data'\npath = 'rates.csv'\ncross = { k = { from = 1, to = 2, n = 8000 } }";
    let mut terminal = Terminal::open(sandbox.write("session.toml", session), "session.toml");
    assert_eq!(terminal.awaits("1 done").send("o\rq").ends(), 0);
    assert_eq!(sandbox.read("session-results/rates.csv").lines().count(), 12 * 8000 + 1);
}

#[test]
fn without_colour_a_band_is_not_a_block() {
    let sandbox = enzyme();
    for (no_colour, has_blocks) in [("", true), ("1", false)] {
        let mut command = fitbook(&sandbox, &["session.toml", "--no-cache"]);
        command.env("NO_COLOR", no_colour);
        let mut terminal = Terminal::running(command, 80, 24);
        let screen = terminal.awaits("2 done").send("Gn").awaits("4 done").awaits("95% pointwise").screen();
        assert_eq!(screen.contains('█'), has_blocks, "{screen}");
        assert_eq!(terminal.send("qQ").ends(), 0);
    }
}

#[test]
fn any_size_will_do() {
    let sandbox = enzyme();
    let mut terminal = Terminal::open(&sandbox, "session.toml");
    let before = terminal.awaits("2 done").screen();
    for (columns, rows) in [(40, 10), (7, 3), (1, 1), (0, 5), (5, 0), (0, 0), (300, 100)] {
        terminal.resize(columns, rows).send("zz?jqj\rx\x7f\x1bk");
        std::thread::sleep(Duration::from_millis(50));
    }
    terminal.resize(80, 24);
    until(|| (terminal.screen() == before).then_some(()));
    assert_eq!(terminal.send("q").ends(), 0);
}

#[test]
fn a_paste_of_a_megabyte_is_text_and_one_step_of_undo() {
    let sandbox = Sandbox::default();
    let mut terminal =
        Terminal::open(sandbox.write("session.toml", "[[cell]]\nid = 'n'\nkind = 'note'\n"), "session.toml");
    let pasted = "dd q \"\"\" \\ and so on, for a line of fifty bytes. \r".repeat(20_000) + "the end";
    let paste = format!("\x1b[200~{pasted}\x1b[201~");
    terminal.awaits("1 done").send(&paste).awaits("Nothing was pasted");
    terminal.send("\rbefore ").send(&paste).awaits("20001 the end").send("\x1a").awaits("1 before\n");
    assert_eq!(terminal.send("\x12\x13q").ends(), 0);
    let saved: toml::Table = sandbox.read("session.toml").parse().unwrap();
    assert!(pasted.len() > 1_000_000);
    assert!(saved["cell"][0]["text"].as_str() == Some(&format!("before {}\n", pasted.replace('\r', "\n"))));
}

#[test]
fn escape_codes_in_names_and_notes_are_shown_as_text() {
    let sandbox = Sandbox::default();
    sandbox.write("odd.csv", "x,\"\x1b]0;owned\x07y\x1b[41m\"\n1,2\n2,3\n3,5\n");
    let note = "[[cell]]\nid = 'n'\nkind = 'note'\ntext = \"a \\u001b]0;owned\\u0007 \\u009b41m note\"\n";
    sandbox.write(
        "session.toml",
        format!("title = \"\\u001b[41m\"\n[[cell]]\nid = 'd'\nkind = 'data'\npath = 'odd.csv'\n{note}"),
    );
    let mut terminal = Terminal::running(fitbook(&sandbox, &["session.toml"]), 160, 50);
    terminal.awaits("2 done").awaits(r"]0;owned\u{7}y\u{1b}[41m").awaits(r"a \u{1b}]0;owned");
    // Plots show U+FFFD for a control character, which the emulator drops, so the rows with one are not read.
    terminal.send("z").awaits("Esc back").send("\t").awaits("y copy").send("zf\t\t").awaits("> `");
    terminal.send("\x03j\r").awaits(r"1 a \u{1b}");
    let received = String::from_utf8_lossy(&terminal.received);
    assert!(["\x1b]", "\x07", "\x1b[41m", "\u{9b}"].iter().all(|code| !received.contains(code)));
}

#[test]
fn two_workbenches_on_one_file_lose_nothing() {
    let sandbox = enzyme();
    let mut first = Terminal::open(&sandbox, "session.toml");
    type_a_comment(&mut first).send(ESC).awaits("f fit");
    until(|| recovered(&sandbox).pop());

    // The first one's edits are its own while it lives.
    let mut second = Terminal::open(&sandbox, "session.toml");
    assert!(!second.awaits("2 done").screen().contains("never saved"));
    second.send("Ganote\rfrom the second\x13").awaits("Saved");

    first.awaits("was changed outside").send("s").awaits("Save mine under another name");
    assert!(sandbox.read("session.toml").contains("from the second"));
    first.send("a\x15mine\r").awaits("Saved mine.toml");
    assert!(
        sandbox.read("mine.toml").contains("# half typed") && !sandbox.read("session.toml").contains("# half typed")
    );

    // One without edits of its own follows the other.
    let mut third = Terminal::open(&sandbox, "session.toml");
    third.awaits("3 done");
    second.send("\r, again\x13");
    third.awaits("has been read again").send("G").awaits("from the second, again");
}

#[test]
fn the_editor_gets_the_terminal_and_its_text_is_taken() {
    let sandbox = enzyme();
    sandbox.write("my editor", "echo 'a line, please'; read -r line; echo \"$line\" >> \"$1\"\n");
    let mut command = fitbook(&sandbox, &["session.toml"]);
    command.env("EDITOR", "sh 'my editor'");
    let mut terminal = Terminal::running(command, 80, 24);
    terminal.awaits("2 done").send("je").awaits("a line, please").send("half = Vm / 2\n").awaits("┃ half = Vm / 2");
    assert_eq!(terminal.send("sq").ends(), 0);
    assert_eq!(sandbox.read("session.toml"), ENZYME.replace("conc), sigma)\n", "conc), sigma)\nhalf = Vm / 2\n"));
}

/// Opens an editor that kills the workbench, once it has run `script` on its file.
fn kill_from_the_editor(sandbox: &Sandbox, keys: &str, script: &str) {
    let mut command = fitbook(sandbox, &["session.toml"]);
    command.env("EDITOR", format!("{script}; kill -KILL $PPID; :"));
    Terminal::running(command, 80, 24).awaits("2 done").send(keys).ends();
}

#[test]
fn what_the_editor_has_saved_survives_sigkill() {
    let sandbox = enzyme();
    kill_from_the_editor(&sandbox, "je", r#"sed -i 's/sigma)$/& # half typed/' "$1""#);
    assert_comment_is_offered(&sandbox);
    assert!(sandbox.files("state/fitbook/editing/*").is_empty());

    let sandbox = enzyme();
    kill_from_the_editor(&sandbox, "Ge", r#"echo 'starts = [' >> "$1""#);
    assert_eq!(Terminal::open(&sandbox, "session.toml").awaits("never saved").send("rsq").ends(), 0);
    assert!(sandbox.read("session.toml").contains("\n# starts = [\n"));
}

#[test]
fn an_editor_that_has_saved_nothing_leaves_nothing_to_offer() {
    let sandbox = enzyme();
    kill_from_the_editor(&sandbox, "je", ":");
    sandbox.write("session.toml", format!("{ENZYME}starts = 2\n"));
    assert!(!Terminal::open(&sandbox, "session.toml").awaits("2 done").screen().contains("never saved"));
}

#[test]
fn an_edit_that_cannot_be_read_outlasts_an_editor_that_fails() {
    let sandbox = enzyme();
    let mut command = fitbook(&sandbox, &["session.toml"]);
    command.env("EDITOR", r#"grep -q starts "$1" && exit 1; echo 'starts = [' >>"#);
    let mut terminal = Terminal::running(command, 80, 24);
    terminal.awaits("2 done").send("Ge").awaits("Edit it again").send("e").awaits("ended with").hang_up().ends();
    assert!(recovered(&sandbox).concat().contains("# starts = ["));
}

#[test]
fn idle_means_no_bytes_and_copy_goes_through_the_terminal() {
    let sandbox = Sandbox::default();
    let mut terminal = Terminal::open(sandbox.write("a.csv", "x,y\n1,2\n"), "a.csv");
    terminal.awaits("1 done").send("y").awaits("Sent 1 row");
    assert!(String::from_utf8_lossy(&terminal.received).contains("\x1b]52;c;eCx5CjEsMgo="));
    std::thread::sleep(Duration::from_millis(300));
    terminal.receive();
    std::thread::sleep(Duration::from_millis(1200));
    assert_eq!(terminal.receive(), 0);
}

#[test]
fn colours_follow_the_terminal() {
    let sandbox = enzyme();
    sandbox.write("config/fitbook/config.toml", "[workbench]\ntheme = 'dark'\n");
    let accent = |variables: &[(&str, &str)]| {
        let mut command = fitbook(&sandbox, &["session.toml"]);
        variables.iter().for_each(|(name, value)| command.env(name, value));
        Terminal::running(command, 80, 24).awaits("2 done").emulator.screen().cell(0, 1).unwrap().fgcolor()
    };
    assert_eq!(accent(&[("COLORTERM", "truecolor")]), vt100::Color::Rgb(0x6c, 0xb6, 0xff));
    assert_eq!(accent(&[]), vt100::Color::Idx(75));
    assert_eq!(accent(&[("TERM", "vt220")]), vt100::Color::Idx(6));
    assert_eq!(accent(&[("COLORTERM", "truecolor"), ("NO_COLOR", "1")]), vt100::Color::Default);
}

#[test]
fn what_cannot_be_opened_is_refused_before_the_screen_is_taken() {
    let sandbox = enzyme();
    sandbox.fitbook(&["session.toml"]).exits(2).says("needs a terminal");
    sandbox.write("broken.toml", "[[cell]\n");
    for (file, why) in [("absent.csv", "absent.csv"), ("broken.toml", "not valid TOML"), (".", "is a folder")] {
        let mut terminal = Terminal::open(&sandbox, file);
        assert_eq!(terminal.ends(), 2);
        assert!(terminal.screen().contains(why) && !terminal.received.windows(5).any(|code| code == b"?1049"));
    }
}
