//! The `pyp` command and the API beneath it, used as a person would.

mod bench;
mod embedding;
mod exits;
mod imports;
mod numpy;
mod options;
mod programs;
mod prompt;
mod sandbox;
mod source_files;
