//! The `model` cell.

use serde_json::json;

use crate::support::{self, Sandbox, assert_near};
use crate::{LINE, cell, computed, line};

#[test]
fn an_overlay_replaces_statements_and_drops_what_nothing_reads() {
    let overlay = cell("origin", "model", "use = 'model'\ntext = 'y ~ normal(b * x, 0.2)'");
    let ran = line().run(&[LINE, &overlay, &cell("refit", "fit", "")].concat()).ok();
    assert_eq!(ran.at("origin.parameters"), &json!(["b"]));
    assert_near(ran.number("refit.parameters.b.value"), 109.9 / 55.0, 1e-8);
}

#[test]
fn a_model_file_counts_by_its_meaning() {
    let sandbox = Sandbox::default();
    let session = cell("base", "model", "use = 'decay.model'") + &cell("same", "model", "use = 'base'");
    let run = |text: &str| sandbox.write("decay.model", text).run(&session).ok();
    assert_eq!(run("param k = 1\nx' = -k * x\n").at("same.states"), &json!(["x"]));
    let commented = run("param k = 1 # per hour\nx' = -k*x\n");
    assert!(computed(&commented).is_empty() && commented.at("same.text").as_str().unwrap().contains("per hour"));
    assert_eq!(computed(&run("param k = 2\nx' = -k * x\n")), ["base", "same"]);
}

#[test]
fn the_library_is_found_by_name() {
    let ran = support::run(&cell("model", "model", "use = 'dce/patlak'")).ok();
    assert!(ran.at("model.parameters").as_array().unwrap().contains(&json!("Ktrans")));
    support::run(&cell("model", "model", "use = 'dce/toft'")).exits(1).says("did you mean `dce/tofts`?");
    support::run(&cell("model", "model", "text = '# nothing'")).exits(1).says("the model is empty");
}

#[test]
fn a_table_that_the_model_names_is_an_input() {
    let sandbox = line();
    let session = LINE.replace("y ~ normal(a + b * x", "input f(t) = ramp.height\ny ~ normal(a + b * f(x)");
    let slope = |top: f64| {
        let ramp = cell("ramp", "data", &format!("text = \"t,height\\n0,0\\n10,{top}\""));
        sandbox.run(&(session.clone() + &ramp)).ok().number("fit.parameters.b.value")
    };
    assert_near(slope(10.0), 1.96, 1e-8);
    assert_near(slope(20.0), 0.98, 1e-8);
    assert!(sandbox.run(&session).exits(1).error("fit").contains("`ramp`"));
}
