//! A route table that JavaScript fills and a server reads, also while it runs.

use super::files::Site;
use super::values::{Source, collect};
use crate::engine::content::routing::{Direct, DirectReply, GuardedPaths, Lookup, Pattern, Routes};
use crate::engine::exchange::{Forms, parse_fields};
use http::{HeaderMap, StatusCode};
use napi::{Error, Result};
use napi_derive::napi;
use parking_lot::RwLock;
use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

#[napi]
#[derive(Default)]
pub struct RouteTable {
    pub(super) routes: Arc<RwLock<Routes>>,
    guarded: RefCell<Vec<Arc<GuardedPaths>>>,
}

#[napi]
impl RouteTable {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// False if the method already has a route of this shape. No method means every method.
    #[napi(catch_unwind)]
    pub fn add(&self, method: Option<String>, pattern: String, id: u32, handler_timeout: Option<u32>) -> Result<bool> {
        let method = method.map(|name| name.parse()).transpose().map_err(|_| Error::from_reason("invalid method"))?;
        let parsed = Pattern::parse(&pattern).map_err(Error::from_reason)?;
        let mut routes = self.routes.write();
        let is_added = routes.insert(method, parsed, id).map(|()| routes.set_name(id, pattern)).is_ok();
        if let Some(millis) = handler_timeout.filter(|_| is_added) {
            routes.set_handler_timeout(id, Duration::from_millis(millis.into()));
        }
        Ok(is_added)
    }

    /// Gives the number of a list of how guarded paths start. It is valid until `forget_answers`.
    #[napi(catch_unwind)]
    pub fn add_guarded(&self, starts: Vec<String>) -> u32 {
        let mut lists = self.guarded.borrow_mut();
        lists.push(Arc::new(GuardedPaths::new(starts)));
        lists.len() as u32 - 1
    }

    /// Has the engine give this reply for a route, but for the paths in the lists of `guarded`.
    #[napi(catch_unwind)]
    pub fn answer_fixed(&self, id: u32, guarded: Vec<u32>, status: u16, head: Source, body: Source) -> Result<()> {
        let mut headers = HeaderMap::new();
        let parsed = parse_fields(&collect(|data| head.append_latin1(data))?.into(), &mut headers);
        let status = parsed.and(StatusCode::from_u16(status).ok()).ok_or_else(|| Error::from_reason("invalid head"))?;
        let body = Arc::new(Forms::new(collect(|data| body.append(data))?.into(), None));
        self.set_direct(id, DirectReply::Fixed { status, headers, body }, &guarded)
    }

    /// The same for the files of a site.
    #[napi(catch_unwind)]
    pub fn answer_files(&self, id: u32, guarded: Vec<u32>, site: &Site) -> Result<()> {
        self.set_direct(id, DirectReply::Files(site.site.clone()), &guarded)
    }

    /// Leaves every route to JavaScript again.
    #[napi(catch_unwind)]
    pub fn forget_answers(&self) {
        self.routes.write().direct.clear();
        self.guarded.take();
    }

    fn set_direct(&self, id: u32, reply: DirectReply, guarded: &[u32]) -> Result<()> {
        let lists = self.guarded.borrow();
        let guarded = guarded.iter().map(|&number| lists.get(number as usize).cloned()).collect::<Option<_>>();
        let direct = Direct { reply, guarded: guarded.ok_or_else(|| Error::from_reason("no such list"))? };
        let all = &mut self.routes.write().direct;
        all.resize(all.len().max(id as usize + 1), None);
        all[id as usize] = Some(Arc::new(direct));
        Ok(())
    }

    /// The route that such a request would reach.
    #[napi(catch_unwind)]
    pub fn find(&self, method: String, path: String) -> Option<u32> {
        match self.routes.read().find(&method.parse().ok()?, &path, &mut Vec::new()) {
            Lookup::Found(id) => Some(id),
            Lookup::OtherMethods(_) | Lookup::Missing => None,
        }
    }

    /// The number of the route that serves GET for a path, then the start and end of each parameter.
    #[napi(catch_unwind)]
    pub fn locate(&self, path: Source) -> Result<Option<Vec<u32>>> {
        let (path, mut params) = (collect(|data| path.append_latin1(data))?, Vec::new());
        let lookup = str::from_utf8(&path).map(|path| self.routes.read().find(&http::Method::GET, path, &mut params));
        let Ok(Lookup::Found(id)) = lookup else { return Ok(None) };
        Ok(Some([id].into_iter().chain(params.into_iter().flat_map(<[u32; 2]>::from)).collect()))
    }
}

/// The names of a pattern's parameters. Throws what is wrong with a bad pattern.
#[napi(catch_unwind)]
pub fn parse_pattern(pattern: String) -> Result<Vec<String>> {
    Pattern::parse(&pattern).map(|pattern| pattern.names).map_err(Error::from_reason)
}
