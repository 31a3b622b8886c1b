//! Compiles the Boost.Bloom peer when `MAYBESET_BOOST` names a directory with Boost's headers.

use std::{env, path::PathBuf};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(boost)");
    println!("cargo::rerun-if-env-changed=MAYBESET_BOOST");
    println!("cargo::rerun-if-changed=src/contenders/boost.cpp");
    let Some(directory) = env::var_os("MAYBESET_BOOST").map(PathBuf::from) else {
        return;
    };
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .includes([directory.join("include"), directory])
        .file("src/contenders/boost.cpp")
        .compile("boost_peer");
    println!("cargo::rustc-cfg=boost");
}
