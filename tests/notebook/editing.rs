//! Edits keep whatever they do not concern.

use std::path::Path;

use fitbook::internals::notebook::{Config, Engine, Session};
use fitbook::internals::work::Seed;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::support::Sandbox;
use crate::{LINE, line};

const UNTIDY: &str = r#"# About the session
format=1

# About the data
[[cell]]
id = 'data'   # short
kind = "data"
path    = 'points.csv' # from the lab
[cell.derive]
z = "x * 2"

  [[cell]]
  kind = "note"
  id = "note"
  text = '''
[[cell]]
# not a comment'''
# About the fit
[[cell]]
id = "fit"
kind = "fit"
fix = {a=1}
"#;

fn parse(text: &str) -> Session {
    Session::parse(text, Path::new("s.toml")).unwrap()
}

fn ids(session: &Session) -> Vec<&str> {
    session.cells().iter().map(|entry| entry.id.as_str()).collect()
}

#[test]
fn an_untouched_session_is_saved_byte_for_byte() {
    let sandbox = Sandbox::default();
    for text in [UNTIDY.to_owned(), format!("\u{feff}{}", UNTIDY.trim_end().replace('\n', "\r\n"))] {
        let session = Session::open(&sandbox.write("s.toml", &text).path("s.toml")).unwrap();
        session.with_cell_text(1, session.cell_text(1)).unwrap().save().unwrap();
        assert_eq!(sandbox.read("s.toml"), text);
    }
}

#[test]
fn setting_a_key_changes_only_its_value() {
    for newline in ["\n", "\r\n"] {
        let text = UNTIDY.replace('\n', newline);
        let set = |index, path: &[&str], value: toml::Value| parse(&text).set(index, path, Some(value)).unwrap();
        assert_eq!(set(0, &["path"], "b.csv".into()).text(), text.replace("'points.csv'", "\"b.csv\""));
        assert_eq!(set(0, &["derive", "z"], "x".into()).text(), text.replace("x * 2", "x"));
        assert_eq!(set(2, &["fix", "K[a]"], 2.into()).text(), text.replace("{a=1}", "{ a = 1, \"K[a]\" = 2 }"));
        assert_eq!(set(2, &["starts"], 2.into()).set(2, &["starts"], None).unwrap().text(), text);
    }
}

#[test]
fn comments_travel_with_their_cell() {
    let session = parse(UNTIDY);
    let moved = session.moved(2, 0).unwrap();
    assert_eq!(ids(&moved), ["fit", "data", "note"]);
    assert!(moved.text().starts_with("# About the session\nformat=1\n\n# About the fit\n[[cell]]"));
    assert_eq!(moved.cells()[2].settings, session.cells()[1].settings);
    assert!(!session.remove(0).unwrap().text().contains("About the data"));
}

#[test]
fn comments_past_a_blank_line_outlive_the_cell_above() {
    for newline in ["\n", "\r\n"] {
        let note = |id| format!("[[cell]]\nid = '{id}'\nkind = 'note'\n# of {id}\n\n");
        let (a, b, old, last) = (note("a"), note("b"), "# [[cell]]\n# id = 'old'\n\n", "# To do.\n");
        let text = |parts: &[&str]| parts.concat().replace('\n', newline);
        let session = parse(&text(&["format = 1\n\n", &a, old, &b, last]));
        assert_eq!(session.remove(0).unwrap().text(), text(&["format = 1\n\n", old, &b, last]));
        assert_eq!(session.remove(1).unwrap().text(), text(&["format = 1\n\n", &a, old, last]));
        assert_eq!(session.moved(1, 0).unwrap().text(), text(&["format = 1\n\n", &b, &a, old, last]));
        assert_eq!(session.duplicated(0).unwrap().text().matches("'old'").count(), 1);
    }
}

#[test]
fn a_key_after_set_may_be_quoted_as_in_toml() {
    for key in ["Vm[0.5]", "\"Vm[0.5]\""] {
        let session = parse(LINE).overridden(&format!("fit.fix.{key}=2")).unwrap();
        assert_eq!(session.cells()[2].settings["fix"]["Vm[0.5]"].as_integer(), Some(2), "{key}");
    }
}

#[test]
fn inserting_and_removing_cancel() {
    for index in 0..=4 {
        let longer = parse(LINE).insert(index, "model", &[("text", "a = 1\nb = 2\n".into())]).unwrap();
        assert_eq!(
            longer.cell_text(index).trim_end(),
            "[[cell]]\nid = \"model2\"\nkind = \"model\"\ntext = \"\"\"\na = 1\nb = 2\n\"\"\""
        );
        assert_eq!(longer.remove(index).unwrap().text(), LINE);
    }
}

#[test]
fn pinned_inputs_survive_a_new_cell_and_keep_their_keys() {
    let (sandbox, engine) = (line(), Engine::new(&Config::default(), None));
    let before = engine.plan(&Session::open(&sandbox.path("session.toml")).unwrap());
    let after = engine.plan(&before.pinned().unwrap().insert(3, "fit", &[]).unwrap());
    assert_eq!(after.session.cells()[4].settings["fit"].as_str(), Some("fit"));
    assert_eq!(after.steps[4].key, before.steps[3].key);
}

#[test]
fn a_session_starts_beside_its_file_and_can_be_saved_elsewhere() {
    let sandbox = line();
    sandbox.write("points.toml", "taken").write("problem.yaml", "").write("away/keep", "");
    assert_eq!(Session::start(&sandbox.path("problem.yaml")).unwrap().cells()[0].kind.name, "petab");
    let session = Session::start(&sandbox.path("points.csv")).unwrap();
    assert_eq!(session.path(), sandbox.path("points-2.toml"));
    session.saved_as(&sandbox.path("away/s.toml")).unwrap().save().unwrap();
    assert_eq!(sandbox.fitbook(&["run", "away/s.toml", "--json"]).ok().number("data.rows"), 5.0);
}

/// Damaged sessions get an error that can be shown, and those that still parse can be planned and edited.
#[test]
fn fuzzed_sessions_never_panic() {
    let pieces = [
        "[[cell]]",
        "[cell.fix]",
        "[[cell.x]]",
        "\n",
        "\r\n",
        "\"",
        "'''",
        "\"\"\"",
        "#",
        "=",
        "{",
        "}",
        "[",
        "]",
        ".",
        ",",
        "\\",
        "\0",
        "é",
        "\u{feff}",
        "id",
        "kind",
        "1e999",
        "99999999999999999999",
        "nan",
        "1979-05-27",
        "\nfit = 'fit'\n",
        "\nfrom = 'data'\n",
        "\nuse = 'model'\n",
        "\ncell = [{}]\n",
        "\nseed = -1\n",
    ];
    let (sandbox, engine) = (line(), Engine::new(&Config::default(), None));
    let mut random = Seed(1).random();
    let mut parsed = 0;
    for case in 0..4000 {
        let mut text = [UNTIDY, LINE][case % 2].to_owned();
        for _ in 0..random.random_range(1..3) {
            let start = text.floor_char_boundary(random.random_range(0..=text.len()));
            let end = text.floor_char_boundary(start + random.random_range(0..2) * random.random_range(0..12));
            text.replace_range(start..end, pieces.choose(&mut random).unwrap());
        }
        let session = match Session::parse(&text, &sandbox.path("s.toml")) {
            Ok(session) => session,
            Err(error) => {
                assert!(error.to_string().contains("s.toml:"), "{error}");
                continue;
            }
        };
        parsed += 1;
        let plan = engine.plan(&session);
        assert!(plan.steps.iter().flat_map(|step| &step.error).all(|error| !error.to_string().contains("internal")));
        assert_eq!(ids(&plan.pinned().unwrap()), ids(&session));
        if let Some(last) = session.cells().len().checked_sub(1) {
            let moved = session.moved(last, 0).unwrap();
            assert_eq!(moved.cells()[0].settings.to_string(), session.cells()[last].settings.to_string(), "{text}");
        }
    }
    assert!(parsed > 400, "only {parsed} cases reached the planner");
}

#[test]
fn comments_inside_a_setting_outlive_a_change_of_it() {
    let text = "format = 1\n[[cell]]\nid = 'd'\nkind = 'data'\npath = 'a.csv'\nexclude = [\n  # first\n  \
        { row = { x = 1 }, reason = 'a' }, # second\n  { row = { x = 2 }, reason = 'b' },\n]\n\
        [cell.derive]\n# third\ny = 'y * 1000' # fourth\nx = 'x / 10'\n";
    let entry = |x: i32, reason: &str| format!("{{ row = {{ x = {x} }}, reason = '{reason}' }}");
    for (key, value) in [
        ("derive", "{ y = 'y * 1000', x = 'x / 10', z = 'x + y' }".to_owned()),
        ("derive", "{ z = '1', y = 'y * 10' }".to_owned()),
        ("exclude", format!("[{}, {}]", entry(1, "c"), entry(2, "b"))),
        ("exclude", format!("[{}]", entry(1, "a"))),
        ("exclude", format!("[{}]", entry(2, "b"))),
        ("exclude", format!("[{}, {}, {}]", entry(1, "a"), entry(2, "b"), entry(3, "c"))),
    ] {
        let value: toml::Value = value.parse().unwrap();
        let edited = parse(text).set(0, &[key], Some(value.clone())).unwrap();
        let written = edited.cell_text(0);
        assert_eq!(edited.cells()[0].settings[key].to_string(), value.to_string(), "{written}");
        assert!(["first", "second", "third", "fourth"].iter().all(|word| written.contains(word)), "{written}");
    }
}
