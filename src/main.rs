fn main() -> std::process::ExitCode {
    fitbook::cli::main()
}
