//! `maybeset-dynamic`, and its agreement with the typed library and the command line.

mod batches;
mod capacity;
mod errors;
mod parity;
mod support;
