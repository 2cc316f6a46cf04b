use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering};

use super::{Error, Result};

/// A request to stop, shared by whoever asks and all who work.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    requested: Arc<AtomicBool>,
    /// How often a [metered](Cancel::metered) one may still be asked before it says stop.
    allowance: Option<Arc<AtomicIsize>>,
}

impl Cancel {
    pub fn request(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        let is_spent = |allowance: &Arc<AtomicIsize>| {
            let left = allowance.load(Ordering::Relaxed) - 1;
            allowance.store(left, Ordering::Relaxed);
            left < 0
        };
        self.allowance.as_ref().is_some_and(is_spent) || self.requested.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The same request for one thread, with a count of how often it is asked. Every solver asks once a step, so that
    /// is a measure of work which is the same on every machine.
    pub fn metered(&self) -> Cancel {
        Cancel { requested: self.requested.clone(), allowance: Some(Arc::new(AtomicIsize::new(isize::MAX))) }
    }

    /// Stops `work` after so many steps, if this is metered. Returns its result and its steps, unless it ran out of them.
    pub fn within<T>(&self, steps: usize, work: impl FnOnce() -> T) -> Option<(T, usize)> {
        let (Some(allowance), steps) = (&self.allowance, isize::try_from(steps).unwrap_or(isize::MAX)) else {
            return Some((work(), 0));
        };
        allowance.store(steps, Ordering::Relaxed);
        let result = work();
        let left = allowance.swap(isize::MAX, Ordering::Relaxed);
        (left >= 0).then(|| (result, steps.abs_diff(left)))
    }
}
