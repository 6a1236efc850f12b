//! The `shelflife` program.

fn main() -> std::process::ExitCode {
    shelflife::Cli::new().run()
}
