//! The library, through its public interface.

mod builder;
mod cuckoo;
mod damage;
mod files;
mod fuse;
mod golden;
mod keys;
mod merge;
mod properties;
mod rates;
mod scalable;
mod support;
mod tables;
mod threads;
