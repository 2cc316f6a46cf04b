//! The little linear algebra that runs in every iteration, without allocating.

/// Four running sums let the compiler use vector instructions; their order is fixed, and so is the result.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let n = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..n].as_chunks::<4>(), b[..n].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for k in 0..a.len() {
        let (a, b) = (a[k], b[k]);
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    short_dot(a_rest, b_rest) + ((sums[0] + sums[2]) + (sums[1] + sums[3]))
}

/// For a few numbers, where vector instructions do not repay setting up.
#[inline(always)]
fn short_dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = 0.0;
    for k in 0..a.len().min(b.len()) {
        sum += a[k] * b[k];
    }
    sum
}

#[inline(always)]
fn row_dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < 8 { short_dot(a, b) } else { dot(a, b) }
}

/// `v' M v`.
pub fn quadratic(matrix: &[f64], v: &[f64]) -> f64 {
    v.iter().enumerate().map(|(i, vi)| vi * row_dot(v, &matrix[i * v.len()..])).sum()
}

/// `M += weight * v v'`.
pub fn add_outer(matrix: &mut [f64], weight: f64, v: &[f64]) {
    for (i, vi) in v.iter().enumerate() {
        let scaled = weight * vi;
        matrix[i * v.len()..].iter_mut().zip(v).for_each(|(entry, vj)| *entry += scaled * vj);
    }
}

/// The factor `L` of `L L'`, in memory that is used again.
#[derive(Debug, Clone, Default)]
pub struct Cholesky {
    /// With reciprocals on the diagonal.
    lower: Vec<f64>,
    n: usize,
}

impl Cholesky {
    /// False if the matrix is not positive definite. Only its lower triangle is read.
    pub fn factor(&mut self, n: usize, entry: impl Fn(usize, usize) -> f64) -> bool {
        self.n = n;
        self.lower.resize(n * n, 0.0);
        for i in 0..n {
            let (above, row) = self.lower.split_at_mut(i * n);
            for j in 0..i {
                row[j] = (entry(i, j) - row_dot(&row[..j], &above[j * n..])) * above[j * n + j];
            }
            let pivot = entry(i, i) - row_dot(&row[..i], row);
            if !(pivot > 0.0 && pivot.is_finite()) {
                return false;
            }
            row[i] = pivot.sqrt().recip();
        }
        true
    }

    /// Replaces `b` by `L⁻¹ b`.
    pub fn forward(&self, b: &mut [f64]) {
        for i in 0..self.n {
            let row = &self.lower[i * self.n..];
            b[i] = (b[i] - row_dot(&row[..i], b)) * row[i];
        }
    }

    /// Replaces `b` by `(L L')⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        self.forward(b);
        self.backward(b);
    }

    /// What is left of a diagonal entry once the rows before it are eliminated.
    #[inline]
    pub fn pivot(&self, i: usize) -> f64 {
        self.lower[i * self.n + i].powi(-2)
    }

    /// Replaces `b` by `L'⁻¹ b`.
    #[inline]
    pub fn backward(&self, b: &mut [f64]) {
        for i in (0..self.n).rev() {
            let row = &self.lower[i * self.n..];
            let solved = b[i] * row[i];
            b[i] = solved;
            (0..i).for_each(|k| b[k] -= row[k] * solved);
        }
    }
}
