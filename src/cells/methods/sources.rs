//! The works that a method's text may cite.

/// As the text cites each, and in full.
const SOURCES: &[(&str, &str)] = &[
    (
        "Akaike 1974",
        "Akaike H (1974). A new look at the statistical model identification. IEEE Transactions on Automatic Control 19, 716–723.",
    ),
    (
        "Ayensa-Jiménez et al. 2021",
        "Ayensa-Jiménez J, Pérez-Aliacar M, Randelovic T, Sanz-Herrera JA, Doweidar MH, Doblaré M (2021). Analysis of the parametric correlation in mathematical modeling of in vitro glioblastoma evolution using copulas. Mathematics 9, 27.",
    ),
    ("Bates and Watts 1988", "Bates DM, Watts DG (1988). Nonlinear Regression Analysis and Its Applications. Wiley."),
    (
        "Dormand and Prince 1980",
        "Dormand JR, Prince PJ (1980). A family of embedded Runge-Kutta formulae. Journal of Computational and Applied Mathematics 6, 19–26.",
    ),
    (
        "Hoffman and Gelman 2014",
        "Hoffman MD, Gelman A (2014). The No-U-Turn sampler: adaptively setting path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research 15, 1593–1623.",
    ),
    (
        "Hyndman 1996",
        "Hyndman RJ (1996). Computing and graphing highest density regions. The American Statistician 50, 120–126.",
    ),
    (
        "Kreutz et al. 2012",
        "Kreutz C, Raue A, Timmer J (2012). Likelihood based observability analysis and confidence intervals for predictions of dynamic models. BMC Systems Biology 6, 120.",
    ),
    (
        "Pompe et al. 2020",
        "Pompe E, Holmes C, Łatuszyński K (2020). A framework for adaptive MCMC targeting multimodal distributions. The Annals of Statistics 48, 2930–2952.",
    ),
    (
        "Raue et al. 2009",
        "Raue A, Kreutz C, Maiwald T, Bachmann J, Schilling M, Klingmüller U, Timmer J (2009). Structural and practical identifiability analysis of partially observed dynamical models by exploiting the profile likelihood. Bioinformatics 25, 1923–1929.",
    ),
    (
        "Sedoglavic 2002",
        "Sedoglavic A (2002). A probabilistic algorithm to test local algebraic observability in polynomial time. Journal of Symbolic Computation 33, 735–755.",
    ),
    (
        "Shampine and Reichelt 1997",
        "Shampine LF, Reichelt MW (1997). The MATLAB ODE suite. SIAM Journal on Scientific Computing 18, 1–22.",
    ),
    (
        "Simpson 2025",
        "Simpson MJ (2025). Data-informed model reduction for inference and prediction from non-identifiable models. bioRxiv 2025.03.20.644462.",
    ),
    (
        "Simpson and Maclaren 2023",
        "Simpson MJ, Maclaren OJ (2023). Profile-wise analysis: a profile likelihood-based workflow for identifiability analysis, estimation, and prediction with mechanistic mathematical models. PLOS Computational Biology 19, e1011515.",
    ),
    (
        "Vehtari et al. 2021",
        "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 16, 667–718.",
    ),
];

/// The full references of the works that a text cites, by author.
pub fn cited_in(text: &str) -> impl Iterator<Item = &'static str> {
    SOURCES.iter().filter(|(citation, _)| text.contains(citation)).map(|(_, reference)| *reference)
}
