//! What the engine knows of content: routes, files, compression, forms and cookies.

pub mod compression;
pub mod cookies;
pub mod files;
pub mod multipart;
pub mod routing;
