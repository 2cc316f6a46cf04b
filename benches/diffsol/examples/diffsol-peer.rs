//! The scratch assay with its four sensitivities, by diffsol's BDF with a sparse LU.
//!
//! Takes the task as JSON in its argument, and prints the time and the solution as JSON.

use std::error::Error;
use std::time::Instant;

use diffsol::{DenseMatrix, FaerSparseLU, FaerSparseMat, MatrixCommon, OdeBuilder, SensitivitiesOdeSolverMethod};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// For the states and then each sensitivity, the values at each time in turn.
type Solution = Vec<Vec<f64>>;

/// The solve is timed at the loosest tolerance that is this accurate.
const ERROR: f64 = 1e-5;

struct Assay {
    /// Red and green, node by node.
    initial: Vec<f64>,
    spacing: f64,
    /// `Dr`, `Dg`, `kr` and `kg`. The sensitivities are to their logarithms.
    parameters: Vec<f64>,
    times: Vec<f64>,
}

impl Assay {
    /// With mirrored ends.
    fn laplacian(&self, y: &[f64], i: usize) -> f64 {
        let left = if i < 2 { y[i + 2] } else { y[i - 2] };
        let right = if i + 2 >= y.len() { y[i - 2] } else { y[i + 2] };
        (left - 2.0 * y[i] + right) / (self.spacing * self.spacing)
    }

    /// Linear in `p`, so with a direction in its place it is also the derivative by the parameters.
    fn rates(&self, y: &[f64], p: &[f64], out: &mut [f64]) {
        for i in (0..y.len()).step_by(2) {
            let (maturing, dividing) = (p[2] * y[i], p[3] * y[i + 1] * (1.0 - y[i] - y[i + 1]));
            out[i] = p[0] * self.laplacian(y, i) - maturing + 2.0 * dividing;
            out[i + 1] = p[1] * self.laplacian(y, i + 1) + maturing - dividing;
        }
    }

    fn jacobian_times(&self, y: &[f64], p: &[f64], v: &[f64], out: &mut [f64]) {
        for i in (0..y.len()).step_by(2) {
            let maturing = p[2] * v[i];
            let dividing = p[3] * (v[i + 1] * (1.0 - y[i] - 2.0 * y[i + 1]) - v[i] * y[i + 1]);
            out[i] = p[0] * self.laplacian(v, i) - maturing + 2.0 * dividing;
            out[i + 1] = p[1] * self.laplacian(v, i + 1) + maturing - dividing;
        }
    }

    /// The least time of the solves within a budget, leaving out the search for the sparsity pattern.
    fn solve(&self, tolerance: f64, budget: f64) -> Outcome<(f64, Solution)> {
        let scaled = |p: &[f64]| -> [f64; 4] { std::array::from_fn(|j| p[j] * self.parameters[j]) };
        let problem = OdeBuilder::<FaerSparseMat<f64>>::new()
            .p([1.0; 4])
            .rtol(tolerance)
            .atol([tolerance / 10.0])
            .sens_rtol(tolerance)
            .sens_atol([tolerance / 10.0])
            .use_coloring(true)
            .rhs_sens_implicit(
                |y, p, _, out| self.rates(y, &scaled(p), out),
                |y, p, _, v, out| self.jacobian_times(y, &scaled(p), v, out),
                |y, _, _, v, out| self.rates(y, &scaled(v), out),
            )
            .init_sens(|_, _, y| y.copy_from_slice(&self.initial), |_, _, _, y| y.fill(0.0), self.initial.len())
            .build()?;
        let (began, mut least) = (Instant::now(), f64::INFINITY);
        loop {
            let start = Instant::now();
            let mut solver = problem.bdf_sens::<FaerSparseLU<f64>>()?;
            let (states, sensitivities, _) = solver.solve_dense_sensitivities(&self.times)?;
            least = least.min(start.elapsed().as_secs_f64());
            if began.elapsed().as_secs_f64() >= budget {
                let solution = std::iter::once(states).chain(sensitivities).map(|matrix| {
                    let rows = matrix.nrows();
                    (0..rows * matrix.ncols()).map(|at| matrix.get_index(at % rows, at / rows)).collect()
                });
                return Ok((least, solution.collect()));
            }
        }
    }
}

/// Relative to the largest value of the states, or of that sensitivity.
fn is_accurate(solution: &Solution, reference: &Solution) -> bool {
    solution.iter().zip(reference).all(|(values, exact)| {
        let largest = exact.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        values.iter().zip(exact).all(|(value, exact)| (value - exact).abs() <= ERROR * largest)
    })
}

fn main() -> Outcome<()> {
    let task: Value = serde_json::from_str(&std::env::args().nth(1).ok_or("give the task as JSON")?)?;
    let numbers = |key: &str| serde_json::from_value(task[key].clone());
    let spacing = task["spacing"].as_f64().ok_or("the task has no spacing")?;
    let assay =
        Assay { initial: numbers("initial")?, spacing, parameters: numbers("parameters")?, times: numbers("times")? };
    let reference = assay.solve(1e-10, 0.0)?.1;
    for tolerance in [1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7] {
        if is_accurate(&assay.solve(tolerance, 0.0)?.1, &reference) {
            let (seconds, solution) = assay.solve(tolerance, 1.0)?;
            println!("{}", json!({ "seconds": seconds, "tolerance": tolerance, "solution": solution }));
            return Ok(());
        }
    }
    Err("no tolerance was accurate enough".into())
}
