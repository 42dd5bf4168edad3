//! The `pyp` command.

mod allocator;
mod cli;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() {
    allocator::start_small();
    cli::run().end_process()
}
