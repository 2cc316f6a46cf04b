//! The one table of commands. Keys, hints, the help, the palette and `docs/keys.md` all come from it.

use Command::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Command {
    Up,
    Down,
    Left,
    Right,
    FarUp,
    FarDown,
    FarLeft,
    FarRight,
    First,
    Last,
    Accept,
    Leave,
    Complete,

    Edit,
    Settings,
    External,
    Declare,
    Add,
    Duplicate,
    Delete,
    MoveUp,
    MoveDown,
    Undo,
    Redo,

    Run,
    RunAll,
    Cancel,
    Cluster,
    Detach,
    Fit,
    Profile,
    Reparameterise,
    Predict,
    Posterior,
    Population,
    Tune,

    Fold,
    FoldAll,
    Outline,
    Search,

    Zoom,
    NextPage,
    PreviousPage,
    NextPanel,
    NextPoint,
    PreviousPoint,
    Closer,
    Wider,
    Keep,
    LogX,
    LogY,
    Reset,
    SortUp,
    SortDown,
    NextMatch,
    PreviousMatch,
    Filter,
    Summarise,
    Exclude,

    Copy,
    Export,
    Save,
    SaveAs,
    Theme,
    Palette,
    Help,
    Interrupt,
    Suspend,
    Quit,
    SaveAndQuit,
    QuitUnsaved,
}

/// Where a key is pressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Cells,
    Text,
    Form,
    Tune,
    Zoom,
    Menu,
}

pub struct Row {
    pub command: Command,
    /// In the hints, the palette and the config file.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

const fn row(command: Command, name: &'static str, keys: &'static [&'static str], help: &'static str) -> Row {
    Row { command, name, keys, help }
}

const CELLS: &[Row] = &[
    row(Fit, "fit", &["f"], "Fit this model; on data, give a formula or pick a model first"),
    row(Profile, "profile", &["p"], "Profile the fit, for intervals that can be trusted"),
    row(Reparameterise, "reparameterise", &["m"], "Reduce the model to what the data can support"),
    row(Predict, "predict", &["n"], "Predict from the fit, with a band"),
    row(Posterior, "posterior", &["B"], "Draw from the fit's Bayesian posterior"),
    row(Population, "population", &["P"], "Turn a fit with `by` or `per` into a population model, and fit that"),
    row(Tune, "tune", &["t"], "Change start values while the curve redraws over the data"),
    row(Zoom, "zoom", &["z"], "Fill the screen with the cell's plots and tables"),
    row(Run, "run", &["r"], "Run the cell, and first what it needs"),
    row(RunAll, "run-all", &["R"], "Run every cell that is not done"),
    row(Cancel, "cancel", &["x"], "Stop running; finished parts are kept"),
    row(Cluster, "slurm", &[], "Send long cells to the cluster, or run them here again"),
    row(Detach, "detach", &[], "Save, quit, and run the remaining cells in the background"),
    row(Edit, "edit", &["Enter"], "Edit the cell's text or settings"),
    row(Settings, "settings", &["c"], "Edit the cell's settings and id"),
    row(External, "editor", &["e"], "Edit the cell in $EDITOR"),
    row(Add, "add", &["a"], "Add a cell below"),
    row(Duplicate, "duplicate", &["D"], "Add a copy of the cell below it"),
    row(Delete, "delete", &["d d"], "Delete the cell"),
    row(MoveDown, "move-down", &["J"], "Move the cell down"),
    row(MoveUp, "move-up", &["K"], "Move the cell up"),
    row(Undo, "undo", &["u"], "Undo"),
    row(Redo, "redo", &["U", "Ctrl+r"], "Redo"),
    row(Down, "down", &["j", "Down"], "Go to the next cell"),
    row(Up, "up", &["k", "Up"], "Go to the previous cell"),
    row(FarDown, "more", &["Space", "PgDn"], "Read on in a long cell, then go to the next"),
    row(FarUp, "back", &["b", "PgUp"], "Read back in a long cell, then go to the previous"),
    row(First, "first", &["g", "Home"], "Go to the first cell"),
    row(Last, "last", &["G", "End"], "Go to the last cell"),
    row(Fold, "fold", &["Tab"], "Fold the cell to one line, or unfold it"),
    row(FoldAll, "fold-all", &["Shift+Tab"], "Fold every cell for an overview, or unfold them all"),
    row(Outline, "outline", &["O"], "Show or hide the side pane; on a narrow screen, fold all"),
    row(Search, "search", &["/"], "Search the cells' ids, text, settings and verdicts"),
    row(Copy, "copy", &["y"], "Copy the cell's table to your clipboard, through the terminal"),
    row(Export, "export", &["o"], "Write tables, figures and a report to a folder"),
    row(Save, "save", &["s", "Ctrl+s"], "Save the session"),
    row(SaveAs, "save-as", &[], "Save the session under another name"),
    row(Theme, "theme", &[], "Choose other colours or plot characters"),
    row(Palette, "commands", &[":"], "Find a command or a cell by name"),
    row(Help, "help", &["?", "F1"], "List the keys"),
    row(Interrupt, "interrupt", &["Ctrl+c"], "Cancel if something is running, else quit"),
    row(Quit, "quit", &["q"], "Quit; asks first if there are unsaved edits"),
    row(SaveAndQuit, "save-quit", &["Z Z"], "Save and quit"),
    row(QuitUnsaved, "quit-unsaved", &[], "Quit, and lose the unsaved edits"),
    row(Suspend, "suspend", &["Ctrl+z"], "Go back to the shell until `fg`"),
];

/// What vim's commands stand for in the palette.
const VIM: [(Command, &[&str]); 8] = [
    (Save, &["w", "w!", "wa", "write", "update"]),
    (SaveAndQuit, &["wq", "wq!", "wqa", "x", "x!", "xa", "xit"]),
    (Quit, &["q", "qa"]),
    (QuitUnsaved, &["q!", "qa!", "quit!"]),
    (SaveAs, &["sav", "saveas"]),
    (Delete, &["d"]),
    (Help, &["h"]),
    (Last, &["$"]),
];

impl Command {
    /// Its other names in the palette.
    pub fn aliases(self) -> &'static [&'static str] {
        VIM.iter().find(|(command, _)| *command == self).map_or(&[], |(_, aliases)| aliases)
    }
}

const TEXT: &[Row] = &[
    row(Leave, "done", &["Esc", "Ctrl+c"], "Keep the text and leave"),
    row(Complete, "complete", &["Tab"], "Complete a column, parameter or function"),
    row(Declare, "declare", &["Ctrl+p"], "Declare the unknown name at the cursor as a parameter, or else all of them"),
    row(Undo, "undo", &["Ctrl+z"], "Undo typing"),
    row(Redo, "redo", &["Ctrl+r"], "Redo typing"),
    row(Save, "save", &["Ctrl+s"], "Keep the text, leave and save"),
];

const FORM: &[Row] = &[
    row(Accept, "run", &["Enter"], "Keep the settings and run the cell; on `text`, edit it"),
    row(Leave, "done", &["Esc", "Ctrl+c"], "Keep the settings and leave"),
    row(Down, "down", &["Down"], "Go to the next setting"),
    row(Up, "up", &["Up"], "Go to the previous setting"),
    row(Complete, "complete", &["Tab"], "Complete a choice, cell, column, parameter or path"),
    row(Save, "save", &["Ctrl+s"], "Keep the settings, leave and save"),
];

const TUNE: &[Row] = &[
    row(Right, "larger", &["Right", "l"], "Raise the value a step"),
    row(Left, "smaller", &["Left", "h"], "Lower the value a step"),
    row(FarRight, "double", &["L"], "Double the value"),
    row(FarLeft, "halve", &["H"], "Halve the value"),
    row(Down, "down", &["Down", "j"], "Go to the next parameter"),
    row(Up, "up", &["Up", "k"], "Go to the previous parameter"),
    row(Reset, "reset", &["0"], "Put the value back"),
    row(NextPage, "page", &["Tab"], "Show the plot's next page"),
    row(Accept, "fit", &["Enter"], "Keep the start values and fit"),
    row(Leave, "done", &["Esc", "t", "Ctrl+c"], "Keep the start values and leave"),
];

const ZOOM: &[Row] = &[
    row(NextPage, "next", &["Tab"], "Show the cell's next plot or table"),
    row(PreviousPage, "previous", &["Shift+Tab"], "Show the previous one"),
    row(NextPanel, "panel", &["Enter"], "Show one panel alone, each in turn, then all again"),
    row(Left, "left", &["h", "Left"], "Move the cursor left"),
    row(Right, "right", &["l", "Right"], "Move the cursor right"),
    row(Down, "down", &["j", "Down"], "Move the cursor down"),
    row(Up, "up", &["k", "Up"], "Move the cursor up"),
    row(NextPoint, "point", &["."], "Jump to the next data point, and read it exactly"),
    row(PreviousPoint, "previous-point", &[","], "Jump to the previous data point"),
    row(FarLeft, "pan-left", &["H"], "Pan left"),
    row(FarRight, "pan-right", &["L"], "Pan right"),
    row(FarDown, "pan-down", &["J", "PgDn", "Space"], "Pan down, or go a page down a table"),
    row(FarUp, "pan-up", &["K", "PgUp", "b"], "Pan up, or go a page up a table"),
    row(First, "first", &["g", "Home"], "Go to the table's first row"),
    row(Last, "last", &["G", "End"], "Go to the table's last row"),
    row(Closer, "in", &["+", "="], "Zoom in on the cursor"),
    row(Wider, "out", &["-"], "Zoom out"),
    row(LogX, "log-x", &["X"], "Switch the horizontal axis between linear and log"),
    row(LogY, "log-y", &["Y"], "Switch the vertical axis between linear and log"),
    row(Keep, "keep", &["w"], "Keep these ranges and scales in the cell's `figure`"),
    row(SortUp, "sort", &["["], "Sort the table by this column, the least first"),
    row(SortDown, "sort-down", &["]"], "Sort the table by this column, the greatest first"),
    row(Search, "search", &["/"], "Search the table"),
    row(NextMatch, "next-match", &["n"], "Go to the next match"),
    row(PreviousMatch, "previous-match", &["N"], "Go to the previous match"),
    row(Filter, "filter", &["f"], "Show only the rows where a test holds"),
    row(Summarise, "summary", &["i"], "Summarise this column"),
    row(Exclude, "exclude", &["x"], "Exclude the point under the cursor, with a reason, or take it back"),
    row(Reset, "reset", &["0"], "Put the axes back, or the table's rows"),
    row(Copy, "copy", &["y"], "Copy the table, as it is sorted and filtered"),
    row(Save, "save", &["Ctrl+s"], "Save the session"),
    row(Palette, "commands", &[":"], "Go back to the cells, and find a command by name"),
    row(Suspend, "suspend", &["Ctrl+z"], "Go back to the shell until `fg`"),
    row(Help, "help", &["?", "F1"], "List the keys"),
    row(Leave, "back", &["Esc", "z", "q", "Ctrl+c"], "Go back to the cells"),
];

const MENU: &[Row] = &[
    row(Accept, "choose", &["Enter"], "Take the marked line"),
    row(Leave, "back", &["Esc", "Ctrl+c"], "Go back"),
    row(Down, "down", &["Down", "Ctrl+n"], "Mark the next line"),
    row(Up, "up", &["Up", "Ctrl+p"], "Mark the previous line"),
    row(FarDown, "page-down", &["PgDn"], "Go a page down"),
    row(FarUp, "page-up", &["PgUp"], "Go a page up"),
    row(Complete, "complete", &["Tab"], "Complete a column or a path"),
];

impl Scope {
    pub const ALL: [Scope; 6] = [Scope::Cells, Scope::Text, Scope::Form, Scope::Tune, Scope::Zoom, Scope::Menu];

    fn entry(self) -> (&'static str, &'static str, &'static [Row]) {
        match self {
            Scope::Cells => ("cells", "Among the cells", CELLS),
            Scope::Text => ("text", "In a model or a note", TEXT),
            Scope::Form => ("form", "In a cell's settings", FORM),
            Scope::Tune => ("tune", "While tuning", TUNE),
            Scope::Zoom => ("zoom", "Zoomed in", ZOOM),
            Scope::Menu => ("menu", "In lists and questions", MENU),
        }
    }

    /// In the config file.
    pub fn name(self) -> &'static str {
        self.entry().0
    }

    pub fn title(self) -> &'static str {
        self.entry().1
    }

    pub fn rows(self) -> &'static [Row] {
        self.entry().2
    }

    pub fn row(self, command: Command) -> Option<&'static Row> {
        self.rows().iter().find(|row| row.command == command)
    }
}
