fn main() -> std::process::ExitCode {
    usecast::cli::main()
}
