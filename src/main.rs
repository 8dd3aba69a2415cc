fn main() -> std::process::ExitCode {
    gputune::cli::main()
}
