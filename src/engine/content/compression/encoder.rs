//! The four compressors behind one interface, for whole bodies and for streams.

use super::{Coding, PurgeOnDrop};
use bytes::Bytes;
use flate2::write::{GzEncoder, ZlibEncoder};
use flate2::{Compress, Compression, FlushCompress, Status};
use std::cell::RefCell;
use std::io::{self, Write};

/// A stream holds its window for as long as it lasts, so it gets a small one: 128 KiB.
const STREAM_WINDOW_LOG: u32 = 17;
const LARGEST_WINDOW_LOG: u32 = 22;
const DEFLATE_WINDOW_LOG: u8 = 15;
const BROTLI_BUFFER: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// For a body that is sent once.
    Quick,
    /// For a body that is kept.
    Thorough,
}

impl Effort {
    fn level(self, coding: Coding) -> u32 {
        let (quick, thorough) = match coding {
            Coding::Brotli => (4, 6),
            Coding::Zstd => (3, 9),
            Coding::Gzip | Coding::Deflate => (4, 8),
        };
        if self == Self::Quick { quick } else { thorough }
    }
}

/// Setting a compressor up costs more than a small body does, so each thread keeps its quick ones.
#[derive(Default)]
struct Compressors {
    gzip: Option<Compress>,
    deflate: Option<Compress>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

thread_local!(static REUSED: RefCell<Compressors> = RefCell::default());

/// `None` if the result would be no smaller than `data`.
pub fn compress(data: &[u8], coding: Coding, effort: Effort) -> Option<Bytes> {
    let _purge = PurgeOnDrop;
    let level = effort.level(coding);
    let packed = match effort {
        Effort::Quick => REUSED.with_borrow_mut(|reused| reused.compress(data, coding, level)),
        Effort::Thorough => Compressors::default().compress(data, coding, level),
    };
    packed.filter(|packed| packed.len() < data.len()).map(|packed| packed.into_boxed_slice().into())
}

impl Compressors {
    fn compress(&mut self, data: &[u8], coding: Coding, level: u32) -> Option<Vec<u8>> {
        let mut out = Vec::with_capacity(data.len());
        let deflater = match coding {
            Coding::Gzip => {
                self.gzip.get_or_insert_with(|| Compress::new_gzip(Compression::new(level), DEFLATE_WINDOW_LOG))
            }
            Coding::Deflate => self.deflate.get_or_insert_with(|| Compress::new(Compression::new(level), true)),
            Coding::Zstd => {
                if self.zstd.is_none() {
                    self.zstd = zstd::bulk::Compressor::new(level as i32).ok();
                }
                return self.zstd.as_mut()?.compress_to_buffer(data, &mut out).is_ok().then_some(out);
            }
            Coding::Brotli => {
                let params = brotli::enc::BrotliEncoderParams {
                    quality: level as i32,
                    lgwin: (data.len().max(1).ilog2() + 1).clamp(STREAM_WINDOW_LOG, LARGEST_WINDOW_LOG) as i32,
                    size_hint: data.len(),
                    ..Default::default()
                };
                return brotli::BrotliCompress(&mut &*data, &mut out, &params).is_ok().then_some(out);
            }
        };
        deflater.reset();
        let status = deflater.compress_vec(data, &mut out, FlushCompress::Finish).ok()?;
        (status == Status::StreamEnd).then_some(out)
    }
}

/// The compressor of one stream.
pub enum Encoder {
    Brotli(Box<brotli::CompressorWriter<Vec<u8>>>),
    Zstd(zstd::Encoder<'static, Vec<u8>>),
    Gzip(GzEncoder<Vec<u8>>),
    Deflate(ZlibEncoder<Vec<u8>>),
}

impl Encoder {
    pub fn new(coding: Coding) -> io::Result<Self> {
        let (out, level) = (Vec::new(), Effort::Quick.level(coding));
        Ok(match coding {
            Coding::Brotli => {
                Self::Brotli(Box::new(brotli::CompressorWriter::new(out, BROTLI_BUFFER, level, STREAM_WINDOW_LOG)))
            }
            Coding::Zstd => {
                let mut encoder = zstd::Encoder::new(out, level as i32)?;
                encoder.window_log(STREAM_WINDOW_LOG)?;
                Self::Zstd(encoder)
            }
            Coding::Gzip => Self::Gzip(GzEncoder::new(out, Compression::new(level))),
            Coding::Deflate => Self::Deflate(ZlibEncoder::new(out, Compression::new(level))),
        })
    }

    pub fn write(&mut self, data: &[u8]) -> io::Result<()> {
        self.writer().write_all(data)
    }

    /// Gives what a client needs to decode everything written so far.
    pub fn flush(&mut self) -> io::Result<Vec<u8>> {
        self.writer().flush()?;
        Ok(std::mem::take(match self {
            Self::Brotli(encoder) => encoder.get_mut(),
            Self::Zstd(encoder) => encoder.get_mut(),
            Self::Gzip(encoder) => encoder.get_mut(),
            Self::Deflate(encoder) => encoder.get_mut(),
        }))
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Self::Brotli(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Deflate(encoder) => encoder.finish(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Brotli(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
            Self::Gzip(encoder) => encoder,
            Self::Deflate(encoder) => encoder,
        }
    }
}
