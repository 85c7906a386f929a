//! The multipart parser, for JavaScript.

use super::values::Source;
use crate::engine::channel::record::push_field;
use crate::engine::content::multipart::{Event, Parser};
use napi::bindgen_prelude::{BufferSlice, Either3};
use napi::{Env, Error, Result};
use napi_derive::napi;

#[napi]
pub struct MultipartParser {
    parser: Parser,
}

#[napi]
impl MultipartParser {
    #[napi(constructor)]
    pub fn new(boundary: String) -> Self {
        Self { parser: Parser::new(&boundary) }
    }

    #[napi(catch_unwind)]
    pub fn feed(&mut self, piece: Source) -> Result<()> {
        self.parser.feed(&piece.to_vec()?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        self.parser.end();
    }

    /// A part's packed headers, a piece of its content, `false` at its end, `true` at the end of
    /// all, or `null` for more input.
    #[napi(catch_unwind)]
    pub fn next<'env>(&mut self, env: &'env Env) -> Result<Option<Either3<String, BufferSlice<'env>, bool>>> {
        Ok(match self.parser.next_event().map_err(Error::from_reason)? {
            None => None,
            Some(Event::PartBegan(headers)) => {
                let mut fields = Vec::new();
                headers.iter().for_each(|(name, value)| push_field(&mut fields, name.as_str(), value.as_bytes()));
                Some(Either3::A(fields.into_iter().map(char::from).collect()))
            }
            Some(Event::Data(data)) => Some(Either3::B(BufferSlice::copy_from(env, data)?)),
            Some(Event::PartEnded) => Some(Either3::C(false)),
            Some(Event::Ended) => Some(Either3::C(true)),
        })
    }
}
