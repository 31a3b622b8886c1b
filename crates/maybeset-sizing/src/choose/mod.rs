//! Sizing every kind for one request, and choosing among them.

pub(crate) mod advice;
pub(crate) mod candidate;
pub(crate) mod recommendation;
pub(crate) mod request;
