//! Random effects: the language, the marginal likelihood, and what a fit makes of it.

mod language;
