//! NIfTI images as tables, and columns as maps.

use serde::{Deserialize, Serialize};

/// The size of an image, and where its voxels lie in the scanner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Geometry {
    size: [u16; 3],
}
