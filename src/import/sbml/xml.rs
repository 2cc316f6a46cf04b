//! XML elements that know their place in their file.

use roxmltree::{Document, Node};

use crate::import::math::identifier;
use crate::import::source::Source;
use crate::work::{Diagnostic, Result};

/// Exporters nest a sum as deep as it has terms, so this is above the language's own limit.
const DEEPEST: usize = 600;

pub fn parse(source: &Source) -> Result<Document<'_>> {
    check_depth(source)?;
    Document::parse(&source.text).map_err(|error| {
        if error == roxmltree::Error::DtdDetected {
            let place = source.line_from(source.text.find("<!DOCTYPE").unwrap_or(0));
            let fault = source.fault("XML with a DOCTYPE or entities of its own is refused", place);
            return fault.hint("SBML has neither: remove the declaration").into();
        }
        let place = source.position(error.pos().row as usize, error.pos().col as usize - 1);
        source.fault(format!("this is not well-formed XML: {error}"), place).into()
    })
}

/// The parser recurses, so depth is measured before it starts.
fn check_depth(source: &Source) -> Result<()> {
    let mut rest = &*source.text;
    let mut depth = 0usize;
    while let Some(start) = rest.find('<') {
        rest = &rest[start..];
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        let end = match opaque.iter().find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => rest[open.len()..].find(close).map(|length| open.len() + length),
            None => tag_end(rest),
        };
        let Some(end) = end else { break };
        if rest.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !(rest.starts_with("<!") || rest.starts_with("<?") || rest[..end].ends_with('/')) {
            depth += 1;
        }
        if depth > DEEPEST {
            let at = source.text.len() - rest.len();
            return Err(source.fault(format!("the XML is nested more than {DEEPEST} deep"), at..at + end + 1).into());
        }
        rest = &rest[end..];
    }
    Ok(())
}

/// The first `>` outside quotes.
fn tag_end(tag: &str) -> Option<usize> {
    let mut quote = None;
    tag.bytes().position(|byte| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub node: Node<'a, 'a>,
    pub source: &'a Source,
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// Without notes and annotations, which mean nothing to the model.
    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        let elements = self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self });
        elements.filter(|child| !matches!(child.tag(), "notes" | "annotation" | "annotation-xml"))
    }

    pub fn child(self, tag: &str) -> Option<Element<'a>> {
        self.children().find(|child| child.tag() == tag)
    }

    pub fn list(self, tag: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.children().filter(move |child| child.tag() == tag).flat_map(Element::children)
    }

    /// The pieces of its text, without space around them.
    pub fn texts(self) -> Vec<&'a str> {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        texts.map(str::trim).filter(|text| !text.is_empty()).collect()
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name).map(str::trim)
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.attribute(name).map(|text| matches!(text, "true" | "1"))
    }

    /// `NaN` is how SBML writes a value that is not set.
    pub fn number(self, name: &str) -> Result<Option<f64>> {
        let Some(text) = self.attribute(name) else { return Ok(None) };
        let number: f64 = text.parse().map_err(|_| self.fault(format!("`{name}` is `{text}`, which is no number")))?;
        Ok(Some(number).filter(|number| !number.is_nan()))
    }

    /// An attribute that holds an id, as model text spells it.
    pub fn id(self, name: &str) -> Result<String> {
        let text = self.attribute(name).ok_or_else(|| self.fault(format!("this `{}` has no `{name}`", self.tag())))?;
        self.identifier(text)
    }

    /// The id between its tags, as model text spells it.
    pub fn inner_id(self) -> Result<String> {
        self.identifier(&self.texts().concat())
    }

    fn identifier(self, text: &str) -> Result<String> {
        let hint = "an id has letters, digits and underscores, and starts with no digit";
        Ok(identifier(text).ok_or_else(|| self.fault(format!("`{text}` is not a valid id")).hint(hint))?)
    }

    pub fn fault(self, message: impl Into<String>) -> Diagnostic {
        let start = self.node.range().start;
        let length = tag_end(&self.source.text[start..]).map_or(1, |end| end + 1);
        self.source.fault(message, start..start + length)
    }
}
