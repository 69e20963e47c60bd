//! Encoding a raster's bands as GeoTIFF.

use std::io::Cursor;

use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKindStandard, TiffValue};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation, PlanarConfiguration, SampleFormat,
    Tag,
};

use super::Raster;
use super::geokeys::GeoKeys;
use crate::Error;
use crate::gis::Crs;

/// GDAL's tag for XML that names the bands.
const GDAL_METADATA: Tag = Tag::Unknown(42112);
/// A reader loads a whole strip to get one cell, so strips are kept to about this many.
const CELLS_PER_STRIP: usize = 16_384;
/// TIFF's offsets have 32 bits.
const MOST_BYTES: usize = u32::MAX as usize;

type Band<'a> = (&'a str, &'a [f64]);
type Directory<'a, 'b> = DirectoryEncoder<'a, &'b mut Cursor<Vec<u8>>, TiffKindStandard>;

pub(super) fn encode(raster: &Raster, crs: Option<&Crs>, bands: &[Band]) -> Result<Vec<u8>, Error> {
    let fits_f32 = |&value: &f64| !value.is_finite() || value == 0.0 || (value as f32).is_normal();
    let file = if bands.iter().all(|(_, values)| values.iter().all(fits_f32)) {
        write(raster, crs, bands, |value| value as f32)
    } else {
        write(raster, crs, bands, |value| value)
    };
    file.map_err(|cause| Error::Format(format!("cannot make the GeoTIFF: {cause}")))
}

fn write<T: Copy>(
    raster: &Raster,
    crs: Option<&Crs>,
    bands: &[Band],
    to_sample: impl Fn(f64) -> T,
) -> TiffResult<Vec<u8>>
where
    [T]: TiffValue,
{
    let cell_count = raster.columns() * raster.rows();
    if cell_count.saturating_mul(bands.len() * size_of::<T>()) >= MOST_BYTES {
        return Err(std::io::Error::other("it would be larger than 4 GiB").into());
    }
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?;
    let mut directory = encoder.image_directory()?;

    let rows_per_strip = (CELLS_PER_STRIP / raster.columns()).clamp(1, raster.rows());
    let mut offsets = Vec::new();
    let mut lengths = Vec::new();
    // Every band fills the same cells, so the gaps stay NaN.
    let mut image = vec![to_sample(f64::NAN); cell_count];
    for (_, values) in bands {
        for (&cell, &value) in raster.cells.iter().zip(*values) {
            image[cell] = to_sample(value);
        }
        for strip in image.chunks(rows_per_strip * raster.columns()) {
            offsets.push(u32::try_from(directory.write_data(strip)?)?);
            lengths.push(u32::try_from(size_of_val(strip))?);
        }
    }
    write_strip_tags(&mut directory, rows_per_strip, &offsets, &lengths)?;
    write_band_tags(&mut directory, bands, size_of::<T>())?;
    write_grid_tags(&mut directory, raster, crs)?;
    directory.finish()?;
    Ok(file.into_inner())
}

fn write_strip_tags(
    directory: &mut Directory,
    rows_per_strip: usize,
    offsets: &[u32],
    lengths: &[u32],
) -> TiffResult<()> {
    directory.write_tag(Tag::Compression, CompressionMethod::None.to_u16())?;
    directory.write_tag(
        Tag::PlanarConfiguration,
        PlanarConfiguration::Planar.to_u16(),
    )?;
    directory.write_tag(Tag::RowsPerStrip, u32::try_from(rows_per_strip)?)?;
    directory.write_tag(Tag::StripOffsets, offsets)?;
    directory.write_tag(Tag::StripByteCounts, lengths)
}

fn write_band_tags(directory: &mut Directory, bands: &[Band], bytes: usize) -> TiffResult<()> {
    let for_each_band = |value: u16| vec![value; bands.len()];
    let bits = u16::try_from(8 * bytes)?;
    let grey = PhotometricInterpretation::BlackIsZero;
    directory.write_tag(Tag::SamplesPerPixel, u16::try_from(bands.len())?)?;
    directory.write_tag(Tag::BitsPerSample, &for_each_band(bits)[..])?;
    directory.write_tag(
        Tag::SampleFormat,
        &for_each_band(SampleFormat::IEEEFP.to_u16())[..],
    )?;
    directory.write_tag(Tag::PhotometricInterpretation, grey.to_u16())?;
    // TIFF takes the first band for the picture, and wants the others declared.
    if bands.len() > 1 {
        let kinds = for_each_band(ExtraSamples::Unspecified.to_u16());
        directory.write_tag(Tag::ExtraSamples, &kinds[1..])?;
    }

    let mut metadata = String::from("<GDALMetadata>");
    for (number, (name, _)) in bands.iter().enumerate() {
        let name = escaped(name);
        metadata += &format!(
            r#"<Item name="DESCRIPTION" sample="{number}" role="description">{name}</Item>"#
        );
    }
    metadata += "</GDALMetadata>";
    directory.write_tag(GDAL_METADATA, metadata.as_str())?;
    directory.write_tag(Tag::GdalNodata, "nan")
}

fn write_grid_tags(
    directory: &mut Directory,
    raster: &Raster,
    crs: Option<&Crs>,
) -> TiffResult<()> {
    let [width, height] = raster.cell_size();
    let [west, north] = raster.corner();
    directory.write_tag(Tag::ImageWidth, u32::try_from(raster.columns())?)?;
    directory.write_tag(Tag::ImageLength, u32::try_from(raster.rows())?)?;
    directory.write_tag(Tag::ModelPixelScaleTag, &[width, height, 0.0][..])?;
    directory.write_tag(
        Tag::ModelTiepointTag,
        &[0.0, 0.0, 0.0, west, north, 0.0][..],
    )?;

    if let Some(crs) = crs {
        let keys = GeoKeys::of(crs)?;
        directory.write_tag(Tag::GeoKeyDirectoryTag, &keys.directory[..])?;
        if let Some(text) = keys.text {
            directory.write_tag(Tag::GeoAsciiParamsTag, text.as_str())?;
        }
    }
    Ok(())
}

/// A name as XML in ASCII. GDAL unescapes it twice, so markup is escaped twice.
fn escaped(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        match character {
            '&' => text += "&amp;amp;",
            '<' => text += "&amp;lt;",
            '>' => text += "&amp;gt;",
            _ if character.is_control() => text.push(' '),
            _ if character.is_ascii() => text.push(character),
            _ => text += &format!("&#{};", u32::from(character)),
        }
    }
    text
}
