//! Cookies, for JavaScript.

use crate::engine::content::cookies::{self, Attributes};
use napi::{Error, Result};
use napi_derive::napi;

#[napi(object, object_to_js = false)]
pub struct CookieAttributes {
    pub path: Option<String>,
    pub domain: Option<String>,
    pub max_age: Option<i64>,
    pub expires: Option<i64>,
    pub secure: Option<bool>,
    pub http_only: bool,
    pub partitioned: bool,
    pub same_site: Option<String>,
}

#[napi(catch_unwind)]
pub fn find_cookie(header: String, name: String) -> Option<String> {
    cookies::find(&header, &name)
}

#[napi(catch_unwind)]
pub fn format_cookie(name: String, value: String, attributes: CookieAttributes) -> Result<String> {
    let CookieAttributes { path, domain, max_age, expires, secure, http_only, partitioned, same_site } = attributes;
    let attributes = Attributes { path, domain, max_age, expires, secure, http_only, partitioned, same_site };
    cookies::format(&name, &value, attributes).map_err(Error::from_reason)
}
