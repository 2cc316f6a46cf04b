//! Sessions, the cache, the commands, and what happens when things go wrong.

#[path = "../support/mod.rs"]
pub mod support;

mod cache;
mod commands;
mod editing;
mod engine;
mod failures;
mod hostile;
mod manual;
mod models;
mod out;
mod pipelines;
mod released;
mod rounds;
mod sessions;

use support::Sandbox;

/// A straight line, whose fit has a closed form: slope 1.96, intercept 0.14.
const POINTS: &str = "x,y\n1,2.1\n2,3.9\n3,6.2\n4,8.1\n5,9.8\n";

const LINE: &str = r#"format = 1

[[cell]]
id = "data"
kind = "data"
path = "points.csv"

[[cell]]
id = "model"
kind = "model"
text = """
param a = 1
param b = 1
y ~ normal(a + b * x, 0.2)
"""

[[cell]]
id = "fit"
kind = "fit"

[[cell]]
id = "profile"
kind = "profile"
"#;

/// Holds `points.csv`, and `LINE` as `session.toml`.
fn line() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write("points.csv", POINTS).write("session.toml", LINE);
    sandbox
}

fn cell(id: &str, kind: &str, settings: &str) -> String {
    format!("\n[[cell]]\nid = \"{id}\"\nkind = \"{kind}\"\n{settings}\n")
}

/// The ids of the cells that did not come from the cache.
fn computed(ran: &support::Ran) -> Vec<&str> {
    let cells = ran.document["cells"].as_object().unwrap();
    cells.iter().filter(|(_, cell)| cell["cached"] == false).map(|(id, _)| id.as_str()).collect()
}
