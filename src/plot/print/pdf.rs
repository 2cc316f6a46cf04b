//! Scenes as PDF: one page of vector shapes, with the font embedded so that its text can be found and edited.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use super::font::{FACES, FILES};
use super::palette::Colour;
use super::scene::{Image, Item, Look, Scene, Segment, Shape, Text};

const FONT_NAMES: [Name; 2] = [Name(b"Arimo-Regular"), Name(b"Arimo-Bold")];
/// Character codes are the font's glyph ids.
const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// A page's drawing, and the resources that it names.
struct Page<'a> {
    content: Content,
    /// In per cent.
    opacities: BTreeSet<u8>,
    images: Vec<&'a Image>,
    /// Of each face, the glyphs in use and their characters.
    glyphs: [BTreeMap<u16, char>; 2],
}

impl Scene {
    pub fn pdf(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size.map(|side| side as f32);
        let (opacities, images, glyphs) = Default::default();
        let mut page = Page { content: Content::new(), opacities, images, glyphs };
        page.content.transform([1.0, 0.0, 0.0, -1.0, 0.0, height]).set_line_join(LineJoinStyle::RoundJoin);
        for item in &self.items {
            page.content.save_state();
            match item {
                Item::Shapes(shapes, look) => page.shapes(shapes, look),
                Item::Text(text) => page.text(text),
                Item::Image(image) => page.image(image),
            }
            page.content.restore_state();
        }

        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalog, tree, leaf, content, info] = std::array::from_fn(|_| next.bump());
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids([leaf]).count(1);
        pdf.document_info(info).title(TextStr(&self.title)).producer(TextStr("fitbook"));
        pdf.stream(content, &deflated(&page.content.finish())?).filter(Filter::FlateDecode);
        let mut fonts = Vec::new();
        for (face, glyphs) in page.glyphs.iter().enumerate().filter(|(_, glyphs)| !glyphs.is_empty()) {
            fonts.push((FONT_NAMES[face], embed_font(&mut pdf, &mut next, face, glyphs)?));
        }
        let images = page.images.iter().map(|image| embed_image(&mut pdf, next.bump(), image));
        let images = images.collect::<io::Result<Vec<_>>>()?;

        let mut leaf = pdf.page(leaf);
        let mut resources =
            leaf.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(content).resources();
        resources.fonts().pairs(fonts);
        let mut named = resources.x_objects();
        for (index, image) in images.into_iter().enumerate() {
            named.pair(Name(format!("Image{index}").as_bytes()), image);
        }
        named.finish();
        let mut states = resources.ext_g_states();
        for opacity in page.opacities {
            let mut state = states.insert(Name(format!("Opacity{opacity}").as_bytes())).dict();
            state.pair(Name(b"ca"), f32::from(opacity) / 100.0);
        }
        states.finish();
        resources.finish();
        leaf.finish();
        Ok(pdf.finish())
    }
}

fn deflated(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(4));
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn shares(colour: Colour) -> [f32; 3] {
    colour.map(|channel| f32::from(channel) / 255.0)
}

/// Hundredths of a point are finer than any printer.
fn rounded(point: [f64; 2]) -> [f32; 2] {
    point.map(|at| ((at * 100.0).round() / 100.0) as f32)
}

impl<'a> Page<'a> {
    fn shapes(&mut self, shapes: &[Shape], look: &Look) {
        let content = &mut self.content;
        if let Some((colour, opacity)) = look.fill {
            let ([red, green, blue], opacity) = (shares(colour), (100.0 * opacity).round() as u8);
            content.set_fill_rgb(red, green, blue);
            if opacity < 100 {
                self.opacities.insert(opacity);
                content.set_parameters(Name(format!("Opacity{opacity}").as_bytes()));
            }
        }
        if let Some(stroke) = look.stroke {
            let [red, green, blue] = shares(stroke.colour);
            content.set_stroke_rgb(red, green, blue).set_line_width(stroke.width as f32);
            content.set_dash_pattern(stroke.dashes.iter().map(|&length| length as f32), 0.0);
        }
        for shape in shapes {
            for segment in shape.segments() {
                match segment {
                    Segment::Move(to) => content.move_to(rounded(to)[0], rounded(to)[1]),
                    Segment::Line(to) => content.line_to(rounded(to)[0], rounded(to)[1]),
                    Segment::Cubic(points) => {
                        let [[a, b], [c, d], [x, y]] = points.map(rounded);
                        content.cubic_to(a, b, c, d, x, y)
                    }
                    Segment::Close => content.close_path(),
                };
            }
            match (look.fill, look.stroke) {
                (Some(_), Some(_)) => content.fill_nonzero_and_stroke(),
                (Some(_), None) => content.fill_nonzero(),
                (None, _) => content.stroke(),
            };
        }
    }

    fn text(&mut self, text: &Text) {
        let (face, [red, green, blue]) = (usize::from(text.font.is_bold), shares(text.colour));
        let (sin, cos) = text.degrees.to_radians().sin_cos();
        let [sin, cos] = [sin, cos].map(|part| (part * 1e6).round() as f32 / 1e6);
        self.content.set_fill_rgb(red, green, blue).begin_text();
        // Within a run the font's own widths place the glyphs.
        for run in text.glyphs().chunk_by(|a, b| a.0.id.is_some() && (a.0.size, a.0.rise) == (b.0.size, b.0.rise)) {
            let (ids, [x, y]) = (run.iter().map(|(glyph, _)| glyph.id.unwrap_or_default().0), rounded(run[0].1));
            self.glyphs[face].extend(ids.clone().zip(run.iter().map(|(glyph, _)| glyph.character)));
            self.content
                .set_font(FONT_NAMES[face], run[0].0.size as f32)
                .set_text_matrix([cos, -sin, -sin, -cos, x, y]);
            let mut shown = self.content.show_positioned();
            let mut items = shown.items();
            for (id, (glyph, _)) in ids.zip(run) {
                items.show(Str(&id.to_be_bytes()));
                if glyph.kerning != 0.0 {
                    items.adjust((-1000.0 * glyph.kerning / glyph.size).round() as f32);
                }
            }
        }
        self.content.end_text();
    }

    fn image(&mut self, image: &'a Image) {
        let ([width, height], [x, y]) = (rounded(image.room.size()), rounded([image.room.left, image.room.bottom]));
        self.content.transform([width, 0.0, 0.0, -height, x, y]);
        self.content.x_object(Name(format!("Image{}", self.images.len()).as_bytes()));
        self.images.push(image);
    }
}

fn embed_image(pdf: &mut Pdf, id: Ref, image: &Image) -> io::Result<Ref> {
    let data = deflated(&image.levels)?;
    let mut object = pdf.image_xobject(id, &data);
    object.width(image.pixels[0] as i32).height(image.pixels[1] as i32).bits_per_component(8);
    object.color_space().indexed(Name(b"DeviceRGB"), image.palette.len() as i32 - 1, image.palette.as_flattened());
    object.filter(Filter::FlateDecode);
    Ok(id)
}

/// A composite font with TrueType outlines (ISO 32000-1, 9.7).
fn embed_font(pdf: &mut Pdf, next: &mut Ref, index: usize, glyphs: &BTreeMap<u16, char>) -> io::Result<Ref> {
    let [font, descendant, descriptor, characters, file] = std::array::from_fn(|_| next.bump());
    let (face, name) = (&FACES[index], FONT_NAMES[index]);
    let scale = 1000.0 / f32::from(face.units_per_em());
    let mut composite = pdf.type0_font(font);
    composite
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(characters);
    composite.finish();

    let mut inner = pdf.cid_font(descendant);
    inner.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
    let mut widths = inner.cid_to_gid_map_predefined(Name(b"Identity")).widths();
    let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
    for (&id, &character) in glyphs {
        widths.consecutive(id, face.glyph_hor_advance(ttf_parser::GlyphId(id)).map(|width| scale * f32::from(width)));
        map.pair(id, character);
    }
    widths.finish();
    inner.finish();
    pdf.cmap(characters, &map.finish());

    let bounds = face.global_bounding_box();
    let [left, bottom, right, top] =
        [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(|at| scale * f32::from(at));
    let [ascent, descent, capitals] =
        [face.ascender(), face.descender(), face.capital_height().unwrap_or(0)].map(|at| scale * f32::from(at));
    let mut described = pdf.font_descriptor(descriptor);
    described.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(left, bottom, right, top)).italic_angle(0.0);
    described.ascent(ascent).descent(descent).cap_height(capitals).stem_v(80.0).font_file2(file);
    described.finish();
    pdf.stream(file, &deflated(FILES[index])?)
        .filter(Filter::FlateDecode)
        .pair(Name(b"Length1"), FILES[index].len() as i32);
    Ok(font)
}
