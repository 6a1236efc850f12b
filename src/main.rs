//! The `shelflife` program.

// It asks for huge pages, which spares large state most of its address translation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    shelflife::Cli::new().run()
}
