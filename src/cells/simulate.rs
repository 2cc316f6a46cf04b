use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Context, Needs, Output};
use crate::work::{Error, Result};

/// Not built yet.
#[derive(Deserialize, JsonSchema)]
pub struct SimulateCell {}

impl Cell for SimulateCell {
    const NAME: &'static str = "simulate";

    fn declare(&self, _: &mut dyn Needs) -> Result<()> {
        Ok(())
    }

    fn run(&self, _: &dyn Context) -> Result<Output> {
        Err(Error::new("this kind of cell is not built yet"))
    }
}
