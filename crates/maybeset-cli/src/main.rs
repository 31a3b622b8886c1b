//! The `maybeset` command.

#[global_allocator]
static ALLOCATOR: maybeset_cli::ExitingAllocator = maybeset_cli::ExitingAllocator;

fn main() -> std::process::ExitCode {
    maybeset_cli::run()
}
