//! NIfTI-1 images as tables, and columns as maps.

mod maps;
mod volume;

use std::sync::Arc;

use super::size::{check_limits, check_size};
use super::{Column, Geometry, ReadOptions, Reading, Table, notation};
use crate::work::{Diagnostic, Error, Result};
use volume::Volume;
pub(super) use volume::is_image;

/// One row for each voxel and frame, a voxel's frames together.
pub(super) fn read(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let mut volume = Volume::open(name, bytes)?;
    let (geometry, frames) = (Geometry::of(&volume.header), volume.frames);
    let too_large =
        |error: Error| Diagnostic::new(error.brief()).hint(format!("`mask` picks some of the voxels of {name}"));
    check_limits(geometry.voxels(), 1)?;
    let mut reading = Reading::default();
    let voxels = match options.mask {
        Some((mask, bytes)) => picked(Volume::open(mask, bytes)?, &geometry, &mut reading.warnings)?,
        None => {
            check_size(geometry.voxels() * frames, 5).map_err(too_large)?;
            (0..geometry.voxels()).collect()
        }
    };
    check_size(voxels.len() * frames, 5).map_err(too_large)?;

    let mut values = vec![0.0; voxels.len() * frames];
    for frame in 0..frames {
        options.cancel.check()?;
        let value = volume.next_frame(geometry.voxels())?;
        values.chunks_exact_mut(frames).zip(&voxels).for_each(|(curve, &voxel)| curve[frame] = value(voxel));
    }
    let times = frame_times(&volume, &mut reading);
    volume.finish()?;

    let column = |name: &str, of_row: &dyn Fn(usize, &mut Vec<f64>)| {
        let mut numbers = Vec::with_capacity(voxels.len() * frames);
        voxels.iter().for_each(|&voxel| of_row(voxel, &mut numbers));
        Column::of_numbers(name, numbers)
    };
    let index = |name: &str, stride: usize, size: u16| {
        column(name, &|voxel, numbers| {
            numbers.resize(numbers.len() + frames, (voxel / stride % usize::from(size)) as f64)
        })
    };
    let [ni, nj, nk] = geometry.size;
    let columns = vec![
        index("i", 1, ni),
        index("j", ni.into(), nj),
        index("k", usize::from(ni) * usize::from(nj), nk),
        column("t", &|_, numbers| numbers.extend(&times)),
        Column::of_numbers("value", values),
    ];
    reading.table = Table { columns, lines: None, geometry: Some(Arc::new(geometry)) };
    Ok(reading)
}

fn picked(mut mask: Volume, image: &Geometry, warnings: &mut Vec<String>) -> Result<Vec<usize>> {
    let (name, geometry) = (mask.name, Geometry::of(&mask.header));
    let size = |geometry: &Geometry| geometry.size.map(|size| size.to_string()).join(" × ");
    let hint = "resample it to one frame on the image's grid";
    let unfit = |fault: String| Err(Diagnostic::new(format!("the mask {name} {fault}")).hint(hint).into());
    if mask.frames > 1 {
        return unfit(format!("has {} frames", mask.frames));
    } else if geometry.size != image.size {
        return unfit(format!("has {} voxels, but the image has {}", size(&geometry), size(image)));
    } else if geometry.lies_like(image) == Some(false) {
        return unfit("is placed or oriented otherwise than the image".to_owned());
    } else if geometry.lies_like(image).is_none() {
        warnings
            .push(format!("the mask {name} or its image has no orientation, so a flip between them would not be seen"));
    }
    let value = mask.next_frame(image.voxels())?;
    let voxels: Vec<_> = (0..image.voxels()).filter(|&voxel| value(voxel).abs() > 0.0).collect();
    if voxels.is_empty() {
        return Err(Error::new(format!("the mask {name} is zero everywhere, so it picks no voxel")));
    }
    Ok(voxels)
}

/// In seconds, where the header names a unit of time.
fn frame_times(volume: &Volume, reading: &mut Reading) -> Vec<f64> {
    let Volume { header, name, frames, .. } = volume;
    let (start, step) = (notation::widened(header.toffset), notation::widened(header.pixdim[4]));
    if *frames > 1 && !(step > 0.0 && (start + step).is_finite()) {
        reading.warnings.push(format!("{name} does not say how far apart its frames are, so `t` counts them"));
        return (0..*frames).map(|frame| frame as f64).collect();
    }
    let (per_second, unit) = match header.xyzt_units & 0x38 {
        8 => (1.0, "seconds"),
        16 => (1e3, "seconds"),
        24 => (1e6, "seconds"),
        _ => (1.0, "(the header names no unit of time)"),
    };
    if *frames > 1 {
        reading.notes.push(format!("The {frames} frames of {name} are apart by {} {unit}.", step / per_second));
    }
    (0..*frames).map(|frame| (start + frame as f64 * step) / per_second).collect()
}
