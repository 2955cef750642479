/// musl's own allocator is slow, and most of all on several threads.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Once it has freed a block this large, glibc reuses smaller ones and no longer maps each
    // anew. A short run spends much of its time on the first touch of fresh pages.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    topo::run_command_line()
}
