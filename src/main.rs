fn main() -> std::process::ExitCode {
    usecast::main()
}
