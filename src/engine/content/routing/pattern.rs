//! Route patterns: `/fixed`, `/:parameter` and a closing `/*`, each a whole segment.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// matchit panics on the 26th.
const MAX_PARAMS: usize = 25;
/// What clients escape in a path, so that a pattern may be written in plain text.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// Ordered from the most specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Fixed,
    Param,
    Wildcard,
}

#[derive(Debug)]
pub struct Pattern {
    pub segments: Vec<Segment>,
    /// The parameters' names in order, with `*` for a wildcard.
    pub names: Vec<String>,
    /// In matchit's syntax, without the wildcard and with positions for names, so that two
    /// patterns of one shape are equal.
    pub(super) template: String,
}

impl Pattern {
    /// The error says what is wrong with the pattern.
    pub fn parse(text: &str) -> Result<Self, String> {
        let rest = text.strip_prefix('/').ok_or("it must start with \"/\"")?;
        let mut pattern = Self { segments: Vec::new(), names: Vec::new(), template: String::new() };
        for segment in rest.split('/') {
            if pattern.has_wildcard() {
                return Err("\"*\" must be the last segment".into());
            }
            pattern.push(segment)?;
        }
        Ok(pattern)
    }

    fn push(&mut self, segment: &str) -> Result<(), String> {
        self.template.push('/');
        if segment == "*" {
            self.segments.push(Segment::Wildcard);
            self.names.push(segment.into());
        } else if let Some(name) = segment.strip_prefix(':') {
            if name.is_empty() || name == "__proto__" || !name.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c))
            {
                return Err(format!(
                    "\"{segment}\" is no parameter: one fills a whole segment, and is named with letters, digits, \"_\", \"-\" and \"$\""
                ));
            }
            if self.names.iter().any(|known| known == name) {
                return Err(format!("it names \"{segment}\" twice"));
            }
            if self.names.len() == MAX_PARAMS {
                return Err(format!("it has more than {MAX_PARAMS} parameters"));
            }
            self.template.push_str(&format!("{{p{}}}", self.names.len()));
            self.segments.push(Segment::Param);
            self.names.push(name.into());
        } else if segment.contains('*') {
            return Err("\"*\" must fill a whole segment".into());
        } else if segment.contains(['?', '#']) {
            return Err("a path holds no \"?\" or \"#\"".into());
        } else {
            self.template.push_str(&upper_case_escapes(&utf8_percent_encode(segment, ESCAPED).to_string()));
            self.segments.push(Segment::Fixed);
        }
        Ok(())
    }

    pub fn has_wildcard(&self) -> bool {
        self.segments.last() == Some(&Segment::Wildcard)
    }

    /// Where each parameter lies in a path that matches.
    pub(super) fn locate_params(&self, path: &str, params: &mut Vec<(u32, u32)>) {
        if self.names.is_empty() {
            return;
        }
        let mut start = 1;
        for segment in &self.segments {
            let length = path.as_bytes()[start..].iter().position(|byte| *byte == b'/');
            let end = length.filter(|_| *segment != Segment::Wildcard).map_or(path.len(), |length| start + length);
            if *segment != Segment::Fixed {
                params.push((start as u32, end as u32));
            }
            start = end + 1;
        }
    }
}

/// Spells a request's path as patterns are spelt, with the same segments.
pub(super) fn canonical_path(path: &str) -> std::borrow::Cow<'_, str> {
    if path.bytes().all(|byte| byte.is_ascii() && !matches!(byte, b'%' | b'"' | b'{' | b'}')) {
        return path.into();
    }
    upper_case_escapes(&utf8_percent_encode(path, ESCAPED).to_string()).into()
}

fn upper_case_escapes(text: &str) -> String {
    let mut digits_left = 0u8;
    let convert = |character: char| {
        let in_escape = digits_left > 0 && character.is_ascii_hexdigit();
        digits_left = if character == '%' { 2 } else { u8::from(in_escape) * digits_left.saturating_sub(1) };
        if in_escape { character.to_ascii_uppercase() } else { character }
    };
    text.chars().map(convert).collect()
}
