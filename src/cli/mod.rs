//! Commands, flags and headless output.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
