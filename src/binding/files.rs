//! Files, for JavaScript. A call that ends in `Now` never blocks; the one without that ending runs in Node's thread pool.

use super::attachment::on_exchange;
use super::compression::{codings, pack_terms, unpack_terms};
use super::server::system_error;
use super::values::{Source, collect};
use crate::engine::channel::Reply;
use crate::engine::channel::protocol::{FileFact, FileKind, ReplyOptions};
use crate::engine::content;
use crate::engine::content::files::{
    self, BlockingMode, CacheLimits, Entry, Excerpt, Failure, FileRequest, FileResponse, Target, path,
};
use crate::engine::exchange::parse_fields;
use http::HeaderMap;
use napi::bindgen_prelude::{AsyncTask, Buffer, Either3, Null, ToNapiValue, TypeName};
use napi::{Env, Error, JsError, Result, Task};
use napi_derive::napi;
use std::io;
use std::ops::Range;
use std::sync::Arc;

#[napi(object, object_to_js = false)]
pub struct SiteOptions {
    pub root: Option<String>,
    pub prefix: Option<String>,
    pub index: Vec<String>,
    pub redirect: bool,
    pub fallback: Option<String>,
    pub dotfiles: bool,
    pub cache_control: Option<String>,
    pub etag: bool,
    pub last_modified: bool,
    pub nosniff: bool,
    pub range: bool,
    #[napi(ts_type = "Encoding[]")]
    pub precompressed: Vec<String>,
    #[napi(ts_type = "Encoding[]")]
    pub compress: Vec<String>,
    pub keep: Option<KeepOptions>,
}

#[napi(object, object_to_js = false)]
pub struct KeepOptions {
    pub files: f64,
    pub size: f64,
}

#[napi(object, object_from_js = false)]
pub struct FileBody {
    pub key: String,
    pub version: f64,
    pub start: f64,
    pub length: f64,
    /// What the site has negotiated, if it compresses by itself.
    pub compression: u32,
}

#[napi(object, object_from_js = false)]
pub struct FileAnswer {
    pub status: u16,
    pub head: String,
    pub body: Option<FileBody>,
    pub path: String,
}

impl From<FileResponse> for FileAnswer {
    fn from(FileResponse { status, headers, entry, range, terms }: FileResponse) -> Self {
        let mut head = String::with_capacity(256);
        for (name, value) in &headers {
            head.extend([name.as_str(), ":", value.to_str().unwrap_or_default(), "\n"]);
        }
        let body = range.map(|range| FileBody {
            key: entry.key.as_ref().into(),
            version: entry.version as f64,
            start: range.start as f64,
            length: (range.end - range.start) as f64,
            compression: pack_terms(terms),
        });
        Self { status: status.as_u16(), head, body, path: files::split_key(&entry.key).1.into() }
    }
}

#[napi]
pub struct Site {
    pub(super) site: Arc<files::Site>,
}

#[napi]
impl Site {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: SiteOptions) -> Result<Self> {
        let invalid = |name: &str| Error::from_reason(format!("the {name} cannot be served"));
        let under_root = |name: &String| path::from_name(name, true).ok_or_else(|| invalid(&format!("file {name:?}")));
        let prefix = path::from_url(options.prefix.unwrap_or_default().as_bytes(), true);
        let cache_control = options.cache_control.map(|text| text.try_into()).transpose();
        let site = files::Site {
            root: options.root.unwrap_or_default(),
            prefix: Some(prefix.ok_or_else(|| invalid("prefix"))?).filter(|prefix| !prefix.is_empty()),
            index: options.index.iter().map(under_root).collect::<Result<_>>()?,
            redirects: options.redirect,
            fallback: options.fallback.as_ref().map(under_root).transpose()?,
            allows_dotfiles: options.dotfiles,
            cache_control: cache_control.map_err(|_| invalid("Cache-Control"))?,
            sends_etag: options.etag,
            sends_last_modified: options.last_modified,
            sends_nosniff: options.nosniff,
            serves_ranges: options.range,
            precompressed: codings(&options.precompressed)?,
            compresses: codings(&options.compress)?,
            cache_limits: options.keep.map(|keep| CacheLimits::new(keep.files as usize, keep.size as u64)),
        };
        Ok(Self { site: Arc::new(site) })
    }

    /// False if the disk must be asked.
    #[napi(catch_unwind, ts_return_type = "FileAnswer | null | false")]
    pub fn answer_now(&self, is_url: bool, target: Source, fields: Source) -> Result<Either3<FileAnswer, Null, bool>> {
        Ok(match OwnedRequest::new(is_url, target, fields)?.run(&self.site, BlockingMode::NonBlocking) {
            Ok(answer) => answer.map_or(Either3::B(Null), Either3::A),
            Err(_) => Either3::C(false),
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<FileAnswer | null>")]
    pub fn answer(&self, is_url: bool, target: Source, fields: Source) -> Result<Waiting<Option<FileAnswer>>> {
        let (site, request) = (self.site.clone(), OwnedRequest::new(is_url, target, fields)?);
        Ok(wait_for_disk(move || Ok(request.run(&site, BlockingMode::Blocking)?)))
    }
}

struct OwnedRequest {
    is_url: bool,
    target: Vec<u8>,
    headers: HeaderMap,
}

impl OwnedRequest {
    fn new(is_url: bool, target: Source, fields: Source) -> Result<Self> {
        let target = collect(|data| if is_url { target.append_latin1(data) } else { target.append(data) })?;
        let mut headers = HeaderMap::new();
        parse_fields(&collect(|data| fields.append_latin1(data))?.into(), &mut headers)
            .ok_or_else(|| Error::from_reason("invalid request headers"))?;
        Ok(Self { is_url, target, headers })
    }

    fn run(&self, site: &files::Site, mode: BlockingMode) -> std::result::Result<Option<FileAnswer>, Failure> {
        let target = match self.is_url {
            true => Target::Url(&self.target),
            false => Target::Name(str::from_utf8(&self.target).unwrap_or_default()),
        };
        Ok(site.answer(FileRequest { target, headers: &self.headers, may_have_range: true, mode })?.map(Into::into))
    }
}

fn facts(entry: Option<Arc<Entry>>) -> [f64; FileFact::Count as usize] {
    let mut facts = [0.0; FileFact::Count as usize];
    let mut kind = FileKind::Missing;
    if let Some(entry) = entry {
        let modified = entry.stamp.modified;
        kind = if entry.stamp.is_directory { FileKind::Directory } else { FileKind::File };
        facts[FileFact::Size as usize] = entry.size as f64;
        facts[FileFact::Modified as usize] = modified.as_secs() as f64 * 1e3 + f64::from(modified.subsec_nanos()) / 1e6;
        facts[FileFact::Version as usize] = entry.version as f64;
    }
    facts[FileFact::Kind as usize] = f64::from(kind as u8);
    facts
}

/// False if the disk must be asked.
#[napi(catch_unwind)]
pub fn stat_file_now(key: String, out: Source) -> Result<bool> {
    let Ok(entry) = files::look_up(&key, BlockingMode::NonBlocking) else { return Ok(false) };
    out.with_bytes(|out| out.copy_from_slice(facts(entry).map(f64::to_ne_bytes).as_flattened()))?;
    Ok(true)
}

#[napi(catch_unwind)]
pub fn stat_file(key: String) -> Waiting<Vec<f64>> {
    wait_for_disk(move || Ok(facts(files::look_up(&key, BlockingMode::Blocking)?).into()))
}

#[napi(catch_unwind)]
pub fn read_file(key: String, version: f64, start: f64, length: u32) -> Waiting<Buffer> {
    let excerpt = Excerpt::recall(key, version as u64, span(start, length.into()));
    wait_for_disk(move || Ok(Vec::from(excerpt.read()?).into()))
}

#[napi(catch_unwind)]
pub fn content_type_of(name: String) -> String {
    files::content_type_of(&name)
}

/// The first four arguments are those of `reply`, and the rest a `FileBody`.
#[napi(catch_unwind)]
#[allow(clippy::too_many_arguments, reason = "reading them from an object would cost more than the call")]
pub fn reply_with_file(
    attachment: f64,
    exchange: f64,
    status_and_options: u32,
    head: Source,
    key: String,
    version: f64,
    start: f64,
    length: f64,
    compression: u32,
) -> Result<()> {
    let data = collect(|data| head.append_latin1(data))?;
    let (status, options) = (status_and_options as u16, ReplyOptions(status_and_options >> ReplyOptions::SHIFT));
    let reply = Reply { status, options, head_length: data.len(), data, loan: None };
    let file = Excerpt::recall(key, version as u64, span(start, length));
    on_exchange(attachment, exchange, move |exchange| {
        content::reply_with_file(&exchange, reply, file, unpack_terms(compression))
    });
    Ok(())
}

fn span(start: f64, length: f64) -> Range<u64> {
    start as u64..(start as u64).saturating_add(length as u64)
}

// d.ts: type Waiting<T> = Promise<T>
type Waiting<T> = AsyncTask<DiskWork<T>>;

pub struct DiskWork<T>(Option<Box<dyn FnOnce() -> io::Result<T> + Send>>);

fn wait_for_disk<T>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> Waiting<T>
where
    DiskWork<T>: Task,
{
    AsyncTask::new(DiskWork(Some(Box::new(work))))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for DiskWork<T> {
    type Output = io::Result<T>;
    type JsValue = T;

    fn compute(&mut self) -> Result<Self::Output> {
        let work = self.0.take().ok_or_else(|| Error::from_reason("the work has already run"))?;
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
            .map_err(|_| Error::from_reason("the engine panicked"))
    }

    fn resolve(&mut self, env: Env, output: Self::Output) -> Result<T> {
        let coded = |error: io::Error| match files::is_out_of_descriptors(&error) {
            true => Error::new("EMFILE".into(), error.to_string()),
            false => system_error(error),
        };
        output.map_err(|error| JsError::from(coded(error)).into_unknown(env).into())
    }
}
