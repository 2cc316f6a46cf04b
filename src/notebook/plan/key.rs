use std::fmt;

use serde::{Deserialize, Serialize};

/// A hash of all that some result depends on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    /// The key of this and something more.
    pub fn and(self, more: impl AsRef<[u8]>) -> Key {
        Key(blake3::keyed_hash(&self.0, more.as_ref()).into())
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex()[..40])
    }
}
