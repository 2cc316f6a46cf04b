use rand::SeedableRng;
use serde::{Deserialize, Serialize};

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// Names a random stream by its path: session, cell, round, task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(pub u64);

impl Seed {
    pub fn named(self, name: &str) -> Seed {
        name.bytes().fold(self.numbered(name.len()), |seed, byte| seed.numbered(byte.into()))
    }

    /// SplitMix64's finaliser, so that neighbouring tasks get unrelated streams.
    pub fn numbered(self, index: usize) -> Seed {
        let mut z = self.0.wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Seed(z ^ (z >> 31))
    }

    pub fn random(self) -> Random {
        Random::seed_from_u64(self.0)
    }
}
