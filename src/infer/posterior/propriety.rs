//! Whether there is a posterior at all, where some parameters have no prior.

use crate::infer::fit::Fit;
use crate::infer::likelihood::{Degenerate, Problem, Quantity, declared_name};
use crate::infer::profile::{Detail, Ending, ProfileRequest, profiles};
use crate::work::{Diagnostic, Result, Work, quoted};

/// Beyond this deviance the density is under 5e-5 of its peak, and a plateau there is left out of the posterior.
pub const CLOSED: f64 = 20.0;

/// At which ends a free parameter's flat prior has infinite mass.
pub fn open_ends(problem: &Problem, i: usize) -> [bool; 2] {
    let (c, is_flat) = (&problem.coordinates[i], problem.parameter(i).prior.is_none());
    [c.lower, c.upper].map(|end| is_flat && end.is_infinite())
}

/// An error that names the parameters that need a prior. Their profiles may find the fit a better optimum.
pub fn check(fit: &mut Fit, work: &Work) -> Result<()> {
    let problem = fit.problem.clone();
    let open: Vec<usize> = (0..problem.free.len()).filter(|&i| open_ends(&problem, i).contains(&true)).collect();
    let noises: Vec<usize> = open.iter().copied().filter(|&i| problem.is_noise[i]).collect();
    if !noises.is_empty()
        && let Some(why) = fit.without_intervals(&work.cancel)?.filter(|why| !matches!(why, Degenerate::NoInformation | Degenerate::Pole))
        // Priors on the means can stand in for the observations that are lacking.
        && (why != Degenerate::Saturated || problem.priors().next().is_none())
    {
        return Err(needing_priors(&problem, &noises, &why.to_string()).into());
    }
    let quantities = Quantity::parameters(&problem, open.clone());
    let request = |quantity| ProfileRequest { quantity, thresholds: &[CLOSED], grid: &[], detail: Detail::Ends };
    let found = profiles(fit, &Vec::from_iter(quantities.iter().map(request)), work, &|_, _| ())?;
    let (mut endless, mut towards) = (Vec::new(), "");
    for (&i, profile) in open.iter().zip(&found) {
        let (ends, is_open) = (&profile.intervals[0].ends, open_ends(&problem, i));
        // Another parameter's bound closes a profile as well as the data do.
        let runs_off = |k: &usize| is_open[*k] && matches!(ends[*k].ending, Ending::Far | Ending::Bound);
        if let Some(side) = (0..2).find(runs_off) {
            endless.push(i);
            towards = [if problem.coordinates[i].log { "zero" } else { "minus infinity" }, "infinity"][side];
        }
    }
    let why = match endless.len() {
        0 => return Ok(()),
        1 => format!("the data allow it all the way to {towards}, so a flat prior gives no posterior"),
        _ => "the data do not limit them, so flat priors give no posterior".to_owned(),
    };
    Err(needing_priors(&problem, &endless, &why).into())
}

fn needing_priors(problem: &Problem, which: &[usize], why: &str) -> Diagnostic {
    let (first, names) = (problem.parameter(which[0]), quoted(which.iter().map(|&i| problem.name(i))));
    let needs = if which.len() == 1 { "needs a prior" } else { "need priors" };
    let name = declared_name(&first.name);
    let example = if first.lower >= 0.0 { "lognormal(median, sdlog)" } else { "normal(mean, sd)" };
    let fault = problem.study.model.fault(format!("{names} {needs}: {why}"), &first.span);
    fault.hint(format!("end the line of `{name}` with `~ {example}`, or give it finite bounds"))
}
