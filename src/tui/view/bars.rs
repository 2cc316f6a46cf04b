//! The header, the hints and the help.

use itertools::{Itertools, chain};
use ratatui::style::Style;
use ratatui::text::Line;

use super::Look;
use super::text::{Lines, Styled, beside, message, plain, styled};
use crate::cells::Role;
use crate::tui::commands::{Command, Row, Scope};
use crate::tui::state::{Mode, Page, Purpose, Status, Workbench, is_flat};

fn is_start(workbench: &Workbench) -> bool {
    matches!(&workbench.mode, Mode::Menu(menu) if matches!(menu.purpose, Purpose::Start))
}

pub fn header(workbench: &Workbench, look: &Look) -> Line<'static> {
    let (theme, document, runs) = (look.theme, &workbench.document, &workbench.runs);
    let mut left = styled(" fitbook", theme.accent.bold());
    if is_start(workbench) {
        return left.and(concat!(" ", env!("CARGO_PKG_VERSION")), theme.faint).line();
    }
    left = left.and("  ", Style::new()).and(&document.name(), Style::new().bold());
    left = left.and(if document.is_edited() { " ●" } else { "" }, theme.warning);
    left = left.and(if document.is_in_conflict() { "  changed outside" } else { "" }, theme.bad);
    left = left.and("  ", Style::new()).and(workbench.session().title(), theme.faint);

    let word = |cell| if workbench.faults_of(cell).is_empty() { runs.status(cell).word() } else { "with errors" };
    let states = (0..workbench.session().cells().len()).counts_by(word);
    let order = [
        ("done", theme.faint),
        ("new", theme.faint),
        ("stale", theme.warning),
        ("queued", theme.accent),
        ("running", theme.accent),
        ("with errors", theme.bad),
        ("failed", theme.bad),
    ];
    let counted = |(word, style): (&str, Style)| Some(styled(&format!("{} {word}", states.get(word)?), style));
    let counts = order.into_iter().filter_map(counted);
    let facts = counts.chain(runs.engine.slurm.as_ref().map(|_| styled("on slurm", theme.accent)));
    let right = facts.reduce(|all, fact| all.and(" · ", theme.faint).then(fact)).unwrap_or_default();
    let right = if runs.is_reading() { styled("reading files…", theme.accent) } else { right };
    left.spread(plain(" "), plain(" ").then(right).clipped(look.width * 2 / 3), look.width.saturating_sub(1)).line()
}

/// The commands that matter most now, first. The last is always shown.
fn likely(workbench: &Workbench) -> Vec<Command> {
    use Command::*;
    match &workbench.mode {
        Mode::Cells => {
            let overview = if workbench.has_room_for_pane() { Outline } else { FoldAll };
            [likely_for_cell(workbench), vec![Add, Save, Quit, overview, Fold, Search, Palette, Help]].concat()
        }
        Mode::Text(editor) if editor.is_model => vec![Leave, Complete, Declare, Undo, Save],
        Mode::Text(_) => vec![Leave, Undo, Save],
        Mode::Form(_) => vec![Accept, Down, Up, Complete, Leave],
        Mode::Tune(_) => vec![Accept, Right, Left, FarRight, FarLeft, Down, Reset, Leave],
        Mode::Zoom(zoom) => match zoom.shown() {
            Some(Page::Figure(index, _)) => {
                let panel = (zoom.output.figures[*index].panels.len() > 1).then_some(NextPanel);
                let others = [NextPoint, Exclude, Closer, Wider, LogX, LogY, Keep, FarRight, Reset, Help];
                chain!([Leave, NextPage], panel, others).collect()
            }
            Some(Page::Table(sheet)) => {
                let search = (!sheet.sought.is_empty()).then_some(NextMatch);
                let reset = (sheet.arrangement != Default::default()).then_some(Reset);
                let others = [SortUp, Search, Filter, Summarise, Exclude, Copy, Help];
                chain!([Leave, NextPage], search, reset, others).collect()
            }
            None => vec![Leave],
        },
        Mode::Menu(menu) if matches!(menu.purpose, Purpose::Seek | Purpose::Reason(_)) => vec![Accept, Leave],
        Mode::Menu(menu) if menu.is_prompt() => vec![Accept, Complete, Leave],
        Mode::Menu(menu) => match menu.purpose {
            Purpose::Start | Purpose::Model(_) => vec![Accept, Down, Complete, Leave],
            Purpose::Unreadable(_) => vec![Accept, Down],
            _ if menu.items.is_empty() => vec![Leave],
            _ => vec![Accept, Down, Leave],
        },
    }
}

fn likely_for_cell(workbench: &Workbench) -> Vec<Command> {
    use Command::*;
    let Some(entry) = workbench.focused() else { return Vec::new() };
    let (runs, roles) = (&workbench.runs, entry.kind.serves_as);
    let output = runs.shown(workbench.focus);
    let reads_fit = runs.inputs(workbench.focus).iter().any(|input| input.role == Some(Role::Fit));
    let next: &[Command] = match runs.status(workbench.focus) {
        _ if runs.lack(workbench.focus).is_some() || !workbench.faults_of(workbench.focus).is_empty() => &[Edit, Undo],
        Status::Failed(_) if workbench.fault_in_text().is_some() => &[Edit, Settings, Undo],
        Status::New | Status::Stale => &[Run, RunAll, Edit],
        Status::Queued | Status::Running { .. } if !roles.contains(&Role::Fit) => &[],
        Status::Failed(_) if roles.contains(&Role::Fit) => &[Edit, Tune, Run, Undo],
        Status::Failed(_) => &[Edit, Undo],
        _ if output.is_some_and(|output| is_flat(output)) => &[Reparameterise, Predict, Edit],
        _ if roles.contains(&Role::Fit) => &[Profile, Predict, Tune, Edit],
        _ if roles.contains(&Role::Model) => &[Edit, Fit, Tune],
        _ if roles.contains(&Role::Data) => &[Fit, Edit],
        _ if reads_fit => &[Predict, Reparameterise, Edit],
        _ => &[Down, Edit, RunAll],
    };
    let more = (workbench.reading.at < workbench.reading.most).then_some(FarDown);
    let unfold = workbench.is_folded(workbench.focus).then_some(Fold);
    let stop = if runs.is_computing() { vec![Cancel, Detach] } else { Vec::new() };
    let has_pages = output.is_some_and(|output| !output.figures.is_empty() || !output.tables.is_empty());
    let zoom = (has_pages || matches!(runs.status(workbench.focus), Status::Running { .. })).then_some(Zoom);
    chain!(more, unfold, stop, next.iter().copied(), zoom).collect()
}

pub fn hints(workbench: &Workbench, look: &Look) -> Line<'static> {
    let (scope, theme) = (workbench.scope(), look.theme);
    let hint = |keys: &str, name: &str| {
        let keys = styled(&format!(" {keys}"), theme.accent.bold());
        keys.and(format!(" {name}").trim_end(), theme.faint).then(plain(" "))
    };
    if let Some(help) = workbench.help {
        let more = if help.at < help.most { hint(&look.key(Command::FarDown), "more") } else { Styled::default() };
        return more.then(hint("Esc", "back")).line();
    }
    if !workbench.pending.is_empty() {
        let typed: String = workbench.pending.iter().map(|key| format!("{key} ")).collect();
        let endings = |row: &Row| {
            let begun = look.keymap.keys(scope, row.command).into_iter().filter(|keys| keys.starts_with(&typed));
            begun.map(|keys| hint(&keys, row.name)).collect::<Styled>()
        };
        return scope.rows().iter().map(endings).collect::<Styled>().line();
    }
    let on_text = matches!(&workbench.mode, Mode::Form(form) if form.typing.is_none());
    let named = |command: Command| {
        let name = match command {
            Command::Leave if is_start(workbench) => "quit",
            Command::Fold if workbench.focused().is_some() && workbench.is_folded(workbench.focus) => "unfold",
            Command::Edit if workbench.fault_in_text().is_some() => "go to the line",
            Command::Exclude if workbench.data_behind().is_none() => return None,
            Command::Accept if on_text => "edit",
            _ => scope.row(command)?.name,
        };
        let key = arrows(look.keymap.key(scope, command));
        Some(hint(&key, if key.strip_prefix(':') == Some(name) { "" } else { name }))
    };
    let mut hints = likely(workbench).into_iter().unique().filter_map(named).collect_vec();
    while hints.len() > 1 && hints.iter().map(Styled::width).sum::<usize>() > look.width {
        hints.remove(hints.len() - 2);
    }
    Styled::from_iter(hints).line()
}

fn arrows(key: String) -> String {
    let arrows = [("Up", "↑"), ("Down", "↓"), ("Left", "←"), ("Right", "→")];
    arrows.into_iter().find(|(name, _)| *name == key).map_or(key, |(_, arrow)| arrow.to_owned())
}

/// Every key, those of the present scope first; in two columns where they fit.
pub fn help(workbench: &Workbench, look: &Look) -> Lines {
    let columns = if look.width >= 150 { 2 } else { 1 };
    let mut scopes = Scope::ALL;
    scopes.sort_by_cached_key(|&scope| scope != workbench.scope());
    let section = |scope: Scope| {
        let row = |row: &Row| {
            let keys: Vec<_> = look.keymap.keys(scope, row.command).into_iter().take(2).map(arrows).collect();
            let keys = if keys.is_empty() { look.keymap.key(scope, row.command) } else { keys.join("  ") };
            let lead = plain(" ").then(styled(&keys, look.theme.accent.bold()).padded(13));
            message(row.help, Style::new(), look.theme).hanging(lead, (look.width / columns).saturating_sub(2))
        };
        let title = styled(&format!(" {}", scope.title()), Style::new().bold()).line();
        [Line::default(), title].into_iter().chain(scope.rows().iter().flat_map(row)).collect::<Lines>()
    };
    let sections = scopes.map(section);
    if columns == 1 {
        sections.concat()
    } else {
        beside(sections[..2].concat(), sections[2..].concat(), look.width / 2)
    }
}
