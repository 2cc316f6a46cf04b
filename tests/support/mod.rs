//! Runs the built binary in a scratch folder with its own cache, config and home.
//!
//! A test binary includes it as `#[path = "../support/mod.rs"] pub mod support;`.

pub mod long;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fitbook");

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a session that reads no files.
pub fn run(session: &str) -> Ran {
    Sandbox::default().run(session)
}

pub struct Sandbox(TempDir);

impl Default for Sandbox {
    fn default() -> Self {
        Sandbox(TempDir::new().unwrap())
    }
}

impl Sandbox {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The variables that keep a process inside this folder. The config file is `config/fitbook/config.toml`.
    pub fn environment(&self) -> [(&'static str, PathBuf); 5] {
        [
            ("HOME", self.path("home")),
            ("FITBOOK_CACHE", self.path("cache")),
            ("XDG_CONFIG_HOME", self.path("config")),
            ("XDG_STATE_HOME", self.path("state")),
            ("XDG_DATA_HOME", self.path("state")),
        ]
    }

    /// Any program, set to run in this folder.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).envs(self.environment());
        command
    }

    pub fn fitbook(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.program(BINARY).args(arguments))
    }

    /// Saves the text as `session.toml` and runs it with `--json`.
    pub fn run(&self, session: &str) -> Ran {
        self.run_with(session, &[])
    }

    pub fn run_with(&self, session: &str, flags: &[&str]) -> Ran {
        self.write("session.toml", session).fitbook(&[&["run", "session.toml", "--json"], flags].concat())
    }
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// The results document, or null if none was printed.
    pub document: Value,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        Ran::from(command.output().unwrap())
    }

    #[track_caller]
    pub fn ok(self) -> Ran {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    /// Asserts that standard error holds some text.
    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    /// A cell's entry: `status`, `cached`, `warnings`, `result`.
    #[track_caller]
    pub fn cell(&self, id: &str) -> &Value {
        self.document["cells"].get(id).unwrap_or_else(|| panic!("no cell `{id}`:\n{}", self.stderr))
    }

    /// Part of a result by its dotted path: `fit.parameters.K.value`, `profile.profiles.K.intervals.0.lower`.
    #[track_caller]
    pub fn at(&self, path: &str) -> &Value {
        let (id, rest) = path.split_once('.').unwrap_or((path, ""));
        let pointer = format!("/result/{}", rest.replace('/', "~1").replace('.', "/"));
        let found = self.cell(id).pointer(pointer.trim_end_matches('/'));
        found.unwrap_or_else(|| panic!("nothing at `{path}` in {:.2000}\n{}", self.cell(id).to_string(), self.stderr))
    }

    #[track_caller]
    pub fn number(&self, path: &str) -> f64 {
        self.at(path).as_f64().unwrap_or_else(|| panic!("`{path}` is {}", self.at(path)))
    }

    /// A list or a column, with NaN for null.
    #[track_caller]
    pub fn numbers(&self, path: &str) -> Vec<f64> {
        self.at(path).as_array().unwrap().iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
    }

    #[track_caller]
    pub fn error(&self, id: &str) -> &str {
        self.cell(id)["error"].as_str().unwrap_or_else(|| panic!("`{id}` did not fail"))
    }

    /// A cell's warnings, one a line.
    #[track_caller]
    pub fn warnings(&self, id: &str) -> String {
        self.cell(id)["warnings"].as_array().unwrap().iter().flat_map(|line| [line.as_str().unwrap(), "\n"]).collect()
    }

    /// Every cell's result as text, to compare runs bit for bit.
    #[track_caller]
    pub fn results(&self) -> Vec<String> {
        let cells = self.document["cells"].as_object().unwrap_or_else(|| panic!("no results:\n{}", self.stderr));
        cells.iter().map(|(id, cell)| format!("{id} {} {}", cell["status"], cell["result"])).collect()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Ran {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            status: output.status.code(),
            document: serde_json::from_str(&stdout).unwrap_or_default(),
            stdout,
            stderr,
        }
    }
}

/// Asserts that a number is within a relative tolerance of the expected one.
#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not within {tolerance} of {expected}");
}
