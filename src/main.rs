fn main() -> std::process::ExitCode {
    topo::run_command_line()
}
