//! For each window, the modes that can reach it, and what no mode of the grid holds.

use rustc_hash::FxHashMap;

use super::complex::{Complex, ComplexPack, PACKED};
use super::lattice::symbol;
use super::pattern::{Pattern, Settings, Spectrum};
use super::system::{Fourier, Window};
use crate::numeric::ordered;
use crate::solve::engine::{Failure, Job};

/// Modes in packs.
#[derive(Default)]
pub struct Bundle {
    /// For each pack, a symbol for each coupling.
    pub symbols: Vec<ComplexPack>,
    /// For each pack, how much each pattern has of its modes.
    pub weights: Vec<ComplexPack>,
    /// The packs that are needed, unless small modes can outgrow the rest.
    pub enough: usize,
    pub packs: usize,
}

/// The fields through one window.
#[derive(Default)]
pub struct View {
    /// The largest modes come first. Those of a region are whole classes, weighted so that they add up to its integral.
    pub bundle: Bundle,
    /// For points, each mode's position along the two axes of the lattice.
    pub positions: Vec<[usize; 2]>,
    pub size: f64,
    /// For a region, how much of each pattern's integral the modes miss.
    pub missed: Vec<f64>,
}

#[derive(Default)]
pub struct Selection {
    settings: Settings,
    /// None for a derivative that the solve does not need.
    spectra: Vec<Option<Spectrum>>,
    pub views: Vec<View>,
    missed_at_places: FxHashMap<[u64; 2], Vec<f64>>,
}

impl Bundle {
    /// `symbols` and `weights` take a mode, and a coupling or a pattern.
    pub fn new(
        fourier: &Fourier,
        modes: &[usize],
        symbols: impl Fn(usize, usize) -> Complex,
        weights: impl Fn(usize, usize) -> Complex,
    ) -> Bundle {
        let packed = |count: usize, entry: &dyn Fn(usize, usize) -> Complex| {
            let pack = |modes: &[usize], index| ComplexPack::of(modes.iter().map(|&mode| entry(mode, index)));
            modes.chunks(PACKED).flat_map(|modes| (0..count).map(move |index| pack(modes, index))).collect()
        };
        let (symbols, weights) = (packed(fourier.couplings.len(), &symbols), packed(fourier.patterns.len(), &weights));
        Bundle { symbols, weights, enough: modes.len().div_ceil(PACKED), packs: modes.len().div_ceil(PACKED) }
    }
}

/// The modes that any pattern has, largest first, and how many of them leave out less than `tolerance` of each.
fn ranked(modes: usize, weights: &[Vec<Complex>], tolerance: f64) -> (Vec<usize>, usize) {
    let mut shares = vec![0.0f64; modes];
    for weights in weights {
        let total = weights.iter().map(Complex::l1_norm).sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter_mut().zip(weights).for_each(|(share, weight)| *share = share.max(weight.l1_norm() / total));
    }
    let mut order: Vec<usize> = (0..modes).filter(|&mode| shares[mode] > 0.0).collect();
    order.sort_by_cached_key(|&k| ordered(-shares[k]));
    let mut left_out = 0.0;
    let last = order.iter().rposition(|&mode| {
        left_out += shares[mode];
        left_out > tolerance
    });
    (order, last.map_or(0, |last| last + 1))
}

impl Selection {
    /// Selects anew if the job differs from the last in anything that matters.
    pub fn update(&mut self, fourier: &Fourier, job: &Job) -> Result<(), Failure> {
        let mut is_needed = vec![false; fourier.patterns.len()];
        for start in &fourier.starts {
            is_needed[start.pattern] |= start.by.is_none_or(|slot| job.width > 1 && job.condition.lane_of[slot] != 0);
        }
        let mut settings = Settings::default();
        settings.key.extend(is_needed.iter().map(|&is_needed| u64::from(is_needed)).chain([job.tolerance.to_bits()]));
        let weights = fourier.windows.iter().filter_map(|window| match window {
            Window::Region { weight, .. } => Some(&**weight),
            Window::Point => None,
        });
        fourier.patterns.iter().chain(weights).for_each(|pattern| pattern.add_settings(job, &mut settings));
        if settings.key == self.settings.key {
            return Ok(());
        }
        *self = Selection::default();
        let spectrum = |(pattern, is_needed): (&Pattern, bool)| {
            is_needed.then(|| pattern.spectrum(&fourier.lattice, job)).transpose()
        };
        self.spectra = fourier.patterns.iter().zip(is_needed).map(spectrum).collect::<Result<_, _>>()?;
        self.views = fourier.windows.iter().map(|window| self.view(fourier, window, job)).collect::<Result<_, _>>()?;
        self.settings = settings;
        Ok(())
    }

    fn view(&self, fourier: &Fourier, window: &Window, job: &Job) -> Result<View, Failure> {
        let (lattice, mut view) = (&fourier.lattice, View::default());
        let is_point = matches!(window, Window::Point);
        let count = if is_point { lattice.modes() } else { lattice.symbols.len() };
        let mut weights = vec![vec![Complex::ZERO; count]; fourier.patterns.len()];
        let mut seen: Vec<Complex> = (0..lattice.modes()).map(|mode| lattice.multiplicity(mode).into()).collect();
        if let Window::Region { weight, order, .. } = window {
            let spectrum = weight.spectrum(lattice, job)?;
            view.size = lattice.volume() * spectrum[lattice.mean()].re;
            for (mode, seen) in seen.iter_mut().enumerate() {
                *seen *= spectrum[mode].conj() * symbol(lattice.wave(mode), &[*order]) * lattice.volume();
            }
        }
        for (weights, spectrum) in weights.iter_mut().zip(&self.spectra) {
            for (mode, coefficient) in spectrum.iter().flat_map(|spectrum| spectrum.iter()).enumerate() {
                let ((class, is_conjugate), weight) = (lattice.classes[mode], seen[mode] * coefficient);
                match (is_point, is_conjugate) {
                    (true, _) => weights[mode] = weight,
                    (_, true) => weights[class] += weight.conj(),
                    _ => weights[class] += weight,
                }
            }
        }
        if let Window::Region { overlaps, .. } = window {
            for ((overlap, weights), spectrum) in overlaps.iter().zip(&weights).zip(&self.spectra) {
                let mean =
                    overlap.as_ref().filter(|_| spectrum.is_some()).map(|overlap| overlap.spectrum(lattice, job));
                let missed = |mean: Spectrum| lattice.volume() * mean[0].re - weights.iter().sum::<Complex>().re;
                view.missed.push(mean.transpose()?.map_or(0.0, missed));
            }
        }
        // A cut that moved with a parameter would leave steps in the likelihood.
        let moves = fourier.patterns.iter().any(Pattern::reads_parameters);
        let (modes, enough) = ranked(count, &weights, if moves { f64::EPSILON } else { job.tolerance });
        let symbols = |mode: usize, coupling: usize| {
            let (class, is_conjugate) = if is_point { lattice.classes[mode] } else { (mode, false) };
            if is_conjugate { lattice.symbols[class][coupling].conj() } else { lattice.symbols[class][coupling] }
        };
        let bundle = Bundle::new(fourier, &modes, symbols, |mode, pattern| weights[pattern][mode]);
        view.bundle = Bundle { enough: enough.div_ceil(PACKED), ..bundle };
        let position = |mode: &usize| [mode % lattice.across(), mode / lattice.across()];
        view.positions = modes.iter().filter(|_| is_point).map(position).collect();
        Ok(view)
    }

    /// How much of each pattern the modes miss at a place.
    pub fn missed_at(&mut self, fourier: &Fourier, job: &Job, place: [f64; 2]) -> &[f64] {
        let missed = |(pattern, spectrum): (&Pattern, &Option<Spectrum>)| match spectrum {
            Some(spectrum) if !pattern.is_uniform => {
                let missed =
                    pattern.shape.at(job).values(&place[..1], place[1])[0] - fourier.lattice.sum(spectrum, place);
                // A shape such as sin(x) / x is undefined at single places, where its series is not.
                if missed.is_finite() { missed } else { 0.0 }
            }
            _ => 0.0,
        };
        let all = || fourier.patterns.iter().zip(&self.spectra).map(missed).collect();
        self.missed_at_places.entry(place.map(f64::to_bits)).or_insert_with(all)
    }
}
