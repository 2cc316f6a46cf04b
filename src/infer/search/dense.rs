//! The little linear algebra that runs in every iteration, without allocating.

/// Four running sums let the compiler use vector instructions; their order is fixed, and so is the result.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let n = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..n].as_chunks::<4>(), b[..n].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (a, b)| sum + a * b)
}

/// `v' M v`.
pub fn quadratic(matrix: &[f64], v: &[f64]) -> f64 {
    v.iter().enumerate().map(|(i, vi)| vi * dot(&matrix[i * v.len()..], v)).sum()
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
                row[j] = (entry(i, j) - dot(&row[..j], &above[j * n..])) / above[j * n + j];
            }
            let pivot = entry(i, i) - dot(&row[..i], row);
            if !(pivot > 0.0 && pivot.is_finite()) {
                return false;
            }
            row[i] = pivot.sqrt();
        }
        true
    }

    /// Replaces `b` by `L⁻¹ b`.
    pub fn forward(&self, b: &mut [f64]) {
        for i in 0..self.n {
            let row = &self.lower[i * self.n..];
            b[i] = (b[i] - dot(&row[..i], b)) / row[i];
        }
    }

    /// Replaces `b` by `(L L')⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        self.forward(b);
        for i in (0..self.n).rev() {
            let row = &self.lower[i * self.n..];
            let solved = b[i] / row[i];
            b[i] = solved;
            b[..i].iter_mut().zip(row).for_each(|(earlier, l)| *earlier -= l * solved);
        }
    }
}
