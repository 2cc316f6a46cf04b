//! An example for each setting of a form, in the names of the session's own models and tables.

use super::shorthand::Shorthand;
use crate::cells::Setting;
use crate::model::LIBRARY;
use crate::model::syntax::quoted_if_needed;

/// The names that a cell's settings are likely to hold. Each list has a name or more.
pub struct Vocabulary {
    pub parameters: Vec<String>,
    pub predictor: String,
    pub measurements: Vec<String>,
    pub group: String,
    pub fits: Vec<String>,
    pub model: String,
    pub table: String,
}

impl Vocabulary {
    /// The first of several guesses that the key takes, so a new kind or key has an example without being named here.
    pub fn example(&self, field: &Setting, shorthand: &Shorthand) -> String {
        let (parameter, x) = (&self.parameters[0], &shorthand.axis);
        let default = field.default.as_deref().unwrap_or_default().trim_matches('"');
        let choices = field.choices.iter().filter(|&choice| choice != default).cloned();
        let from_help = field.help.split('`').skip(1).step_by(2).map(|text| match text.parse() {
            Ok(value) => shorthand.spelled(field, &value),
            Err(_) => text.to_owned(),
        });
        let by_shape = [
            if shorthand.is_grid(field) { format!("{x} = 0 to 20 in 11") } else { format!("{parameter} = 1") },
            if default == "true" { "false" } else { "true" }.to_owned(),
            "0.5".to_owned(),
            "100".to_owned(),
            "0.5 0.9".to_owned(),
        ];
        let by_shape = by_shape.into_iter().filter(|_| !field.shape.contains("text")).chain([x.clone()]);
        let is_taken = |text: &String| shorthand.takes(field, &shorthand.read(field, text));
        let mut guesses = choices.chain(self.by_name(shorthand, &field.name)).chain(from_help).chain(by_shape);
        guesses.find(is_taken).unwrap_or_default()
    }

    fn by_name(&self, shorthand: &Shorthand, key: &str) -> Option<String> {
        let two = |names: &[String]| names[..names.len().min(2)].join(" ");
        let (parameter, x, y) = (&self.parameters[0], &self.predictor, self.measurements.last()?);
        Some(match (shorthand.kind.name, key) {
            ("petab", "path") => "problem.yaml".to_owned(),
            (_, "path") => "rates.csv".to_owned(),
            (_, "mask") => "tumour.nii.gz".to_owned(),
            (_, "use") => LIBRARY[0].name.to_owned(),
            (_, "model") => self.model.clone(),
            (_, "fit") => self.fits[0].clone(),
            (_, "fits" | "layers") => two(&self.fits),
            (_, "copula") => "copula".to_owned(),
            (_, "data" | "from" | "check") => self.table.clone(),
            ("copula" | "hdr", "of" | "log") | (_, "y") => two(&self.measurements),
            ("predict", "of") | ("simulate", "keep") => y.clone(),
            (_, "of") => two(&self.parameters),
            ("plot", "log") => "x y".to_owned(),
            (_, "by" | "labels" | "series" | "facet") => self.group.clone(),
            (_, "x") => x.clone(),
            (_, "figure") => "title = Uptake, log = x, y_range = 0 to 100".to_owned(),
            (_, "title") => "Dose and response".to_owned(),
            (_, "melt") => format!("keep = {x}, name = replicate, value = response"),
            (_, "join") => "with = layout, on = well".to_owned(),
            (_, "rename") => format!("{y} = y"),
            (_, "tables") => format!("records = {}", self.table),
            (_, "derive") => format!("half = {} / 2", quoted_if_needed(y)),
            (_, "where") => format!("{} > 0", quoted_if_needed(x)),
            (_, "cross" | "candidates") => "dose = 1 10 100".to_owned(),
            (_, "draw") => format!("n = 50, {parameter} = uniform(1, 10)"),
            (_, "bounds") => format!("{parameter} = 0 to 100"),
            ("profile" | "surface" | "ridge", "grid") => format!("{parameter} = 0.1 to 10 in 21 log"),
            (_, "levels") => "0.9 0.95".to_owned(),
            (_, "level") => "0.9".to_owned(),
            ("predict", "noise") => "0.025 0.975".to_owned(),
            (_, "tolerance") => "1e-8".to_owned(),
            (_, "test" | "drop") => "0.1".to_owned(),
            (_, "sheet" | "skip" | "keep" | "df" | "table") => "2".to_owned(),
            _ => return None,
        })
    }
}
